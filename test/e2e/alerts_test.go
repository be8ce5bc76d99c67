//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-headroom/kube-headroom/test/demo/alerting"
	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// alertPipeline is API server → exporter → Prometheus → Alertmanager → webhook.
type alertPipeline struct {
	cluster    *harness.Cluster
	exporter   *harness.Exporter
	prometheus *harness.Prometheus
	alertSink
}

func startAlertPipeline(t *testing.T, name string, settings ...string) alertPipeline {
	t.Helper()
	p := alertPipeline{cluster: harness.StartCluster(t, harness.ClusterOptions{})}
	p.cluster.LoadFile(t, program.Root(t, "test", "clusters", name, "cluster.yaml"))
	p.exporter = harness.StartExporter(t, "--kubeconfig", p.cluster.Kubeconfig)
	p.alertSink = startAlertSink(t)
	p.prometheus = alerting.StartPrometheus(t, "east", p.exporter, alerting.Rules(t, settings...), p.alertmanager)
	return p
}

// alertSink is the example's routes in front of a webhook.
type alertSink struct {
	alertmanager *harness.Alertmanager
	webhook      *harness.Webhook
}

func startAlertSink(t *testing.T) alertSink {
	t.Helper()
	w := harness.StartWebhook(t)
	return alertSink{alerting.StartAlertmanager(t, fmt.Sprintf("webhook_configs: [{url: %q}]", w.URL)), w}
}

// delivered returns each "receiver cluster alertname" that has arrived.
func (s alertSink) delivered() []string {
	seen := map[string]bool{}
	for _, n := range s.webhook.Notifications() {
		for _, a := range n.Alerts {
			seen[n.Receiver+" "+a.Labels["cluster"]+" "+a.Labels["alertname"]] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// awaitRuleEvaluations waits until the rules have seen n more results of a recording rule.
func awaitRuleEvaluations(t *testing.T, p *harness.Prometheus, n int) {
	t.Helper()
	const count = "count_over_time(cluster:headroom_spend_usd_per_hour:sum[1h])"
	p.WaitFor(t, fmt.Sprintf("min(%s) >= bool %g", count, p.Query(t, "max("+count+")").Sum()+float64(n)), 1)
}

func TestAlertsNameEachIncidentAndResolve(t *testing.T) {
	t.Parallel()
	type expected struct{ receiver, alert, text string }
	for name, c := range map[string]struct {
		want []expected
		fix  func(*testing.T, *harness.Cluster)
	}{
		"incident-1-uninitialized-node": {
			[]expected{
				{"page", "HeadroomStuckSpendHigh", `in cluster east cost \d\.\d\d USD/h\. Node huge, .* startup_taint node\.cilium\.io/agent-not-ready`},
				{"ticket", "HeadroomNodeStuckUninitialized", `Node huge .* for 5h 3\dm .* startup_taint node\.cilium\.io/agent-not-ready.* USD are lost`},
			},
			func(t *testing.T, c *harness.Cluster) {
				c.UpdateNode(t, "huge", func(n *corev1.Node) {
					n.Spec.Taints, n.Labels["karpenter.sh/initialized"] = nil, "true"
				})
			},
		},
		"incident-2-disk-too-small": {
			[]expected{{"ticket", "HeadroomNodePoolCannotFitDaemonSets", `pool small-disk .* ephemeral-storage .* logging/filebeat requests the most: 25GiB`}},
			func(t *testing.T, c *harness.Cluster) {
				c.Kubectl(t, "patch", "ec2nodeclasses", "default", "--type=merge",
					"--patch", `{"spec":{"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"volumeSize":"100Gi"}}]}}`)
			},
		},
		"incident-3-node-out-of-memory": {
			[]expected{
				{"ticket", "HeadroomNodeOutOfMemory", `Node fallen .* 4 recent SystemOOM .* 6 pod\(s\) without a memory limit\. It reserves 100MiB`},
				{"ticket", "HeadroomNodeMemoryUnprotected", `without a memory limit run on 2 node\(s\) of pool nodes`},
			},
			func(t *testing.T, c *harness.Cluster) {
				c.Kubectl(t, "delete", "node", "fallen")
				c.UpdateNode(t, "next", func(n *corev1.Node) {
					memory := n.Status.Capacity.Memory()
					memory.Sub(resource.MustParse("1Gi"))
					n.Status.Allocatable[corev1.ResourceMemory] = *memory
				})
			},
		},
		"incident-4-cordoned-and-unregistered": {
			[]expected{
				{"page", "HeadroomDrainBlocked", `Node hollow .* shop/queue-0 cannot leave: PodDisruptionBudget queue can never allow an eviction.* USD/h`},
				{"ticket", "HeadroomNodeStuckUninitialized", `Node hollow .* resource_missing cpu, resource_missing memory`},
			},
			func(t *testing.T, c *harness.Cluster) {
				c.DeletePod(t, "shop", "queue-0")
				c.Kubectl(t, "delete", "node", "hollow")
			},
		},
		"incident-5-upgrade-cannot-drain": {
			[]expected{{"page", "HeadroomDrainBlocked", `Node aks-steps-0 .* PodDisruptionBudget backend-a can never allow an eviction.* USD/h`}},
			func(t *testing.T, c *harness.Cluster) {
				c.Kubectl(t, "--namespace=shop", "delete", "poddisruptionbudget", "backend-a")
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startAlertPipeline(t, name, "HeadroomDrainBlocked.for=5m") // The upgrade began 7 minutes ago.
			for _, want := range c.want {
				assert.Regexp(t, want.text, p.webhook.WaitFor(t, want.alert, "firing").Annotations["description"])
				assert.Contains(t, p.delivered(), want.receiver+" east "+want.alert)
			}
			c.fix(t, p.cluster)
			for _, want := range c.want {
				p.webhook.WaitFor(t, want.alert, "resolved")
			}
		})
	}
}

func TestAlertsSpareAHealthyClusterUntilItsSpendSpikes(t *testing.T) {
	t.Parallel()
	p := startAlertPipeline(t, "healthy-cluster")
	p.prometheus.WaitFor(t, "count(cluster:headroom_spend_usd_per_hour:baseline)", 1)
	awaitRuleEvaluations(t, p.prometheus, 6)
	require.Empty(t, p.prometheus.Query(t, `last_over_time(ALERTS{severity!="info", alertstate="firing"}[1h])`))
	require.Empty(t, p.delivered())

	node := harness.Node("large", "192", "2Ti")
	node.Labels["eks.amazonaws.com/nodegroup"], node.Labels[corev1.LabelInstanceTypeStable] = "training", "p5.48xlarge"
	node.Annotations = map[string]string{"kube-headroom/usd-per-hour": "55"}
	p.cluster.CreateNode(t, node)
	spike := p.webhook.WaitFor(t, "HeadroomSpendSpike", "firing")
	assert.Regexp(t, `in cluster east cost \d+\.\d\d USD/h, against a usual .* p5\.48xlarge in pool training`, spike.Annotations["description"])

	p.cluster.Kubectl(t, "delete", "node", "large")
	p.webhook.WaitFor(t, "HeadroomSpendSpike", "resolved")
	assert.Equal(t, []string{"page east HeadroomSpendSpike"}, p.delivered())
}

func TestAlertsInAnOutageAreOnlyDataStale(t *testing.T) {
	t.Parallel()
	p := startAlertPipeline(t, "incident-1-uninitialized-node",
		"HeadroomNodeStuckUninitialized.for=1y", "HeadroomStuckSpendHigh.for=1y",
		"HeadroomPodsUnschedulable.for=15s", "HeadroomDataStale.for=20s")
	p.prometheus.WaitFor(t, "count(cluster:headroom_spend_usd_per_hour:baseline)", 1)

	// The pod's age passes its limit during the outage.
	pod := harness.Pod("shop", "waiting", "", harness.Resources("1", ""))
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}}
	p.cluster.CreatePod(t, pod)
	p.exporter.WaitFor(t, "headroom_unschedulable_pods", 1)
	p.cluster.StopAPIServer()
	p.webhook.WaitFor(t, "HeadroomDataStale", "firing")
	require.Greater(t, p.prometheus.Query(t, "headroom_unschedulable_oldest_age_seconds").Sum(), 18.0)
	require.Equal(t, []string{"ticket east HeadroomDataStale"}, p.delivered())

	// An exporter that starts before the API server is back has no spend to show for a while.
	p.exporter.Kill()
	harness.LaunchExporter(t, p.exporter.Address, "--kubeconfig", p.cluster.Kubeconfig)
	p.cluster.StartAPIServer(t)
	p.webhook.WaitFor(t, "HeadroomPodsUnschedulable", "firing")
	p.webhook.WaitFor(t, "HeadroomDataStale", "resolved")
	assert.Empty(t, p.prometheus.Query(t, `last_over_time(ALERTS{alertname="HeadroomSpendSpike"}[1h])`))
}
