//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// schedulerResidents returns, by name, changes to a pod whose one container asks for 300m and 300Mi.
func schedulerResidents() map[string]func(*corev1.Pod) {
	sidecar := harness.Container("proxy", harness.Resources("210m", "70Mi"))
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	// It outweighs the other containers in CPU but not in memory.
	migration := harness.Container("migrate", harness.Resources("900m", "100Mi"))
	podLevel := &corev1.ResourceRequirements{Requests: harness.Resources("1700m", "1111Mi")}
	return map[string]func(*corev1.Pod){
		"plain":             func(*corev1.Pod) {},
		"init-container":    func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{migration} },
		"sidecar":           func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{sidecar} },
		"sidecar-then-init": func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{sidecar, migration} },
		"init-then-sidecar": func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{migration, sidecar} },
		"overhead":          func(p *corev1.Pod) { p.Spec.RuntimeClassName = new("sandbox") },
		"pod-level":         func(p *corev1.Pod) { p.Spec.Resources = podLevel },
		"pod-level-cpu-only": func(p *corev1.Pod) {
			p.Spec.Resources = &corev1.ResourceRequirements{Requests: harness.Resources("1234m", "")}
		},
		"everything": func(p *corev1.Pod) {
			p.Spec.InitContainers = []corev1.Container{sidecar, migration}
			p.Spec.RuntimeClassName, p.Spec.Resources = new("sandbox"), podLevel
		},
		"limits-only": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources = corev1.ResourceRequirements{Limits: harness.Resources("750m", "1G")}
		},
		"best-effort": func(p *corev1.Pod) { p.Spec.Containers[0].Resources = corev1.ResourceRequirements{} },
		"shrinking": func(p *corev1.Pod) {
			held := harness.Resources("800m", "800Mi")
			p.Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "app", AllocatedResources: held, Resources: &corev1.ResourceRequirements{Requests: held}},
			}
		},
		"not-started": func(p *corev1.Pod) { p.Status = corev1.PodStatus{} },
		"succeeded":   func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded },
		"failed":      func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed },
		"terminating": func(*corev1.Pod) {},
	}
}

// What the exporter says is left on a node must be, to the millicore and the byte, what the scheduler still admits.
func TestRequestedIsWhatTheSchedulerBooks(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.ClusterOptions{Scheduler: true})
	c.Apply(t, `
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 133m, memory: 121Mi}}
`)
	// Each kind of pod has a node to itself, so that two errors cannot cancel, and all share one more.
	nodes := []string{"all"}
	c.CreateNode(t, harness.Node("all", "31850m", "63111222Ki"))
	for name, change := range schedulerResidents() {
		nodes = append(nodes, name)
		c.CreateNode(t, harness.Node(name, "3920m", "15111222Ki"))
		for _, node := range []string{name, "all"} {
			pod := harness.Pod(node, name, node, harness.Resources("300m", "300Mi"))
			change(pod)
			c.CreatePod(t, pod)
			if name == "terminating" {
				require.NoError(t, c.Core.Pods(node).Delete(t.Context(), name, metav1.DeleteOptions{}))
			}
		}
	}
	scrape := harness.StartExporter(t, "--kubeconfig="+c.Kubeconfig).Scrape(t)

	for _, node := range nodes {
		t.Run(node, func(t *testing.T) {
			for name, unit := range map[corev1.ResourceName]resource.Scale{corev1.ResourceCPU: resource.Milli, corev1.ResourceMemory: 0} {
				labels := fmt.Sprintf(`{node=%q,resource=%q}`, node, name)
				left := scrape.Value(t, "headroom_node_allocatable"+labels) - scrape.Value(t, "headroom_node_requested"+labels)
				units := int64(math.Round(left / math.Pow10(int(unit))))

				tooMuch := schedulerVerdict(t, c, node, name, resource.NewScaledQuantity(units+1, unit))
				require.Equal(t, corev1.ConditionFalse, tooMuch.Status, "more than the %s that is left was admitted", name)
				require.Contains(t, tooMuch.Message, "Insufficient "+string(name))

				exact := schedulerVerdict(t, c, node, name, resource.NewScaledQuantity(units, unit))
				require.Equal(t, corev1.ConditionTrue, exact.Status, exact.Message)
			}
		})
	}
}

// schedulerVerdict offers the scheduler a pod that can go to one node only, and returns its PodScheduled condition.
func schedulerVerdict(t *testing.T, c *harness.Cluster, node string, name corev1.ResourceName, amount *resource.Quantity) (verdict corev1.PodCondition) {
	t.Helper()
	pod := harness.Pod(node, "", "", corev1.ResourceList{name: *amount})
	pod.GenerateName = "probe-"
	pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	pod = c.CreatePod(t, pod)
	program.Eventually(t, func() error {
		current, err := c.Core.Pods(node).Get(t.Context(), pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, verdict = range current.Status.Conditions {
			if verdict.Type == corev1.PodScheduled {
				return nil
			}
		}
		return fmt.Errorf("the scheduler has not looked at %s", pod.Name)
	})
	return verdict
}
