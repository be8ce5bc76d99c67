package daemons

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
)

// The end-to-end tests compare Placement with the real controller. These are the cases that surprise.
func TestPlacement(t *testing.T) {
	for _, c := range []struct {
		spec, taint string
		effect      corev1.TaintEffect
		runs        bool
	}{
		{"", corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, true},
		{"", corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute, true},
		{"", corev1.TaintNodeNotReady, corev1.TaintEffectNoSchedule, false},
		{"", corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule, false},
		{"hostNetwork: true", corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule, true},
		{"nodeName: a", "", "", true},
		{"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}", "", "", false},
	} {
		node := clustertest.Node("a")
		node.Spec.Taints = []corev1.Taint{{Key: c.taint, Effect: c.effect}}
		set := daemonSet(t, "d", "", "", c.spec)
		assert.Equal(t, c.runs, NewPlacement(cluster.NewConverter().DaemonSet(set)).Runs(node), "%+v", c)

		set.DeletionTimestamp = clustertest.Ago(0)
		assert.False(t, NewPlacement(cluster.NewConverter().DaemonSet(set)).Runs(node), "%+v, being deleted", c)
	}
}
