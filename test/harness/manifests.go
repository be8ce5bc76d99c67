package harness

import (
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// clusterFileTime is the present of the files in test/clusters.
const clusterFileTime = "2026-01-10T12:00:00Z"

// Apply creates or updates the objects in YAML or JSON text, with their statuses and namespaces.
// An object of a namespaced kind must name its namespace.
func (c *Cluster) Apply(t T, manifests string) {
	t.Helper()
	options := metav1.ApplyOptions{FieldManager: "harness", Force: true}
	for _, object := range decode(t, manifests) {
		client, name := c.clientFor(t, object), object.GetName()
		_, err := client.Apply(t.Context(), name, object, options)
		if _, ok := object.Object["status"]; ok && err == nil {
			_, err = client.ApplyStatus(t.Context(), name, object, options)
		}
		program.Check(t, err, "applying "+object.GetKind()+" "+name)
	}
}

// Delete deletes the objects that the YAML or JSON text names.
func (c *Cluster) Delete(t T, manifests string) {
	t.Helper()
	for _, object := range decode(t, manifests) {
		err := c.clientFor(t, object).Delete(t.Context(), object.GetName(), metav1.DeleteOptions{})
		program.Check(t, err, "deleting "+object.GetKind()+" "+object.GetName())
	}
}

// LoadFile restores a cluster.yaml from test/clusters, with every time in it moved so that
// its objects are as old now as its expect.txt takes them to be.
func (c *Cluster) LoadFile(t T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	program.Check(t, err, "reading a cluster file")
	then, err := time.Parse(time.RFC3339, clusterFileTime)
	program.Check(t, err, "reading the time of cluster files")
	shift := time.Since(then)
	seconds := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	c.Restore(t, seconds.ReplaceAllStringFunc(string(text), func(s string) string {
		const layout = "2006-01-02T15:04:05"
		moment, err := time.Parse(layout, s)
		program.Check(t, err, "reading "+file)
		return moment.Add(shift).Format(layout)
	}))
}

// Restore writes objects straight into etcd, which keeps what the API server would overwrite: UIDs,
// creation and deletion times, statuses. Nothing validates them. Their Karpenter CRDs are installed first.
func (c *Cluster) Restore(t T, manifests string) {
	t.Helper()
	objects := decode(t, manifests)
	installed := map[string]bool{}
	for _, object := range objects {
		if kind := object.GroupVersionKind(); kind.Group == karpenterGroup && !installed[kind.Version] {
			c.InstallKarpenter(t, kind.Version)
			installed[kind.Version] = true
		}
	}
	for _, object := range objects {
		if namespace := object.GetNamespace(); namespace != "" {
			c.CreateNamespace(t, namespace)
		}
		object.SetResourceVersion("")
		value, err := object.MarshalJSON()
		program.Check(t, err, "encoding "+object.GetName())
		key := StorageKey(resourceOf(object).GroupResource(), object.GetNamespace(), object.GetName())
		program.Check(t, c.Store(t.Context(), Entry{key, value}), "storing "+key)
	}
}

// StorageKey returns where in etcd the API server keeps an object.
func StorageKey(resource schema.GroupResource, namespace, name string) string {
	prefix := resource.Resource
	switch {
	case resource.Resource == "nodes":
		prefix = "minions"
	case strings.HasPrefix(resource.Group, "karpenter."):
		prefix = path.Join(resource.Group, resource.Resource)
	}
	return path.Join("/registry", prefix, namespace, name)
}

func (c *Cluster) clientFor(t T, object *unstructured.Unstructured) dynamic.ResourceInterface {
	t.Helper()
	if namespace := object.GetNamespace(); namespace != "" {
		c.CreateNamespace(t, namespace)
	}
	return c.Dynamic.Resource(resourceOf(object)).Namespace(object.GetNamespace())
}

func resourceOf(object *unstructured.Unstructured) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return plural
}

// decode reads documents and lists.
func decode(t T, manifests string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects
		}
		program.Check(t, err, "reading manifests")
		if len(raw.Raw) == 0 {
			continue
		}
		document, err := runtime.Decode(unstructured.UnstructuredJSONScheme, raw.Raw)
		program.Check(t, err, "reading manifests")
		switch document := document.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, document)
		case *unstructured.UnstructuredList:
			for i := range document.Items {
				objects = append(objects, &document.Items[i])
			}
		}
	}
}
