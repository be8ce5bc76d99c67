package demo

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// builder collects objects, which may be edited until they are converted.
type builder struct {
	now     time.Time
	objects []runtime.Object
	nodes   []*corev1.Node
	claims  map[*corev1.Node]*unstructured.Unstructured
	// only names the DaemonSets of a node that lacks the usual ones, and noRoom one whose pod waits for the node.
	only   map[*corev1.Node][]string
	noRoom map[*corev1.Node]string
}

func newBuilder(now time.Time) *builder {
	return &builder{
		now:    now,
		claims: map[*corev1.Node]*unstructured.Unstructured{},
		only:   map[*corev1.Node][]string{},
		noRoom: map[*corev1.Node]string{},
	}
}

func (b *builder) ago(d time.Duration) metav1.Time { return metav1.NewTime(b.now.Add(-d)) }

func quantity(text string) resource.Quantity { return resource.MustParse(text) }

// resources parses text such as "cpu=100m memory=1Gi".
func resources(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(text) {
		name, amount, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = quantity(amount)
	}
	return list
}

func taints(key string) []corev1.Taint {
	if key == "" {
		return nil
	}
	return []corev1.Taint{{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule}}
}

// Names look random, but follow from a seed so that every run has the same.
func digest(seed string) [sha256.Size]byte { return sha256.Sum256([]byte(seed)) }

func hexID(seed string, length int) string {
	sum := digest(seed)
	return hex.EncodeToString(sum[:])[:length]
}

func uid(seed string) types.UID { return types.UID(hexID("uid "+seed, 32)) }

// suffix is like those that Kubernetes appends to generated names.
func suffix(seed string, length int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	sum := digest(seed)
	for i, c := range sum {
		sum[i] = alphabet[int(c)%len(alphabet)]
	}
	return string(sum[:length])
}
