package live_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/source/live"
)

const interval = live.DefaultCheckInterval

// tester is what *testing.T and *rapid.T share.
type tester interface {
	require.TestingT
	Cleanup(func())
}

// fixture is a source and its server. It lives in a synctest bubble, which fails any test that leaks a goroutine.
type fixture struct {
	*apiServer
	*live.Source
	t      tester
	config *rest.Config
	log    logBuffer
}

func newFixture(t tester, streams bool) *fixture {
	server, stop := startAPIServer(streams)
	t.Cleanup(stop)
	return &fixture{apiServer: server, t: t, config: &rest.Config{Host: "http://127.0.0.1:6443", Dial: server.dial}}
}

// onBothListPaths runs a test against a server that streams lists and one that does not.
func onBothListPaths(t *testing.T, test func(*testing.T, *fixture)) {
	for name, streams := range map[string]bool{"streamed": true, "paged": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, streams)) })
		})
	}
}

// start runs the source until it has nothing more to do at once.
func (f *fixture) start() {
	var err error
	f.Source, err = live.New(f.config, cluster.NewConverter(), clock.RealClock{}, slog.New(slog.NewTextHandler(&f.log, nil)))
	require.NoError(f.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { f.Run(ctx) })
	f.t.Cleanup(func() { cancel(); wg.Wait() })
	synctest.Wait()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) feed(kind cluster.Kind) cluster.Feed {
	feed, installed := f.Snapshot().Feed(kind)
	require.True(f.t, installed, "%s has no feed", kind)
	return feed
}

func (f *fixture) requireHealthy() {
	for _, feed := range f.Snapshot().Feeds {
		require.Equal(f.t, cluster.Feed{Kind: feed.Kind, Usable: true, Up: true, Current: time.Now(), Errors: feed.Errors}, feed)
	}
}

// listings counts how often a kind was read from its start.
func (f *fixture) listings(kind cluster.Kind) int {
	return len(f.seen(func(r *http.Request) bool { return asksFor(r, kind) && r.FormValue("sendInitialEvents") != "" }))
}

func asksFor(r *http.Request, kind cluster.Kind) bool { return path.Base(r.URL.Path) == string(kind) }

// failing is a fault that answers err to the requests for a kind, or to all if that is empty.
func failing(kind cluster.Kind, err *apierrors.StatusError) fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if kind != "" && !asksFor(r, kind) {
			return false
		}
		refuse(w, err)
		return true
	}
}

func forbidding(kind cluster.Kind) fault {
	return failing(kind, apierrors.NewForbidden(schema.GroupResource{Resource: string(kind)}, "", fmt.Errorf("no role allows it")))
}

func silence(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return true
}

// toUnstructured also gives a typed object its kind.
func toUnstructured(object runtime.Object) (cluster.Key, *unstructured.Unstructured) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		panic(err)
	}
	u := &unstructured.Unstructured{Object: content}
	for _, api := range cluster.APIs() {
		if api.Singular == reflect.TypeOf(object).Elem().Name() {
			u.SetGroupVersionKind(schema.GroupVersionKind{Group: api.Group, Version: api.Versions[0], Kind: api.Singular})
		}
		if api.Singular == u.GetKind() {
			return cluster.Key{Kind: api.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}, u
		}
	}
	panic(fmt.Sprintf("%T is of no known kind", object))
}

type logBuffer struct {
	mu   sync.Mutex
	text []string
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, strings.TrimSpace(string(line)))
	return len(line), nil
}

// take returns the lines since the last call.
func (b *logBuffer) take() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines := b.text
	b.text = nil
	return lines
}
