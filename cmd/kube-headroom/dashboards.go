package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kingpin/v2"

	"github.com/kube-headroom/kube-headroom/dashboards"
)

func dashboardsCommand(app *kingpin.Application) command {
	clause := app.Command("dashboards", "Write the Grafana dashboards, with your own selector and cluster label.")
	s := dashboards.Defaults()
	clause.Flag("selector", "Label matchers that pick the exporter's targets.").
		Default(s.Selector).StringVar(&s.Selector)
	clause.Flag("cluster-label", "Label that tells clusters apart. The series need not have it.").
		Default(s.ClusterLabel).StringVar(&s.ClusterLabel)
	dir := clause.Flag("output-dir", "Folder to write headroom-*.json into, replacing files of those names.").
		Default("dashboards").String()

	return command{clause, func(_ context.Context, p *process) error {
		files, err := dashboards.Build(s)
		if err != nil {
			return err
		}
		// Grafana runs as another user, so all may read these.
		if err := os.MkdirAll(*dir, 0o755); err != nil {
			return fmt.Errorf("%w; choose another --output-dir", err)
		}
		for _, f := range files {
			path := filepath.Join(*dir, f.Name)
			if err := os.WriteFile(path, f.JSON, 0o644); err != nil {
				return fmt.Errorf("%w; choose another --output-dir", err)
			}
			if _, err := fmt.Fprintln(p.stdout, path); err != nil {
				return err
			}
		}
		return nil
	}}
}
