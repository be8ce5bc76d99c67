package daemons

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Placement decides where a DaemonSet gets pods, as the DaemonSet controller does.
type Placement struct {
	set         *cluster.DaemonSet
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

// NewPlacement parses a DaemonSet's selectors.
func NewPlacement(set *cluster.DaemonSet) *Placement {
	return &Placement{
		set: set,
		affinity: nodeaffinity.NewRequiredNodeAffinity(set.NodeSelector, &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: set.Affinity},
		}),
		tolerations: slices.Concat(set.Tolerations, automaticTolerations(set.HostNetwork)),
	}
}

// Runs reports whether the controller would create a pod for the node, of which
// it reads the name, labels and taints. Whether the pod has room plays no part.
func (p *Placement) Runs(node *corev1.Node) bool {
	if p.set.Deleting || p.set.NodeName != "" && p.set.NodeName != node.Name {
		return false
	}
	for i := range node.Spec.Taints {
		taint := &node.Spec.Taints[i]
		repels := taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
		if repels && !cluster.Tolerates(p.tolerations, taint) {
			return false
		}
	}
	matches, _ := p.affinity.Match(node) // a term that does not parse matches nothing
	return matches
}

// automaticTolerations are those that the controller adds to every pod.
func automaticTolerations(hostNetwork bool) []corev1.Toleration {
	tolerate := func(key string, effect corev1.TaintEffect) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
	}
	tolerations := []corev1.Toleration{
		tolerate(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute),
		tolerate(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
		tolerate(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule),
	}
	if hostNetwork {
		tolerations = append(tolerations, tolerate(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
	}
	return tolerations
}
