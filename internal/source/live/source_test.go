package live_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
)

func nodeEvent(name, node, reason string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "default", Name: name},
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: node},
		Reason:         reason, LastTimestamp: *clustertest.Ago(time.Minute),
	}
}

func claim(name string, status map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim",
		"metadata": map[string]any{"name": name, "uid": "uid-" + name}, "status": status,
	}}
}

func TestFollowsChanges(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		node, pod := clustertest.Node("a"), clustertest.Pod("web", "a", "cpu=1")
		f.put(node, pod)
		f.start()
		require.True(t, f.Ready())
		require.Equal(t, clustertest.Snapshot(node, pod).Hosts, f.Snapshot().Hosts)

		pod = clustertest.Pod("web", "a", "cpu=2")
		f.put(pod)
		pass(0)
		require.Equal(t, clustertest.Snapshot(node, pod).Hosts, f.Snapshot().Hosts)

		pass(time.Second)
		f.remove(node)
		pass(0)
		snapshot := f.Snapshot()
		require.Empty(t, snapshot.Hosts)
		require.Equal(t, []cluster.Departure{{Record: cluster.NewConverter().Node(node), At: time.Now()}}, snapshot.Departures)
		require.Empty(t, f.Snapshot().Departures, "a departure is handed over once")
		require.Empty(t, f.seen(func(r *http.Request) bool { return r.Method != http.MethodGet }))
	})
}

func TestQuietClusterStaysCurrent(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.start()
		for i := range 4 {
			// Other kinds move the resource version on, and etcd forgets the old ones.
			f.put(clustertest.Pod(fmt.Sprint("web-", i), "a", ""))
			pass(3*interval + time.Second)
			f.compact()
			f.requireHealthy()
		}
		require.Equal(t, 1, f.listings(cluster.Events), "a kind without bookmarks keeps up without listing again")
		require.Zero(t, f.feed(cluster.Events).Errors)
		require.Empty(t, f.log.take())
	})
}

func TestListsInPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, false)
		for i := range 501 {
			f.put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint(i)}})
		}
		f.setFault(func(w http.ResponseWriter, r *http.Request) bool {
			return r.FormValue("continue") != "" && failing(cluster.Pods, apierrors.NewResourceExpired("the continue token is too old"))(w, r)
		})
		f.start()
		require.False(t, f.Ready())
		require.Empty(t, f.Snapshot().Unbound, "half a list is never shown")

		f.setFault(nil)
		require.NoError(t, f.WaitForSync(t.Context(), nil))
		require.Len(t, f.Snapshot().Unbound, 501)
		lists := f.seen(func(r *http.Request) bool { return asksFor(r, cluster.Pods) && r.FormValue("watch") == "" })
		require.Len(t, lists, 4)
		for _, r := range lists {
			require.Equal(t, "500", r.FormValue("limit"))
			require.Empty(t, r.FormValue("resourceVersion"), "with one, the server may ignore the limit")
			require.Empty(t, r.FormValue("fieldSelector"), "a finished pod can hold a drain")
		}
	})
}

func TestFallsBackToPagesWhenAStreamFails(t *testing.T) {
	_, pod := toUnstructured(clustertest.Pod("gone", "a", ""))
	for name, stream := range map[string]any{
		"cut":      change{Type: "ADDED", Object: pod},
		"old etcd": change{Type: "ERROR", Object: statusOf(apierrors.NewInternalError(fmt.Errorf("RequestWatchProgress is disabled")))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, true)
				node, pod := clustertest.Node("a"), clustertest.Pod("web", "a", "")
				f.put(node, pod)
				f.setFault(func(w http.ResponseWriter, r *http.Request) bool {
					if !asksFor(r, cluster.Pods) || r.FormValue("sendInitialEvents") == "" {
						return false
					}
					send(w, stream)
					return true
				})
				f.start()
				require.Equal(t, clustertest.Snapshot(node, pod).Hosts, f.Snapshot().Hosts)
				require.Equal(t, name == "cut", f.feed(cluster.Pods).Errors == 1)
			})
		})
	}
}

func TestNothingIsUsableUntilEveryKindHasSynced(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.put(clustertest.Node("a"))
		f.setFault(func(w http.ResponseWriter, r *http.Request) bool { return asksFor(r, cluster.Pods) && silence(w, r) })
		f.start()
		require.False(t, f.Ready())
		require.True(t, f.feed(cluster.Nodes).Up)
		require.Empty(t, f.Snapshot().Hosts)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var objects int
		require.ErrorIs(t, f.WaitForSync(ctx, func(n int) { objects = n }), context.DeadlineExceeded)
		require.Equal(t, 1, objects)
	})
}

func TestWaitForSyncGoesOnWithoutAForbiddenKind(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.setFault(forbidding(cluster.Budgets))
		f.start()
		require.NoError(t, f.WaitForSync(t.Context(), nil))
		require.False(t, f.feed(cluster.Budgets).Usable)
		lines := f.log.take()
		require.Len(t, lines, 1)
		require.Contains(t, lines[0], "grant list and watch on poddisruptionbudgets.policy")
	})
}

func TestKeepsOnlyEventsThatMatter(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.put(clustertest.Node("a"), nodeEvent("1", "a", "SystemOOM"), nodeEvent("2", "a", "DisruptionBlocked"))
		f.start()
		f.put(nodeEvent("3", "a", "Unconsolidatable"), nodeEvent("4", "a", "Rebooted"))
		f.remove(nodeEvent("2", "a", "DisruptionBlocked"))
		pass(0)
		require.Len(t, f.Snapshot().Hosts[0].Events, 2)
		require.Zero(t, f.feed(cluster.Events).Errors)
		require.Empty(t, f.seen(func(r *http.Request) bool {
			return asksFor(r, cluster.Events) && r.FormValue("fieldSelector") != "involvedObject.kind=Node"
		}))
	})
}

func TestKarpenterComesAndGoes(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		lastPath := func() string {
			requests := f.seen(func(r *http.Request) bool { return asksFor(r, cluster.NodeClaims) })
			return requests[len(requests)-1].URL.Path
		}
		f.start()
		require.Len(t, f.Snapshot().Feeds, 5)

		f.install(cluster.NodeClaims, "v1beta1")
		f.put(claim("c", nil))
		pass(interval)
		require.Len(t, f.Snapshot().Unregistered, 1)
		require.Equal(t, "/apis/karpenter.sh/v1beta1/nodeclaims", lastPath())

		f.install(cluster.NodeClaims, "v1beta1", "v1", "v2")
		pass(interval)
		snapshot := f.Snapshot()
		require.Len(t, snapshot.Unregistered, 1)
		require.Empty(t, snapshot.Departures, "an upgrade deletes nothing")
		require.Equal(t, "/apis/karpenter.sh/v1/nodeclaims", lastPath())
		require.Zero(t, f.feed(cluster.NodeClaims).Errors)

		f.install(cluster.NodeClaims)
		pass(interval + time.Second)
		snapshot = f.Snapshot()
		require.Len(t, snapshot.Feeds, 5)
		require.Empty(t, snapshot.Unregistered)
		require.Len(t, snapshot.Departures, 1)
		lines := f.log.take()
		require.Len(t, lines, 1)
		require.Contains(t, lines[0], `level=INFO msg="A kind is no longer installed" kind=nodeclaims`)
	})
}

func TestClaimsAreUnknownUntilDiscoveryAnswers(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.setFault(forbidding("apis"))
		f.start()
		require.True(t, f.Ready())
		require.False(t, f.Snapshot().Usable(cluster.NodeClaims))
		require.Contains(t, f.feed(cluster.NodeClaims).Problem, "system:discovery")

		f.setFault(nil)
		pass(time.Second)
		require.True(t, f.Snapshot().Usable(cluster.NodeClaims))
	})
}

func TestBrokenCustomKindDoesNotHoldBackTheRest(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.install(cluster.NodePools, "v1")
		f.setFault(failing(cluster.NodePools, apierrors.NewInternalError(fmt.Errorf("conversion webhook failed"))))
		f.start()
		require.NoError(t, f.WaitForSync(t.Context(), nil))
		require.False(t, f.feed(cluster.NodePools).Usable)
		require.Contains(t, f.feed(cluster.NodePools).Problem, "conversion webhook failed")
	})
}

func TestNewFlawsAreCountedOnce(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.install(cluster.NodeClaims, "v1")
		f.put(claim("c", map[string]any{"providerID": true}))
		f.start()
		require.Equal(t, 1, f.feed(cluster.NodeClaims).Errors)

		f.put(claim("c", map[string]any{"providerID": true, "nodeName": "a"}))
		pass(0)
		require.Equal(t, 1, f.feed(cluster.NodeClaims).Errors)

		f.put(claim("c", map[string]any{"providerID": true, "nodeName": false}))
		pass(0)
		require.Equal(t, 2, f.feed(cluster.NodeClaims).Errors)
		require.True(t, f.feed(cluster.NodeClaims).Up)
	})
}
