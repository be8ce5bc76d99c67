//go:build release && linux

// Package release tests what users download: the archive, the image and `go install`.
// It compiles everything anew, so it is not part of CI's usual run:
//
//	go test -tags release -v -timeout 30m ./test/release
package release

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

const (
	module = "github.com/kube-headroom/kube-headroom"
	// version is none that the checkout names, so a binary can only have it from its build.
	version = "0.0.42"
)

// run runs a build tool in the user's own environment, where Go's caches are.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	result := program.Run(t, cmd)
	require.Zero(t, result.ExitCode, "%s: %s", cmd, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return run(t, program.Root(t), nil, "go", "env", name)
}

// serveDemo runs a command line that ends in the program, outside the checkout, and returns where it listens.
func serveDemo(t *testing.T, name string, args ...string) string {
	t.Helper()
	address := program.FreeAddress(t)
	cmd := program.Command(t, name, append(args, "serve", "--demo", "--web.listen-address="+address)...)
	cmd.Dir = t.TempDir()
	e := &harness.Exporter{Process: program.Start(t, cmd), Address: address, URL: "http://" + address}
	t.Cleanup(func() { e.Signal(t, os.Interrupt); <-e.Exited() })
	e.WaitReady(t)

	scrape := e.Scrape(t)
	assert.Positive(t, scrape.Value(t, "headroom_spend_usd_per_hour"))
	assert.Len(t, scrape.Select(t, fmt.Sprintf("headroom_build_info{version=%q}", version)), 1)
	status, page := harness.Get(t, e.URL+"/")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, page, "<html")
	return address
}

// clone copies the last commit, so that a test leaves the checkout's tags and dist/ alone.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "--quiet", program.Root(t), ".")
	return dir
}

func TestArchive(t *testing.T) {
	source, unpacked := clone(t), t.TempDir()
	path := filepath.Dir(program.Find(t, "helm")) + ":" + os.Getenv("PATH")
	run(t, source, []string{"VERSION=" + version, "PATH=" + path}, "make", "dist", "ARGS=linux/"+runtime.GOARCH)

	dist, name := filepath.Join(source, "dist"), "kube-headroom-"+version+".linux-"+runtime.GOARCH
	chart := "kube-headroom-" + version + ".tgz"
	assert.ElementsMatch(t, []string{name + ".tar.gz: OK", chart + ": OK"},
		strings.Split(run(t, dist, nil, "sha256sum", "--check", "sha256sums.txt"), "\n"))
	assert.Contains(t, program.Output(t, "helm", "template", filepath.Join(dist, chart), "--set", "prometheusRule.enabled=true"),
		`image: "kube-headroom:`+version+`"`)

	run(t, unpacked, nil, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	binary := filepath.Join(unpacked, name, "kube-headroom")
	assert.Contains(t, program.Output(t, binary, "--version"), run(t, source, nil, "git", "rev-parse", "HEAD"))
	serveDemo(t, binary)
}

func TestGoInstall(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	run(t, source, nil, "git", "tag", "v"+version)
	run(t, t.TempDir(), []string{
		"GOBIN=" + bin, "GONOPROXY=" + module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + source + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		// The made-up version must not stay in the user's module cache, which serves the dependencies instead.
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download," + goEnv(t, "GOPROXY"),
		// As in deploy/build.sh, to share its compiled packages.
		"CGO_ENABLED=0",
	}, "go", "install", "-trimpath", "-modcacherw", module+"/cmd/kube-headroom@v"+version)
	serveDemo(t, filepath.Join(bin, "kube-headroom"))
}
