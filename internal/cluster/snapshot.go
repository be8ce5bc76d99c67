package cluster

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Snapshot is the cluster at one moment, with the joins that all analyses need.
// It is immutable. Slices are sorted by namespace and name, except those of pods, which have no order.
type Snapshot struct {
	Hosts []*Host
	// Unbound holds the pods that wait for a node.
	Unbound []*Pod
	// Stray holds the pods that are bound to a node which is not in Hosts.
	Stray []*Pod

	Budgets    []*Budget
	DaemonSets []*DaemonSet
	// Unregistered holds the claims that have no Node, launched or not.
	Unregistered []*Claim
	// Pools holds one pool of each name, of the newest generation.
	Pools   []*Pool
	Classes []*NodeClass

	// Feeds has an entry for each built-in kind, and for each of Karpenter's that is installed.
	Feeds []Feed
	Flaws []Flaw
	// Departures holds the nodes and claims that were deleted since the source's previous snapshot.
	Departures []Departure
}

// Host is a node with all that belongs to it.
type Host struct {
	*Node
	// Pods holds the bound pods that have not finished, which are those that the scheduler counts.
	Pods []*Pod
	// Lingering holds finished pods whose deletion is not complete, mostly for a finalizer.
	Lingering []*Pod
	Claim     *Claim // nil if there is none
	Events    []*Event
}

// NewSnapshot joins records. It passes over those whose feed is not usable.
func NewSnapshot(records iter.Seq[Record], feeds []Feed, departures []Departure) *Snapshot {
	s := &Snapshot{Feeds: feeds, Departures: departures}
	var (
		pods   []*Pod
		events []*Event
		claims []*Claim
	)
	podsUsable := s.Usable(Pods)
	for record := range records {
		// Pods outnumber the rest thirty to one, so they skip the search for their feed.
		if pod, ok := record.(*Pod); ok {
			if podsUsable {
				pods = append(pods, pod)
			}
			continue
		}
		if !s.Usable(record.Key().Kind) {
			continue
		}
		switch r := record.(type) {
		case *Node:
			s.Hosts = append(s.Hosts, &Host{Node: r})
		case *Budget:
			s.Budgets = append(s.Budgets, r)
		case *DaemonSet:
			s.DaemonSets = append(s.DaemonSets, r)
		case *Event:
			events = append(events, r)
		case *Claim:
			claims = append(claims, r)
			s.noteFlaws(r, r.Flaws)
		case *Pool:
			s.Pools = append(s.Pools, r)
			s.noteFlaws(r, r.Flaws)
		case *NodeClass:
			s.Classes = append(s.Classes, r)
			s.noteFlaws(r, r.Flaws)
		}
	}
	sortByKey(s.Hosts)
	sortByKey(s.Budgets)
	sortByKey(s.DaemonSets)
	sortByKey(s.Pools)
	sortByKey(s.Classes)
	sortByKey(events)
	sortByKey(claims)
	slices.SortFunc(s.Flaws, func(a, b Flaw) int { return a.compare(b.Key) })
	// "nodepools" sorts before "provisioners", so the newer generation stays.
	s.Pools = slices.CompactFunc(s.Pools, func(a, b *Pool) bool { return a.Name == b.Name })

	byName := make(map[string]*Host, len(s.Hosts))
	for _, host := range s.Hosts {
		byName[host.Name] = host
	}
	s.placePods(pods, byName)
	s.placeClaims(claims, byName)
	for _, event := range events {
		// An event from before the node's creation is about an earlier node of that name.
		if host := byName[event.Node]; host != nil && !event.Last.Before(host.Created) {
			host.Events = append(host.Events, event)
		}
	}
	return s
}

func (s *Snapshot) noteFlaws(record Record, flaws []string) {
	if len(flaws) > 0 {
		s.Flaws = append(s.Flaws, Flaw{record.Key(), strings.Join(flaws, "; ")})
	}
}

func (k Key) compare(other Key) int {
	if k.Namespace != other.Namespace {
		return strings.Compare(k.Namespace, other.Namespace)
	}
	if k.Name != other.Name {
		return strings.Compare(k.Name, other.Name)
	}
	return cmp.Compare(k.Kind, other.Kind)
}

func sortByKey[R Record](records []R) {
	slices.SortFunc(records, func(a, b R) int { return a.Key().compare(b.Key()) })
}

func (s *Snapshot) placePods(pods []*Pod, hosts map[string]*Host) {
	for _, pod := range pods {
		switch host := hosts[pod.Node]; {
		case pod.Phase == Finished:
			if host != nil && pod.Bound && pod.Terminating() {
				host.Lingering = append(host.Lingering, pod)
			}
		case !pod.Bound:
			s.Unbound = append(s.Unbound, pod)
		case host == nil:
			s.Stray = append(s.Stray, pod)
		default:
			host.Pods = append(host.Pods, pod)
		}
	}
}

// placeClaims gives each machine one claim. While Karpenter migrates, a Machine and a NodeClaim may describe the same one.
func (s *Snapshot) placeClaims(claims []*Claim, hosts map[string]*Host) {
	if len(claims) == 0 {
		return
	}
	byProviderID := make(map[string]*Host, len(s.Hosts))
	for _, host := range s.Hosts {
		if host.ProviderID != "" {
			byProviderID[host.ProviderID] = host
		}
	}
	preferred := make(map[string]*Claim, len(claims))
	for _, claim := range claims {
		if other := preferred[claim.ProviderID]; other == nil || other.Kind == Machines && claim.Kind == NodeClaims {
			preferred[claim.ProviderID] = claim
		}
	}
	for _, claim := range claims {
		if claim.ProviderID != "" && preferred[claim.ProviderID] != claim {
			continue
		}
		host := byProviderID[claim.ProviderID]
		// A name may have been reused, so it decides only where a providerID is missing.
		if named := hosts[claim.NodeName]; host == nil && named != nil && (named.ProviderID == "" || claim.ProviderID == "") {
			host = named
		}
		if host == nil {
			s.Unregistered = append(s.Unregistered, claim)
		} else {
			host.Node, host.Claim = host.completedBy(claim), claim
		}
	}
}

// Feed returns the feed of a kind, and false for a CRD that is not installed.
func (s *Snapshot) Feed(kind Kind) (Feed, bool) {
	for i := range s.Feeds {
		if s.Feeds[i].Kind == kind {
			return s.Feeds[i], true
		}
	}
	return Feed{Kind: kind}, false
}

// Usable reports whether results may rest on all these kinds. A CRD that is not installed is usable, and empty.
func (s *Snapshot) Usable(kinds ...Kind) bool {
	for _, kind := range kinds {
		if feed, installed := s.Feed(kind); installed && !feed.Usable {
			return false
		}
	}
	return true
}

// LivePods yields every pod that has not finished, bound or not.
func (s *Snapshot) LivePods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		each := func(pods []*Pod) bool {
			return !slices.ContainsFunc(pods, func(pod *Pod) bool { return !yield(pod) })
		}
		for _, host := range s.Hosts {
			if !each(host.Pods) {
				return
			}
		}
		_ = each(s.Unbound) && each(s.Stray)
	}
}

// HostIndex finds a node in Hosts, and so in the results of analyses, which keep that order.
func (s *Snapshot) HostIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Hosts, name, func(h *Host, name string) int { return strings.Compare(h.Name, name) })
}

// Pool returns the Karpenter pool of that name, or nil.
func (s *Snapshot) Pool(name string) *Pool {
	if i, ok := slices.BinarySearchFunc(s.Pools, name, func(p *Pool, name string) int { return strings.Compare(p.Name, name) }); ok {
		return s.Pools[i]
	}
	return nil
}
