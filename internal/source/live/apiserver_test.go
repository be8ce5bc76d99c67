package live_test

import (
	"context"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// apiServer speaks list and watch over pipes, so that tests run on synctest's
// clock with the real intervals. The end-to-end tests use the real server.
type apiServer struct {
	streams bool // lists
	conns   chan net.Conn
	closed  chan struct{}

	mu        sync.Mutex
	objects   map[cluster.Key]*unstructured.Unstructured
	changes   []change // a resource version is a length of it
	compacted int
	changed   chan struct{}
	installed map[cluster.Kind][]string
	fault     fault
	open      map[net.Conn]bool
	requests  []*http.Request
}

// fault answers a request in the server's place, or returns false.
type fault func(http.ResponseWriter, *http.Request) bool

type change struct {
	kind   cluster.Kind
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

func startAPIServer(streams bool) (s *apiServer, stop func()) {
	s = &apiServer{
		streams: streams, conns: make(chan net.Conn), closed: make(chan struct{}),
		objects: map[cluster.Key]*unstructured.Unstructured{}, changes: []change{{}}, changed: make(chan struct{}),
		installed: map[cluster.Kind][]string{}, open: map[net.Conn]bool{},
	}
	server := &http.Server{Handler: s}
	go func() { _ = server.Serve(s) }()
	return s, func() { _ = server.Close() }
}

func (s *apiServer) Addr() net.Addr { return &net.TCPAddr{} }
func (s *apiServer) Close() error   { close(s.closed); return nil }

func (s *apiServer) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *apiServer) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	s.locked(func() { s.open[far] = true })
	select {
	case s.conns <- far:
		return near, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *apiServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *apiServer) setFault(f fault) { s.locked(func() { s.fault = f }) }

// crash drops every connection, and those to come until the fault is cleared.
func (s *apiServer) crash() {
	s.setFault(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	s.locked(func() {
		for conn := range s.open {
			_ = conn.Close()
		}
		clear(s.open)
	})
}

func (s *apiServer) install(kind cluster.Kind, versions ...string) {
	s.locked(func() { s.installed[kind] = versions })
}

func (s *apiServer) compact() { s.locked(func() { s.compacted = len(s.changes) }) }

func (s *apiServer) put(objects ...runtime.Object) {
	for _, object := range objects {
		key, u := toUnstructured(object)
		s.locked(func() {
			what := watch.Added
			if s.objects[key] != nil {
				what = watch.Modified
			}
			s.objects[key] = s.record(key, what, u)
		})
	}
}

func (s *apiServer) remove(object runtime.Object) {
	key, _ := toUnstructured(object)
	s.locked(func() {
		if u := s.objects[key]; u != nil {
			s.record(key, watch.Deleted, u.DeepCopy())
			delete(s.objects, key)
		}
	})
}

func (s *apiServer) record(key cluster.Key, what watch.EventType, u *unstructured.Unstructured) *unstructured.Unstructured {
	s.changes = append(s.changes, change{key.Kind, what, u})
	u.SetResourceVersion(strconv.Itoa(len(s.changes)))
	close(s.changed)
	s.changed = make(chan struct{})
	return u
}

// seen returns the requests so far that match.
func (s *apiServer) seen(match func(*http.Request) bool) (requests []*http.Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return slices.DeleteFunc(requests, func(r *http.Request) bool { return !match(r) })
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	var intercept fault
	s.locked(func() { intercept, s.requests = s.fault, append(s.requests, r) })
	if intercept != nil && intercept(w, r) {
		return
	}
	var (
		groups    metav1.APIGroupList
		resources metav1.APIResourceList
	)
	for _, api := range cluster.APIs() {
		versions := api.Versions
		if api.Custom {
			s.locked(func() { versions = s.installed[api.Kind] })
		}
		for _, version := range versions {
			gv := schema.GroupVersion{Group: api.Group, Version: version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: api.Group, Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: gv.String()}}})
			switch {
			case r.URL.Path == "/apis/"+gv.String():
				resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: string(api.Kind)})
			case strings.HasSuffix(r.URL.Path, "/"+gv.String()+"/"+string(api.Kind)) && r.FormValue("watch") != "":
				s.watch(w, r, api, gv)
				return
			case strings.HasSuffix(r.URL.Path, "/"+gv.String()+"/"+string(api.Kind)):
				s.list(w, r, api, gv)
				return
			}
		}
	}
	switch {
	case r.URL.Path == "/apis":
		send(w, groups)
	case len(resources.APIResources) > 0:
		send(w, resources)
	default:
		refuse(w, apierrors.NewNotFound(schema.GroupResource{}, ""))
	}
}

// at returns the objects of a kind as they were at a resource version, in order.
func (s *apiServer) at(kind cluster.Kind, version int) []any {
	byName := map[string]any{}
	s.locked(func() {
		for _, c := range s.changes[:version] {
			if u, _ := c.Object.(*unstructured.Unstructured); c.kind == kind {
				name := path.Join(u.GetNamespace(), u.GetName())
				if byName[name] = u; c.Type == watch.Deleted {
					delete(byName, name)
				}
			}
		}
	})
	var items []any
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		items = append(items, byName[name])
	}
	return items
}

func (s *apiServer) version() (version int) {
	s.locked(func() { version = len(s.changes) })
	return version
}

func (s *apiServer) list(w http.ResponseWriter, r *http.Request, api cluster.API, gv schema.GroupVersion) {
	version, from := s.version(), 0
	if before, after, ok := strings.Cut(r.FormValue("continue"), "-"); ok {
		version, from = number(before), number(after)
	}
	items, position := s.at(api.Kind, version)[from:], metav1.ListMeta{ResourceVersion: strconv.Itoa(version)}
	if limit := number(r.FormValue("limit")); limit > 0 && len(items) > limit {
		items, position.Continue = items[:limit], position.ResourceVersion+"-"+strconv.Itoa(from+limit)
	}
	send(w, map[string]any{"apiVersion": gv.String(), "kind": api.Singular + "List", "metadata": position, "items": items})
}

func (s *apiServer) watch(w http.ResponseWriter, r *http.Request, api cluster.API, gv schema.GroupVersion) {
	version := number(r.FormValue("resourceVersion"))
	if r.FormValue("sendInitialEvents") != "" {
		if !s.streams {
			refuse(w, apierrors.NewInvalid(schema.GroupKind{}, "", nil))
			return
		}
		version = s.version()
		for _, item := range s.at(api.Kind, version) {
			send(w, change{Type: watch.Added, Object: item})
		}
		send(w, change{Type: watch.Bookmark, Object: metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: gv.String(), Kind: api.Singular},
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(version), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}},
		}})
	}
	var expired bool
	if s.locked(func() { expired = version < s.compacted }); expired {
		send(w, change{Type: watch.Error, Object: statusOf(apierrors.NewResourceExpired("too old resource version"))})
		return
	}
	timeout := time.After(time.Duration(number(r.FormValue("timeoutSeconds"))) * time.Second)
	for {
		var (
			fresh   []change
			changed chan struct{}
		)
		s.locked(func() { fresh, changed, version = s.changes[version:], s.changed, len(s.changes) })
		for _, c := range fresh {
			if c.kind == api.Kind {
				send(w, c)
			}
		}
		w.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-timeout:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func send(w http.ResponseWriter, body any) { _ = json.NewEncoder(w).Encode(body) }

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	w.WriteHeader(int(err.ErrStatus.Code))
	send(w, statusOf(err))
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
