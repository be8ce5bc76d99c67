package live_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
)

func TestOutage(t *testing.T) {
	for name, begin := range map[string]func(*fixture){
		"crash":   func(f *fixture) { f.crash() },
		"silence": func(f *fixture) { f.setFault(silence) },
		"a proxy that opens watches and sends nothing": func(f *fixture) {
			f.setFault(func(w http.ResponseWriter, r *http.Request) bool {
				w.(http.Flusher).Flush()
				return silence(w, r)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothListPaths(t, func(t *testing.T, f *fixture) {
				kept, gone, old := clustertest.Node("kept"), clustertest.Node("gone"), clustertest.Node("reborn")
				f.put(kept, gone, old)
				f.start()
				pass(interval - time.Millisecond)
				begin(f)
				pass(time.Millisecond)
				began := time.Now()

				reborn := clustertest.Node("reborn", func(n *corev1.Node) { n.UID = "another" })
				f.remove(gone)
				f.remove(old)
				f.put(reborn)
				pass(35 * time.Second)
				snapshot := f.Snapshot()
				require.Len(t, snapshot.Hosts, 3, "the last known state is still shown")
				for _, feed := range snapshot.Feeds {
					require.True(t, feed.Usable)
					require.False(t, feed.Up)
					require.WithinRange(t, feed.Current, began.Add(-interval), began)
					require.Contains(t, feed.Problem, "cannot reach the API server at http://127.0.0.1:6443")
				}
				require.True(t, f.Ready())

				pass(5 * time.Minute)
				require.Len(t, f.log.take(), 1)
				lastKnown := f.feed(cluster.Nodes).Current
				f.setFault(nil)
				pass(90 * time.Second)
				snapshot = f.Snapshot()
				require.Equal(t, clustertest.Snapshot(kept, reborn).Hosts, snapshot.Hosts)
				require.ElementsMatch(t, []cluster.Departure{
					{Record: cluster.NewConverter().Node(gone), At: lastKnown},
					{Record: cluster.NewConverter().Node(old), At: lastKnown},
				}, snapshot.Departures)
				f.requireHealthy()
				require.Len(t, f.log.take(), 1)
			})
		})
	}
}

func TestWatchesThatEndAtOnceProveNothing(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.start()
		f.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
			return r.FormValue("watch") != "" && r.FormValue("sendInitialEvents") == ""
		})
		pass(interval + 40*time.Second)
		require.Positive(t, f.feed(cluster.Pods).Errors)
		require.Greater(t, f.listings(cluster.Pods), 1)
	})
}

func TestPermissions(t *testing.T) {
	for _, api := range cluster.APIs() {
		for _, when := range []string{"missing at start", "revoked"} {
			t.Run(fmt.Sprint(api.Kind, " ", when), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { testPermission(t, api, when == "revoked") })
			})
		}
	}
}

func testPermission(t *testing.T, api cluster.API, revoked bool) {
	f := newFixture(t, true)
	f.install(api.Kind, api.Versions...)
	if !revoked {
		f.setFault(forbidding(api.Kind))
	}
	f.start()
	f.setFault(forbidding(api.Kind))
	pass(interval)
	for _, feed := range f.Snapshot().Feeds {
		require.Equal(t, feed.Kind != api.Kind, feed.Usable, feed.Kind)
		require.Equal(t, feed.Kind != api.Kind, feed.Up, feed.Kind)
	}
	require.Equal(t, revoked || api.Kind != cluster.Nodes, f.Ready())

	pass(time.Minute)
	lines := f.log.take()
	require.Len(t, lines, 1)
	require.Contains(t, lines[0], "grant list and watch on "+string(api.Kind))

	f.setFault(nil)
	pass(20 * time.Second)
	f.requireHealthy()
}

func TestRefusalsOfARestartingServerWithdrawNothing(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.install(cluster.NodeClaims, "v1")
		f.put(claim("c", nil))
		f.start()
		f.crash()
		pass(2 * time.Second)
		f.install(cluster.NodeClaims)
		f.setFault(forbidding(cluster.Nodes))
		pass(20 * time.Second)
		require.True(t, f.feed(cluster.Nodes).Usable)
		require.False(t, f.feed(cluster.Nodes).Up)
		require.Len(t, f.Snapshot().Unregistered, 1)

		pass(time.Minute)
		require.False(t, f.feed(cluster.Nodes).Usable, "a refusal that lasts is believed")
		require.Empty(t, f.Snapshot().Unregistered)
	})
}

func TestThrottlingIsWaitedOutWithoutListing(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.start()
		pass(time.Second)
		f.setFault(failing("", apierrors.NewTooManyRequests("", 40)))
		before := len(f.seen(func(r *http.Request) bool { return asksFor(r, cluster.Pods) }))
		pass(interval + time.Minute)
		require.False(t, f.feed(cluster.Pods).Up)
		require.Contains(t, f.feed(cluster.Pods).Problem, "429")
		watches := f.seen(func(r *http.Request) bool { return asksFor(r, cluster.Pods) })[before:]
		require.Len(t, watches, 2, "one for each Retry-After")

		f.put(clustertest.Pod("web", "", ""))
		f.setFault(nil)
		pass(time.Minute)
		f.requireHealthy()
		require.Len(t, f.Snapshot().Unbound, 1)
		require.Equal(t, 1, f.listings(cluster.Pods))
	})
}

func TestExpiredWatchListsAgainQuietly(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.start()
		f.put(clustertest.Node("a"))
		f.compact()
		pass(interval)
		require.True(t, f.feed(cluster.Pods).Up)
		pass(time.Second)
		require.Equal(t, 2, f.listings(cluster.Pods))
		f.requireHealthy()
		require.Zero(t, f.feed(cluster.Pods).Errors)
		require.Empty(t, f.log.take())
	})
}

func TestRotatedTokenIsReadAtTheFirstRefusal(t *testing.T) {
	onBothListPaths(t, func(t *testing.T, f *fixture) {
		f.config.BearerTokenFile = filepath.Join(t.TempDir(), "token")
		rotate := func(token string) {
			require.NoError(t, os.WriteFile(f.config.BearerTokenFile, []byte(token), 0o600))
			f.setFault(func(w http.ResponseWriter, r *http.Request) bool {
				return r.Header.Get("Authorization") != "Bearer "+token && failing("", apierrors.NewUnauthorized(""))(w, r)
			})
		}
		rotate("first")
		f.start()
		rotate("second")
		pass(2*interval + time.Second)
		f.requireHealthy()
		require.Equal(t, 1, f.listings(cluster.Pods))
		require.Empty(t, f.log.take())
	})
}

func TestWaitForSyncFailsSoon(t *testing.T) {
	for name, c := range map[string]struct {
		fault  fault
		within time.Duration
		want   string
	}{
		"dropped":      {func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }, time.Second, "cannot reach the API server"},
		"silent":       {silence, 16 * time.Second, "it does not answer; check the network"},
		"unauthorized": {failing("", apierrors.NewUnauthorized("")), time.Second, "refuses the credentials; sign in again"},
		"no nodes":     {forbidding(cluster.Nodes), time.Second, "grant list and watch on nodes"},
		"throttled":    {failing("", apierrors.NewTooManyRequests("", 1)), 5 * time.Second, "429"},
		"broken pods":  {failing(cluster.Pods, apierrors.NewServiceUnavailable("no leader")), 5 * time.Second, "reading pods failed: no leader"},
		"no Kubernetes": {
			func(w http.ResponseWriter, r *http.Request) bool { http.NotFound(w, r); return true },
			time.Second, "check that it is the API server",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothListPaths(t, func(t *testing.T, f *fixture) {
				began := time.Now()
				f.setFault(c.fault)
				f.start()
				require.ErrorContains(t, f.WaitForSync(t.Context(), nil), c.want)
				require.Less(t, time.Since(began), c.within)
				if c.within == time.Second {
					require.Empty(t, f.log.take(), "the error is the one message")
				}
			})
		})
	}
}
