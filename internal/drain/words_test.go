package drain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/drain"
	"github.com/kube-headroom/kube-headroom/internal/golden"
)

// TestWords compares all that is said about node a with testdata/words.txt, which UPDATE_GOLDEN=1 rewrites.
func TestWords(t *testing.T) {
	var (
		job     = ownedBy("batch/v1", "Job", "backup")
		web     = ownedBy("apps/v1", "ReplicaSet", "web")
		other   = labelled("app", "web")
		scratch = func(p *corev1.Pod) {
			p.Spec.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		}
		safe     = func(value string) podEdit { return annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", value) }
		notReady = func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown }
		keptUp   = func(n *corev1.Node) { n.Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "true" }
		intended = func(b *policyv1.PodDisruptionBudget) {
			b.Annotations = map[string]string{"kube-headroom/intended": "true"}
		}
		terminated = node(karpenters, deleted)
	)
	var got strings.Builder
	for _, tc := range []struct {
		name    string
		objects objects
	}{
		{"a single replica", objects{node(), pod("db-0"), budget("min 1", 1, 1)}},
		{"a single replica that crashes", objects{node(), pod("db-0", unready), budget("min 1", 1, 0)}},
		{"rounding", append(replicas(4), node(), budget("min 80%", 4, 4))},
		{"rounding that takes many replicas", append(replicas(2), node(), budget("min 95%", 2, 2))},
		{"zero on purpose", append(replicas(3), node(), budget("max 0", 3, 3, intended))},
		{"neither field", append(replicas(2), node(), budget("", 2, 2))},
		{"two workloads", objects{node(), pod("db-0"), pod("arbiter-0", clustertest.OwnedBy("StatefulSet", "arbiter")), budget("min 2", 2, 2)}},
		{"bare pods", append(replicas(2, bare), node(), budget("max 1", 0, 2))},
		{"a primary", objects{node(), pod("db-0"), pod("db-1", other), budget("min 1", 1, 1)}},
		{"a primary, counted in replicas", objects{node(), pod("db-0"), pod("db-1", other), budget("max 1", 2, 1)}},
		{"exhausted", append(replicas(2), node(), pod("u", unready), pod("w", on(""), inPhase(corev1.PodPending)), budget("max 1", 5, 2))},
		{"exhausted, where a replica helps", append(replicas(2, web), node(), pod("u", web, unready), budget("min 2", 3, 2))},
		{"exhausted, where a replica would wait its turn", append(replicas(2), node(), pod("u", unready), budget("min 2", 3, 2))},
		{"a Job's pod", append(replicas(3), node(), pod("backup-x", job), budget("max 1", 0, 0, syncFailed))},
		{"a finished Job's pod", append(replicas(3), node(), pod("backup-x", job, inPhase(corev1.PodSucceeded)), budget("max 1", 3, 3, syncFailed))},
		{"stale", objects{node(), pod("db-0"), budget("max 1", 1, 1, stale)}},
		{"twins", objects{node(), pod("db-0"), closed(), budget("max 1", 1, 1, named("twin"))}},
		{"twins, one on purpose", objects{node(), pod("db-0"), budget("max 0", 1, 1, intended), budget("max 1", 1, 1, named("twin"))}},
		{"a replica that was never created", append(replicas(2), node(), budget("max 0", 3, 2))},
		{"a Job's unready pods", objects{node(), pod("backup-x", job), pod("backup-y", job, unready), budget("max 1", 0, 0, syncFailed)}},
		{"the older annotations", objects{
			node(karpenters, func(n *corev1.Node) { n.Annotations["karpenter.sh/do-not-consolidate"] = "true" }),
			pod("db-0", annotated("karpenter.sh/do-not-evict", "true")),
		}},
		{"do-not-consolidate, which pins no drifted node", objects{
			node(karpenters, func(n *corev1.Node) { n.Annotations["karpenter.sh/do-not-consolidate"] = "true" }), claim("Drifted:True"),
		}},
		{"a namespace-wide budget", objects{node(), pod("db-0"), pod("web", other), budget("max 1", 1, 1), budget("max 1", 2, 2, named("all"), selectingAll)}},
		{"a namespace-wide budget that nobody needs", objects{
			node(), pod("db-0"), pod("web", other, on("b")), budget("max 1", 1, 1), budget("max 1", 2, 2, named("all"), selectingAll),
			budget("max 1", 1, 1, named("web"), func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector.MatchLabels["app"] = "web" }),
		}},
		{"do-not-disrupt", append(replicas(11, protected("true")), node(karpenters, undisturbed), pod("backup-x", job, protected("true")), pod("timed", protected("90m")))},
		{"stuck", objects{node(notReady), pod("db-0", overdue(time.Hour)), pod("db-1", inPhase(corev1.PodFailed), overdue(time.Hour, "example.com/backup"))}},
		{"stuck, but Karpenter does not wait", objects{terminated, claim("VolumesDetached:Unknown"), pod("db-0", overdue(time.Hour))}},
		{"a deadline", objects{terminated, claim(deadline(time.Hour)), pod("db-0", protected("3h"))}},
		{"no deadline", objects{terminated, claim(), pod("db-0"), closed()}},
		{"pinned", objects{node(karpenters), claim("Drifted:True"), pod("db-0", unready), budget("max 1", 3, 2)}},
		{"a grace period", objects{node(karpenters), claim("spec.terminationGracePeriod=48h"), pod("db-0", protected("true"))}},
		{"slow", append(replicas(3), node(), budget("max 2", 3, 3))},
		{"not slow", append(replicas(2), node(), budget("max 2", 3, 3))},
		{"open only once", append(replicas(2, bare), node(), budget("min 1", 2, 2))},
		{"the autoscaler's rules", objects{
			node(keptUp), pod("no", safe("false")), pod("later", safe("on-completion")), pod("cache", scratch), pod("fine", scratch, safe("true")), pod("agent", daemon, scratch),
		}},
		{"which are not Karpenter's", objects{node(karpenters, keptUp), pod("no", safe("false"))}},
		{"a name from a file", objects{node(), pod("db-0"), budget("max 0", 1, 1, named("it's $(odd)"))}},
	} {
		r := analyze(tc.objects...)
		fmt.Fprintf(&got, "# %s\n", tc.name)
		for _, o := range r.Obstacles(0) {
			fmt.Fprintf(&got, "%s\n  [%s] %s\n", o.Cause, o.WaitingHelps, o.Waiting)
			for _, fix := range o.Fixes {
				fmt.Fprintf(&got, "  - %s\n", strings.TrimSpace(fix.Summary+"\n      "+fix.Command))
			}
		}
		for _, a := range r.Advice(0) {
			fmt.Fprintf(&got, "%s: %s", a.Topic, a.Text)
			for _, p := range a.Pods {
				fmt.Fprintf(&got, " <%s>", p.Name)
			}
			fmt.Fprintln(&got)
		}
	}
	golden.File(t, "testdata/words.txt", got.String())
}

func TestManyNodesBehindOneBudgetAreOneObstacle(t *testing.T) {
	all, nodes := objects{budget("min 100%", 300, 300), pod("stuck", on("n000"), labelled("app", "web"), overdue(time.Hour))}, []int{}
	for i := range 300 {
		name := fmt.Sprintf("n%03d", i)
		all, nodes = append(all, clustertest.Node(name), pod(name, on(name))), append(nodes, i)
	}
	obstacles := analyze(all...).Obstacles(nodes...)
	require.Len(t, obstacles, 2)
	assert.Equal(t, nodes, obstacles[0].Nodes)
	assert.Equal(t, drain.StuckTerminating, obstacles[1].Reason)
}
