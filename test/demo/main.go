// Command demo runs the demo cluster behind a real Prometheus and Alertmanager, and prints each
// notification as it arrives. Its arguments go to `kube-headroom serve`.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kube-headroom/kube-headroom/test/demo/alerting"
	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

func main() {
	flags := os.Args[1:]
	if len(flags) == 0 {
		flags = []string{"--demo"}
	}
	os.Exit(program.Main(func(t program.T) { run(t, flags) }))
}

func run(t program.T, flags []string) {
	fmt.Println("Starting. Building Prometheus and Alertmanager, where they are missing, takes some minutes.")
	exporter := harness.StartExporter(t, flags...)
	integration, messages := alerting.StartInbox(t)
	alertmanager := alerting.StartAlertmanager(t, integration)
	prometheus := alerting.StartPrometheus(t, "demo", exporter, alerting.Rules(t), alertmanager)

	fmt.Printf(`
Status page   %s
Prometheus    %s/alerts
Alertmanager  %s

The rules wait seconds here, instead of minutes. Ctrl-C stops everything.
`, exporter.URL, prometheus.URL, alertmanager.URL)

	for {
		select {
		case m := <-messages:
			text := strings.ReplaceAll(strings.TrimSpace(m.Text), "\n", "\n    ")
			fmt.Printf("\n%s %s %s\n    %s\n", time.Now().Format(time.TimeOnly), strings.ToUpper(m.Receiver), m.Title, text)
		case <-t.Context().Done():
			return
		}
	}
}
