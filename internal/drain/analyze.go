package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Analyze judges every budget, and every pod on every node.
func Analyze(s *cluster.Snapshot, now time.Time) Result {
	r := Result{
		Budgets:  make([]Budget, len(s.Budgets)),
		Nodes:    make([]Node, len(s.Hosts)),
		Known:    s.Usable(cluster.Pods, cluster.Budgets),
		snapshot: s,
		now:      now,
	}
	for i, b := range s.Budgets {
		r.Budgets[i].Budget = b
	}
	for i, host := range s.Hosts {
		r.Nodes[i] = signalled(host)
	}
	if !r.Known {
		return r
	}

	r.index = newIndex(r.Budgets)
	c := takeCensus(s, r.index)
	for i := range r.Budgets {
		r.Budgets[i].State = r.Budgets[i].classify()
	}
	members := c.members
	for i, host := range s.Hosts {
		in := newInspection(host, &r.Nodes[i], now)
		for j, pod := range host.Pods {
			in.pod(pod, c.groups[members[j]].budgets)
		}
		members = members[len(host.Pods):]
		in.finish()
		r.noteHeld(i)
	}
	c.noteOwners()
	return r
}

func (r *Result) noteHeld(node int) {
	for i := range r.Nodes[node].Blockers {
		for _, b := range r.Nodes[node].Blockers[i].Budgets {
			if len(b.Held) == 0 || b.Held[len(b.Held)-1] != node {
				b.Held = append(b.Held, node)
			}
		}
	}
}

// census matches selectors once for each set of replicas, and counts each budget's pods.
type census struct {
	// groups starts with that of all pods which no budget selects.
	groups []group
	// members holds each pod's group, in the order of the snapshot's LivePods.
	members []int32
}

type group struct {
	owner   *cluster.Owner
	budgets []*Budget
}

func takeCensus(s *cluster.Snapshot, x index) census {
	pods := len(s.Unbound) + len(s.Stray)
	for _, host := range s.Hosts {
		pods += len(host.Pods)
	}
	c := census{groups: make([]group, 1), members: make([]int32, 0, pods)}
	known := make(map[*cluster.Traits]int32, len(s.Budgets))
	for pod := range s.LivePods() {
		member, ok := known[pod.Traits]
		if !ok {
			if budgets := x.selecting(pod.Traits); len(budgets) > 0 {
				member = int32(len(c.groups))
				c.groups = append(c.groups, group{&pod.Owner, budgets})
			}
			known[pod.Traits] = member
		}
		c.members = append(c.members, member)
		budgets := c.groups[member].budgets
		for _, b := range budgets {
			b.count(pod, len(budgets) > 1)
		}
	}
	return c
}

func (b *Budget) count(pod *cluster.Pod, shared bool) {
	b.Selected++
	if shared {
		b.Overlapping++
	}
	switch {
	case pod.Terminating():
		b.Terminating++
	case !pod.Bound:
		b.Unscheduled++
	case !pod.Ready:
		b.Unready++
	}
}

// noteOwners names the owners for the budgets that someone may have to fix.
func (c census) noteOwners() {
	var noted []*Budget
	for _, g := range c.groups {
		for _, b := range g.budgets {
			switch {
			case b.State == Open && b.Overlapping == 0:
			case len(b.Owners) == 0:
				noted = append(noted, b)
				fallthrough
			case b.Owners[len(b.Owners)-1] != *g.owner:
				b.Owners = append(b.Owners, *g.owner)
			}
		}
	}
	for _, b := range noted {
		slices.SortFunc(b.Owners, func(a, b cluster.Owner) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
		})
		b.Owners = slices.Compact(b.Owners)
	}
}
