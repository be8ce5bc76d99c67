package server

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
)

// Flags holds the settings of the server, once the command line is parsed.
type Flags struct {
	Web           *web.FlagConfig
	TelemetryPath string
	MaxRequests   int
	EnablePprof   bool
	ProbeAddress  string
}

// AddFlags adds the --web flags to a command.
func AddFlags(command *kingpin.CmdClause, defaultAddress string) *Flags {
	f := &Flags{Web: kingpinflag.AddFlags(command, defaultAddress)}
	command.Flag("web.telemetry-path", "Path under which to expose metrics.").
		Default("/metrics").StringVar(&f.TelemetryPath)
	command.Flag("web.max-requests", "Most scrapes, and most page requests, to serve at once. 0 means no limit.").
		Default("10").IntVar(&f.MaxRequests)
	command.Flag("web.probe-address", "Another address, on which only /healthz and /readyz are served, with no TLS or authentication.").
		PlaceHolder("HOST:PORT").StringVar(&f.ProbeAddress)
	command.Flag("web.enable-pprof", "Serve Go's profiles under /debug/pprof/.").BoolVar(&f.EnablePprof)
	return f
}

func (f *Flags) validate() error {
	p := f.TelemetryPath
	if !strings.HasPrefix(p, "/") || path.Clean(p) != p || strings.ContainsAny(p, "{}?#% \t") {
		return fmt.Errorf("--web.telemetry-path: %q is not a plain path; write one such as /metrics", p)
	}
	if slices.Contains([]string{"/", healthPath, readyPath}, p) || strings.HasPrefix(p, pprofPath) {
		return fmt.Errorf("--web.telemetry-path: %s serves something else; choose another", p)
	}
	if f.MaxRequests < 0 {
		return fmt.Errorf("--web.max-requests: %d is negative; use 0 for no limit", f.MaxRequests)
	}
	if err := web.Validate(*f.Web.WebConfigFile); err != nil {
		return fmt.Errorf("--web.config.file %s: %w; correct the file, which has the format of Prometheus' web configuration", *f.Web.WebConfigFile, err)
	}
	return nil
}
