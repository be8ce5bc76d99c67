version: "2"

run:
  build-tags: [e2e, release]
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        slow-to-compile:
          deny:
            - pkg: k8s.io/client-go/kubernetes$
              desc: import the typed clients that you need
            - pkg: k8s.io/client-go/informers
              desc: it brings in the whole clientset
    errcheck:
      # What is printed to a terminal or a client has nowhere to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kube-headroom/kube-headroom]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
