// Package alerting runs the shipped rules and Alertmanager routes at a pace that a demo or a test can wait for.
package alerting

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// Rules returns what `kube-headroom rules` writes with waits of seconds. A duration that comes
// from an object's age keeps its default. Each of settings is a further SETTING=VALUE.
func Rules(t program.T, settings ...string) string {
	t.Helper()
	args := []string{"rules", "--set=confirmFor=2s", "--set=keepFiringFor=2s", "--set=HeadroomSpendSpike.warmUp=3s"}
	for _, alert := range []string{
		"SpendSpike", "SpendAboveCeiling", "NodePoolCannotFitDaemonSets", "DaemonSetDoesNotFit", "NodeMemoryUnprotected",
		"PDBMisconfigured", "PDBNeverAllowsEviction", "DaemonSetOverheadHigh", "NodesUnpriced",
	} {
		args = append(args, "--set=Headroom"+alert+".for=3s")
	}
	for _, s := range settings {
		args = append(args, "--set="+s)
	}
	return program.Output(t, harness.Binary(t), args...)
}

// StartAlertmanager runs deploy/alertmanager with short waits. In place of its own, the page and
// ticket receivers get integration, which is a line of YAML such as "webhook_configs: [...]".
func StartAlertmanager(t program.T, integration string) *harness.Alertmanager {
	t.Helper()
	text, err := os.ReadFile(program.Root(t, "deploy", "alertmanager", "alertmanager.yml"))
	program.Check(t, err, "reading the Alertmanager example")
	config, _, _ := strings.Cut(string(text), "\nreceivers:")
	config = regexp.MustCompile(`(group_wait|group_interval): \w+`).ReplaceAllString(config, "$1: 1s")
	config = strings.Replace(config, "headroom.tmpl", strconv.Quote(program.Root(t, "deploy", "alertmanager", "headroom.tmpl")), 1)
	return harness.StartAlertmanager(t, fmt.Sprintf(`%s
receivers:
  - {name: nobody}
  - {name: page, %s}
  - {name: ticket, %[2]s}
`, config, integration))
}

// StartPrometheus scrapes an exporter as the named cluster, and sends the alerts of rules to a.
func StartPrometheus(t program.T, cluster string, e *harness.Exporter, rules string, a *harness.Alertmanager) *harness.Prometheus {
	t.Helper()
	return harness.StartPrometheus(t, harness.PrometheusOptions{
		Files: map[string]string{"headroom.rules.yaml": rules},
		Config: fmt.Sprintf(`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [headroom.rules.yaml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs:
  - job_name: kube-headroom
    honor_labels: true
    static_configs: [{targets: [%q], labels: {cluster: %q}}]
`, a.Address, e.Address, cluster),
		// Alertmanager is discovered in the background, so the first alerts may find none.
		Flags: []string{"--rules.alert.resend-delay=5s"},
	})
}
