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
	c := takeCensus(s, r.index, r.Budgets)
	members := c.members
	for i, host := range s.Hosts {
		in := newInspection(host, &r.Nodes[i], now)
		for j, pod := range host.Pods {
			if g := &c.groups[members[j].group]; members[j].healthy && g.free && !in.chosen {
				in.Evictable++ // as nearly all are, which spares fetching them from memory again
			} else {
				in.pod(pod, g.budgets)
			}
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
