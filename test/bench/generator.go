package main

import (
	"fmt"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// A cluster is made of blocks: ten nodes, and the workloads that have one replica on each of them.
// Every object follows from its number alone, so it can be made again in order to change or delete it.
const (
	blockNodes       = 10
	podsPerNode      = 30
	commonDaemonSets = 5
)

// shape is what sets clusters of one size apart.
type shape struct {
	namespaces, pools, daemonSets int
	// karpenter adds NodePools, and a NodeClaim for each node.
	karpenter bool
	// draining makes one node in ten drain.
	draining bool
}

func shapes() map[string]shape {
	return map[string]shape{
		"ordinary":      {namespaces: 200, pools: 8, daemonSets: commonDaemonSets},
		"one-namespace": {namespaces: 1, pools: 8, daemonSets: commonDaemonSets},
		"draining":      {namespaces: 200, pools: 8, daemonSets: commonDaemonSets, draining: true},
		"many-pools":    {namespaces: 200, pools: 100, daemonSets: 200, karpenter: true},
	}
}

// object is a Kubernetes object that knows its kind.
type object interface {
	runtime.Object
	metav1.Object
}

// generator makes the objects of one cluster.
type generator struct {
	shape
	shapeName string
	nodes     int
	now       time.Time
	// managedFields is that of a pod without a sidecar, and of a pod with one.
	managedFields map[bool][]metav1.ManagedFieldsEntry
}

func newGenerator(shapeName string, nodes int, now time.Time) (*generator, error) {
	g := &generator{
		shape: shapes()[shapeName], shapeName: shapeName, nodes: nodes, now: now,
		managedFields: map[bool][]metav1.ManagedFieldsEntry{},
	}
	for _, sidecar := range []bool{false, true} {
		fields, err := managedFields(g.pod(workload{kind: "ReplicaSet", sidecar: sidecar}, 0))
		if err != nil {
			return nil, err
		}
		g.managedFields[sidecar] = fields
	}
	return g, nil
}

func (g *generator) String() string { return fmt.Sprintf("%s nodes, %s", count(g.nodes), g.shapeName) }

// objects yields the whole cluster.
func (g *generator) objects() iter.Seq[object] {
	return func(yield func(object) bool) {
		for _, o := range g.shared() {
			if !yield(o) {
				return
			}
		}
		for b := range g.blocks() {
			for _, o := range g.block(b) {
				if !yield(o) {
					return
				}
			}
		}
	}
}

func (g *generator) blocks() int { return g.nodes / blockNodes }

// shared returns the objects that belong to no block.
func (g *generator) shared() []object {
	var objects []object
	for d := range g.daemonSets {
		objects = append(objects, g.daemonSet(g.daemon(d)))
	}
	if g.karpenter {
		objects = append(objects, g.nodeClass())
		for p := range g.pools {
			objects = append(objects, g.nodePool(p))
		}
	}
	return objects
}

func (g *generator) block(b int) []object {
	var objects []object
	for n := b * blockNodes; n < (b+1)*blockNodes; n++ {
		node := g.node(n)
		objects = append(objects, node)
		if g.karpenter {
			objects = append(objects, g.nodeClaim(node))
		}
		for _, w := range g.workloadsOn(n) {
			objects = append(objects, g.pod(w, n))
		}
	}
	for _, w := range g.replicaSets(b) {
		if w.budgeted {
			objects = append(objects, g.budget(w))
		}
	}
	return objects
}

// workload is a ReplicaSet or a DaemonSet.
type workload struct {
	kind, namespace, name string
	number                int
	milliCPU, mebibytes   int64
	sidecar, budgeted     bool
	// pool is the only one that a DaemonSet runs in, if it is not empty.
	pool string
}

func (g *generator) workloadsOn(node int) []workload {
	workloads := g.replicaSets(node / blockNodes)
	for d := range commonDaemonSets {
		workloads = append(workloads, g.daemon(d))
	}
	for d := commonDaemonSets + node%g.pools; d < g.daemonSets; d += g.pools {
		workloads = append(workloads, g.daemon(d))
	}
	return workloads
}

func (g *generator) replicaSets(block int) []workload {
	workloads := make([]workload, podsPerNode-commonDaemonSets)
	for i := range workloads {
		n := block*len(workloads) + i
		workloads[i] = workload{
			kind: "ReplicaSet", namespace: fmt.Sprintf("team-%03d", n%g.namespaces), name: fmt.Sprintf("service-%05d", n),
			number: n, milliCPU: int64(100 + 50*(n%8)), mebibytes: int64(256 * (1 + n%6)),
			sidecar: n%2 == 1, budgeted: n%3 == 0,
		}
	}
	return workloads
}

func (g *generator) daemon(n int) workload {
	w := workload{
		kind: "DaemonSet", namespace: "kube-system", name: fmt.Sprintf("agent-%03d", n),
		number: n, milliCPU: int64(50 + 25*(n%5)), mebibytes: int64(64 * (1 + n%3)),
	}
	if g.namespaces == 1 {
		w.namespace = "team-000"
	}
	if n >= commonDaemonSets {
		w.pool = g.poolName(n - commonDaemonSets)
	}
	return w
}

func (g *generator) poolName(n int) string { return fmt.Sprintf("pool-%02d", n%g.pools) }

// totals is what an exporter must report of the cluster.
type totals struct {
	nodes, pods, budgets int
	milliCPU, mebibytes  int64
}

// totals adds up as many blocks as the cluster has, from the first given.
func (g *generator) totals(first int) totals {
	sum := totals{nodes: g.nodes}
	for n := first * blockNodes; n < first*blockNodes+g.nodes; n++ {
		for _, w := range g.workloadsOn(n) {
			if w.budgeted && n%blockNodes == 0 {
				sum.budgets++
			}
			sum.pods++
			sum.milliCPU += w.milliCPU
			sum.mebibytes += w.mebibytes
			if w.sidecar {
				sum.milliCPU += sidecarMilliCPU
				sum.mebibytes += sidecarMebibytes
			}
		}
	}
	return sum
}

// created is when every object came to be.
func (g *generator) created() metav1.Time { return metav1.NewTime(g.now.Add(-72 * time.Hour)) }

func (g *generator) meta(kind, namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uid(kind, name), CreationTimestamp: g.created()}
}

func uid(kind, name string) types.UID {
	d := digest(kind + "/" + name)
	return types.UID(d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:32])
}
