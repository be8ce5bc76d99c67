// Package threshold says how much is too much and how long is too long. The alert rules and
// the report's findings both read it, so that they agree.
package threshold

import "time"

// Values holds every alert's limits. A field's name starts with the alert that it belongs to,
// and one that ends in For is how long the state must have lasted.
type Values struct {
	// A spike is both SpendSpikeRatio times the baseline and SpendSpikeUSDPerHour above it.
	SpendSpikeRatio      float64
	SpendSpikeUSDPerHour float64
	SpendSpikeFor        time.Duration
	// SpendSpikeWarmUp is how long a new cluster may take to reach its size.
	SpendSpikeWarmUp time.Duration
	// SpendSpikeAcceptAfter is how long a new level takes to become the baseline.
	SpendSpikeAcceptAfter time.Duration

	SpendAboveCeilingFor time.Duration

	// StuckSpendHighUSDPerHour is the least that a pool's stuck machines must cost together.
	// A node counts once it has been uninitialized for StuckSpendHighFor.
	StuckSpendHighUSDPerHour float64
	StuckSpendHighFor        time.Duration

	// DrainBlockedFor and DrainStalledFor count from the last pod that left the node.
	DrainBlockedFor time.Duration
	DrainStalledFor time.Duration
	// DrainStalledPendingFor is how long Karpenter may wait for a node's replacement.
	DrainStalledPendingFor time.Duration

	NodeStuckUninitializedFor time.Duration

	// A pool is in a loop after LaunchLoopFailures failed launches within LaunchLoopWindow.
	LaunchLoopFailures int
	LaunchLoopWindow   time.Duration

	NodePoolCannotFitDaemonSetsFor time.Duration
	DaemonSetDoesNotFitFor         time.Duration
	PodsUnschedulableFor           time.Duration

	// NodeOutOfMemoryEvents is the least number of recent SystemOOM events.
	NodeOutOfMemoryEvents int

	// A node that reserves less than NodeMemoryUnprotectedReservedBytes is unprotected.
	NodeMemoryUnprotectedReservedBytes int64
	NodeMemoryUnprotectedFor           time.Duration

	PDBMisconfiguredFor       time.Duration
	PDBNeverAllowsEvictionFor time.Duration
	NodePinnedFor             time.Duration

	// DaemonSetOverheadHighRatio is the share of a pool's spend, from 0 to 1.
	DaemonSetOverheadHighRatio float64
	DaemonSetOverheadHighFor   time.Duration

	NodesUnpricedFor time.Duration

	ExporterDownFor time.Duration
	// ExporterDownForgetAfter is how long a cluster whose series vanished is still missed.
	ExporterDownForgetAfter time.Duration

	// Data older than DataStaleAge is not trusted. At DataStaleFor, that is worth an alert.
	DataStaleAge time.Duration
	DataStaleFor time.Duration
}

// Defaults returns the limits that apply unless the user sets others.
func Defaults() Values {
	const day = 24 * time.Hour
	return Values{
		SpendSpikeRatio:                    1.5,
		SpendSpikeUSDPerHour:               2,
		SpendSpikeFor:                      15 * time.Minute,
		SpendSpikeWarmUp:                   time.Hour,
		SpendSpikeAcceptAfter:              12 * time.Hour,
		SpendAboveCeilingFor:               15 * time.Minute,
		StuckSpendHighUSDPerHour:           1,
		StuckSpendHighFor:                  15 * time.Minute,
		DrainBlockedFor:                    10 * time.Minute,
		DrainStalledFor:                    30 * time.Minute,
		DrainStalledPendingFor:             time.Hour,
		NodeStuckUninitializedFor:          15 * time.Minute,
		LaunchLoopFailures:                 3,
		LaunchLoopWindow:                   time.Hour,
		NodePoolCannotFitDaemonSetsFor:     5 * time.Minute,
		DaemonSetDoesNotFitFor:             15 * time.Minute,
		PodsUnschedulableFor:               15 * time.Minute,
		NodeOutOfMemoryEvents:              1,
		NodeMemoryUnprotectedReservedBytes: 256 << 20,
		NodeMemoryUnprotectedFor:           time.Hour,
		PDBMisconfiguredFor:                30 * time.Minute,
		PDBNeverAllowsEvictionFor:          time.Hour,
		NodePinnedFor:                      day,
		DaemonSetOverheadHighRatio:         0.3,
		DaemonSetOverheadHighFor:           time.Hour,
		NodesUnpricedFor:                   time.Hour,
		ExporterDownFor:                    5 * time.Minute,
		ExporterDownForgetAfter:            day,
		DataStaleAge:                       2 * time.Minute,
		DataStaleFor:                       5 * time.Minute,
	}
}
