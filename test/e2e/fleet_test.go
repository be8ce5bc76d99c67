//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kube-headroom/kube-headroom/test/demo/alerting"
	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

func TestFleetNamesOnlyTheFaultyCluster(t *testing.T) {
	t.Parallel()
	sink := startAlertSink(t)
	central := harness.StartPrometheus(t, harness.PrometheusOptions{
		Config: fmt.Sprintf(`global: {evaluation_interval: 1s}
rule_files: [headroom.rules.yaml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
`, sink.alertmanager.Address),
		Files: map[string]string{"headroom.rules.yaml": alerting.Rules(t)},
		Flags: []string{"--web.enable-remote-write-receiver", "--rules.alert.resend-delay=5s"},
	})
	// Both agents give their target the same instance, as clusters with equal pod networks do,
	// and the exporter's own namespace, pod and node, without honor_labels.
	for cluster, state := range map[string]string{"east": "incident-4-cordoned-and-unregistered", "west": "healthy-cluster"} {
		exporter := harness.StartExporter(t, "--from", program.Root(t, "test", "clusters", state, "cluster.yaml"), "--at=2026-01-10T12:00:00Z")
		harness.StartPrometheus(t, harness.PrometheusOptions{Agent: true, Flags: []string{"--storage.remote.flush-deadline=1s"}, Config: fmt.Sprintf(`
global: {scrape_interval: 1s, external_labels: {cluster: %s}}
scrape_configs:
  - job_name: kube-headroom
    static_configs: [{targets: [%q], labels: {instance: "10.0.0.1:9742", namespace: monitoring, pod: exporter-0, node: host}}]
remote_write: [{url: %q, queue_config: {batch_send_deadline: 200ms}}]
`, cluster, exporter.Address, central.URL+"/api/v1/write")})
	}

	page := sink.webhook.WaitFor(t, "HeadroomDrainBlocked", "firing")
	assert.Equal(t, map[string]string{
		"alertname": "HeadroomDrainBlocked", "severity": "critical",
		"cluster": "east", "node": "hollow", "namespace": "shop", "poddisruptionbudget": "queue",
	}, page.Labels)
	assert.Regexp(t, `in cluster east .* Pod shop/queue-0 `, page.Annotations["description"])
	sink.webhook.WaitFor(t, "HeadroomNodeStuckUninitialized", "firing")

	central.WaitFor(t, "count(cluster:headroom_spend_usd_per_hour:baseline)", 2)
	awaitRuleEvaluations(t, central, 5)
	assert.Equal(t, []string{"page east HeadroomDrainBlocked", "ticket east HeadroomNodeStuckUninitialized"}, sink.delivered())
}
