package drain

import (
	"sync"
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
			in.pod(pod, c.groups[members[j]])
		}
		members = members[len(host.Pods):]
		in.finish()
		r.noteHeld(i)
	}
	x := r.index
	r.makeups = sync.OnceValue(func() map[*Budget]makeup { return makeupsOf(s, x) })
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
	// groups holds the budgets of each set of replicas. The first stands for all that have none.
	groups [][]*Budget
	// members holds each pod's group, in the order of the snapshot's LivePods.
	members []int32
}

func takeCensus(s *cluster.Snapshot, x index) census {
	pods := len(s.Unbound) + len(s.Stray)
	for _, host := range s.Hosts {
		pods += len(host.Pods)
	}
	c := census{groups: make([][]*Budget, 1), members: make([]int32, 0, pods)}
	known := make(map[*cluster.Traits]int32, len(s.Budgets))
	for pod := range s.LivePods() {
		member, ok := known[pod.Traits]
		if !ok {
			if budgets := x.selecting(pod.Traits); len(budgets) > 0 {
				member = int32(len(c.groups))
				c.groups = append(c.groups, budgets)
			}
			known[pod.Traits] = member
		}
		c.members = append(c.members, member)
		budgets := c.groups[member]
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
