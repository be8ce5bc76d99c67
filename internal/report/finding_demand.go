package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/capacity"
	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/daemons"
	"github.com/kube-headroom/kube-headroom/internal/drain"
	"github.com/kube-headroom/kube-headroom/internal/render/text"
)

func (f *finder) unschedulablePods() []Finding {
	finding := Finding{Severity: Warning, Alerts: []string{"HeadroomPodsUnschedulable"}, key: "unschedulable"}
	blame, fixes := f.blameIdlePools()
	demands := slices.DeleteFunc(slices.Clone(f.Unschedulable), func(d capacity.Demand) bool {
		return f.age(d.Oldest.Unschedulable.Time()) < f.limits.PodsUnschedulableFor
	})
	// A short wait is how every scale-up begins, but not where a pool has a fault that will prolong it.
	if len(demands) == 0 && len(fixes) > 0 {
		demands, finding.Severity = f.Unschedulable, Pending
	}
	if len(demands) == 0 {
		return nil
	}
	var (
		namespaces []string
		pods       int
	)
	for _, demand := range demands {
		pods, namespaces = pods+demand.Pods, append(namespaces, demand.Namespace)
		finding.Objects = append(finding.Objects, Object{Kind: "Namespace", Name: demand.Namespace})
	}
	oldest := slices.MinFunc(demands, func(a, b capacity.Demand) int { return cmp.Compare(a.Oldest.Unschedulable, b.Oldest.Unschedulable) }).Oldest
	finding.Since = oldest.Unschedulable.Time()
	finding.Title = fmt.Sprintf("%s in %s %s no node", text.Count(pods, "pod"), text.List(namespaces, 3), text.Plural(pods, "has", "have"))
	if age := f.age(finding.Since); age > 0 {
		finding.Title += fmt.Sprintf(" (waiting %s)", lasting(pods, age))
	}
	finding.Cause = fmt.Sprintf("No node suits pod %s/%s, which requests %s, and none has come.%s", oldest.Namespace, oldest.Name, amountsOf(oldest.Requests), blame)
	finding.Fixes = append(finding.Fixes, fixes...)
	finding.Fixes = append(finding.Fixes, drain.Fix{
		Summary: "Read why the scheduler and the autoscaler turned the pod down, in its events.",
		Command: kubectl("-n %s describe pod %s", oldest.Namespace, oldest.Name),
	})
	return []Finding{finding}
}

// blameIdlePools tells of the pools that show no machines, and have no instance type known to fit their daemons.
// It has a fix for each whose fault it can name.
func (f *finder) blameIdlePools() (blame string, fixes []drain.Fix) {
	if !f.Knows(cluster.DaemonSets) {
		return "", nil
	}
	running := map[string]bool{}
	for _, host := range f.Snapshot.Hosts {
		running[host.KarpenterPool] = true
	}
	idle := slices.DeleteFunc(slices.Clone(f.Daemons.Pools), func(p daemons.Pool) bool { return p.Fit > 0 || running[p.Name] })
	for _, pool := range idle[:min(len(idle), 3)] {
		if len(pool.Misfits) > 0 {
			blame += fmt.Sprintf(" Pool %s launches nothing, because its DaemonSets fit on none of its instance types.", pool.Name)
			fixes = append(fixes, enlarge(pool.Misfits[0].Resource))
			continue
		}
		blame += fmt.Sprintf(" No instance type of pool %s is known to fit its DaemonSets, which request %s.", pool.Name, amountsOf(pool.Predicted))
		if set, ok := f.diskUser(pool); ok {
			blame += fmt.Sprintf(" The likely cause is the ephemeral-storage request of %s, since the disk's size cannot be seen.", set)
			fixes = append(fixes, editDaemonSet("State the disk's size in the pool's node class, or remove that request.", set))
		}
	}
	return blame, slices.Compact(fixes)
}

// diskUser finds the largest request for ephemeral storage that may be part of a pool's prediction, if its disk is of unknown size.
func (f *finder) diskUser(pool daemons.Pool) (Object, bool) {
	spec := f.Snapshot.Pool(pool.Name)
	if spec == nil {
		return Object{}, false
	}
	class := spec.InlineClass
	for _, c := range f.Snapshot.Classes {
		if c.Name == spec.ClassName {
			class = c
		}
	}
	var largest *cluster.DaemonSet
	for _, set := range f.Snapshot.DaemonSets {
		if request := set.Requests.Storage; request > 0 && request <= pool.Predicted.Storage && (largest == nil || request > largest.Requests.Storage) {
			largest = set
		}
	}
	if largest == nil || class == nil || !class.DiskUnknown {
		return Object{}, false
	}
	return Object{"DaemonSet", largest.Namespace, largest.Name}, true
}
