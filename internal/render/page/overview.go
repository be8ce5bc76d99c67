package page

import (
	"github.com/kube-headroom/kube-headroom/internal/render/view"
)

// excerpt is the start of a list, and how much of it is left out.
type excerpt[T any] struct {
	Items []T
	More  int
}

func first[T any](items []T, n int, all bool) excerpt[T] {
	if all || len(items) <= n {
		return excerpt[T]{Items: items}
	}
	return excerpt[T]{items[:n], len(items) - n}
}

// overview cuts each list short unless asked for all, which keeps the page of a large cluster small.
type overview struct {
	frame
	Report        *view.Report
	Findings      excerpt[view.Finding]
	Obstacles     excerpt[view.Obstacle]
	Pools         excerpt[view.Pool]
	InstanceTypes excerpt[view.InstanceType]
	Namespaces    excerpt[view.Charge]
	DaemonSets    excerpt[view.Charge]
}

func newOverview(f frame, r *view.Report, all bool) overview {
	return overview{
		frame: f, Report: r,
		Findings: first(r.Findings, 20, all), Obstacles: first(r.Obstacles, 10, all), Pools: first(r.Pools, 20, all),
		InstanceTypes: first(r.InstanceTypes, 10, all), Namespaces: first(r.Namespaces, 10, all), DaemonSets: first(r.DaemonSets, 6, all),
	}
}
