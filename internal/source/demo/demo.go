// Package demo is a made-up cluster in which five things have gone wrong beside much that is healthy.
package demo

import (
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	// A launch that does not register is replaced after launchTimeout.
	launchTimeout = 15 * time.Minute
	// firstLaunchAge is how long the failing launch has waited when the demo starts.
	firstLaunchAge = 9 * time.Minute
)

// Source serves the demo cluster. It is safe for concurrent use.
type Source struct {
	converter *cluster.Converter
	clock     clock.PassiveClock
	start     time.Time
	// lasting holds the records that never change, and so grow older.
	lasting []cluster.Record
	// troubled is the node that keeps running out of memory.
	troubled string

	mu sync.Mutex
	// launch numbers the failing launch of the previous snapshot.
	launch int
}

// New builds the cluster as of the clock's time.
func New(converter *cluster.Converter, clock clock.PassiveClock) (*Source, error) {
	s := &Source{converter: converter, clock: clock, start: clock.Now().Truncate(time.Second)}
	b := newBuilder(s.start)
	b.healthyPools()
	b.nodeThatNeverStarts()
	b.poolThatCannotLaunch()
	s.troubled = b.nodesWithoutMemoryReserve()
	b.cordonedNodeWithoutResources()
	b.upgradeThatCannotDrain()
	b.lesserTroubles()
	b.runDaemons()
	s.lasting = s.convert(b.objects...)
	if len(s.lasting) != len(b.objects) {
		return nil, errors.New("the demo cluster holds an object that cannot be converted")
	}
	return s, nil
}

// Snapshot returns the cluster now. Its events recur, and its failing launch is retried, however long it runs.
func (s *Source) Snapshot() *cluster.Snapshot {
	now := s.clock.Now()
	launch := int((cluster.Age(s.start, now) + firstLaunchAge) / launchTimeout)

	s.mu.Lock()
	var departures []cluster.Departure
	// After a long pause, a day's launches are enough to tell.
	for n := max(s.launch, launch-int(24*time.Hour/launchTimeout)); n < launch; n++ {
		departures = append(departures, cluster.Departure{Record: s.failingLaunch(n), At: s.launchTime(n + 1)})
	}
	s.launch = max(s.launch, launch)
	s.mu.Unlock()

	var feeds []cluster.Feed
	for _, kind := range []cluster.Kind{
		cluster.Nodes, cluster.Pods, cluster.Budgets, cluster.DaemonSets, cluster.Events,
		cluster.NodeClaims, cluster.NodePools, cluster.EC2NodeClasses,
	} {
		feeds = append(feeds, cluster.Feed{Kind: kind, Usable: true, Up: true})
	}
	records := slices.Concat(s.lasting, s.convert(memoryEvents(s.troubled, now)...), []cluster.Record{s.failingLaunch(launch)})
	return cluster.NewSnapshot(slices.Values(records), feeds, departures)
}

func (s *Source) launchTime(n int) time.Time {
	return s.start.Add(time.Duration(n)*launchTimeout - firstLaunchAge)
}

func (s *Source) failingLaunch(n int) cluster.Record {
	return s.convert(launchThatNeverRegisters(n, s.launchTime(n)))[0]
}

func (s *Source) convert(objects ...runtime.Object) []cluster.Record {
	var records []cluster.Record
	for _, object := range objects {
		if record, ok := s.converter.Convert(object); ok {
			records = append(records, record)
		}
	}
	return records
}
