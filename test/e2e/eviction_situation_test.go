//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/test/harness"
)

const evictionNode = "a"

// evictionSituation is a namespace with random pods and budgets.
type evictionSituation struct {
	random    *rand.Rand
	namespace string

	objects []runtime.Object
	budgets []*policyv1.PodDisruptionBudget
	// intruder is a pod whose owner does not exist, to arrive after the first budget has synced.
	intruder *corev1.Pod
}

func drawFrom[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomEvictionSituation(random *rand.Rand, namespace string) *evictionSituation {
	s := &evictionSituation{random: random, namespace: namespace}
	s.objects = []runtime.Object{&corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: namespace},
	}}
	s.addWorkload("web", 1+random.IntN(4))
	if random.IntN(4) == 0 {
		s.addWorkload("db", 1)
	}
	for i := range drawFrom(random, 1, 1, 1, 1, 1, 2) {
		s.budgets = append(s.budgets, s.budget(fmt.Sprint("budget-", i)))
	}
	if b := s.budgets[0]; len(s.budgets) == 1 && b.Spec.MaxUnavailable != nil && random.IntN(8) == 0 {
		b.Spec.Selector = &metav1.LabelSelector{}
		s.intruder = s.pod("intruder", "web", &metav1.OwnerReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "gone", UID: "gone", Controller: new(true)})
		s.intruder.Status = harness.RunningStatus(false)
	}
	return s
}

func (s *evictionSituation) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name, UID: types.UID(s.namespace + "-" + name), CreationTimestamp: metav1.Now()}
}

func (s *evictionSituation) addWorkload(app string, pods int) {
	kind := drawFrom(s.random, "ReplicaSet", "ReplicaSet", "ReplicaSet", "ReplicaSet", "StatefulSet", "StatefulSet", "StatefulSet", "StatefulSet", "missing", "")
	owner := &metav1.OwnerReference{APIVersion: "apps/v1", Kind: kind, Name: app, UID: s.meta(app).UID, Controller: new(true)}
	typeMeta, replicas := metav1.TypeMeta{APIVersion: "apps/v1", Kind: kind}, new(int32(pods+drawFrom(s.random, 0, 0, 0, 0, 0, 1, -1)))
	switch kind {
	case "ReplicaSet":
		s.objects = append(s.objects, &appsv1.ReplicaSet{TypeMeta: typeMeta, ObjectMeta: s.meta(app), Spec: appsv1.ReplicaSetSpec{Replicas: replicas}})
	case "StatefulSet":
		s.objects = append(s.objects, &appsv1.StatefulSet{TypeMeta: typeMeta, ObjectMeta: s.meta(app), Spec: appsv1.StatefulSetSpec{Replicas: replicas}})
	case "missing":
		owner.APIVersion, owner.Kind = "batch/v1", "Job"
	default:
		owner = nil
	}
	for i := range pods {
		s.objects = append(s.objects, s.pod(fmt.Sprint(app, "-", i), app, owner))
	}
}

func (s *evictionSituation) pod(name, app string, owner *metav1.OwnerReference) *corev1.Pod {
	pod := harness.Pod(s.namespace, name, evictionNode, nil)
	pod.TypeMeta, pod.ObjectMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, s.meta(name)
	pod.Labels = map[string]string{"app": app}
	if s.random.IntN(4) == 0 {
		pod.Labels["tier"] = drawFrom(s.random, "canary", "")
	}
	if owner != nil {
		pod.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	switch s.random.IntN(20) {
	case 0, 1, 2:
		pod.Status = harness.RunningStatus(false)
	case 3:
		pod.Status.Conditions = nil
	case 4:
		pod.Status.Phase, pod.Status.Conditions[1].Status = corev1.PodUnknown, corev1.ConditionUnknown
	case 5:
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
	case 6:
		pod.Status = corev1.PodStatus{Phase: drawFrom(s.random, corev1.PodSucceeded, corev1.PodFailed)}
	case 7:
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &metav1.Time{Time: time.Now().Add(time.Hour)}, new(int64(3600))
	}
	return pod
}

func (s *evictionSituation) budget(name string) *policyv1.PodDisruptionBudget {
	web := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	b := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	b.Spec.Selector = drawFrom(s.random, web, web, web, web, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": "web", "tier": ""}},
		expression("app", metav1.LabelSelectorOpIn, "web", "db"), expression("tier", metav1.LabelSelectorOpNotIn, "canary"),
		expression("app", metav1.LabelSelectorOpExists), expression("tier", metav1.LabelSelectorOpDoesNotExist))
	b.Spec.UnhealthyPodEvictionPolicy = drawFrom(s.random, nil, nil, new(policyv1.IfHealthyBudget), new(policyv1.AlwaysAllow))
	amount := intstr.Parse(drawFrom(s.random, "0", "1", "1", "1", "2", "3", "0%", "10%", "34%", "50%", "67%", "80%", "100%"))
	switch field := s.random.IntN(21); {
	case field < 10:
		b.Spec.MinAvailable = &amount
	case field < 20:
		b.Spec.MaxUnavailable = &amount
	}
	return b
}

// storeEvictionObjects writes to etcd, since there is no kubelet to bring pods into their states.
func storeEvictionObjects(t *testing.T, c *harness.Cluster, objects []runtime.Object) {
	t.Helper()
	entries := make([]harness.Entry, len(objects))
	for i, object := range objects {
		value, err := json.Marshal(object)
		require.NoError(t, err)
		named, err := meta.Accessor(object)
		require.NoError(t, err)
		resource, _ := meta.UnsafeGuessKindToResource(object.GetObjectKind().GroupVersionKind())
		entries[i] = harness.Entry{Key: harness.StorageKey(resource.GroupResource(), named.GetNamespace(), named.GetName()), Value: value}
	}
	for batch := range slices.Chunk(entries, 100) {
		require.NoError(t, c.Store(t.Context(), batch...))
	}
}
