package cluster

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tolerates reports whether any of the tolerations covers the taint, numeric operators included.
func Tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(logr.Discard(), taint, true)
	})
}

func taintsOf(taints []corev1.Taint) []corev1.Taint {
	var kept []corev1.Taint
	for _, taint := range taints {
		if taint.TimeAdded != nil {
			taint.TimeAdded = &metav1.Time{Time: timeOf(taint.TimeAdded)}
		}
		kept = append(kept, taint)
	}
	return kept
}
