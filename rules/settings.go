package rules

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-headroom/kube-headroom/internal/threshold"
)

// Setting is a threshold or duration that [Options] can set.
type Setting struct {
	Name, Help string
	value
}

// value is a default, and the way to read another as PromQL would have it written.
type value struct {
	text  string
	parse func(string) (string, error)
}

// Default is a number, or a duration in Prometheus' notation.
func (s Setting) Default() string { return s.text }

// Settings lists every threshold and duration.
func Settings() []Setting {
	const unbounded = math.MaxFloat64
	t := threshold.Defaults()
	return []Setting{
		{"confirmFor", "How long an alert whose duration comes from an age or a count is pending.", wait(time.Minute)},
		{"keepFiringFor", "How long an alert outlives its cause, which bridges a restart of the exporter.", wait(5 * time.Minute)},

		{"HeadroomSpendSpike.ratio", "Multiple of the baseline that spend must exceed.", number(t.SpendSpikeRatio, 1, unbounded)},
		{"HeadroomSpendSpike.usdPerHour", "Amount above the baseline that spend must also exceed.", number(t.SpendSpikeUSDPerHour, 0, unbounded)},
		{"HeadroomSpendSpike.for", "Time above both.", window(t.SpendSpikeFor, time.Second)},
		{"HeadroomSpendSpike.warmUp", "History needed for a baseline, and the longest dip that does not lower it.", window(t.SpendSpikeWarmUp, time.Second)},
		{"HeadroomSpendSpike.acceptAfter", "Time after which a new level is the baseline.", window(t.SpendSpikeAcceptAfter, time.Second)},
		{"HeadroomSpendAboveCeiling.for", "Time above the ceiling.", wait(t.SpendAboveCeilingFor)},
		{"HeadroomStuckSpendHigh.usdPerHour", "Least cost of a pool's stuck machines.", number(t.StuckSpendHighUSDPerHour, 0, unbounded)},
		{"HeadroomStuckSpendHigh.for", "Age from which an uninitialized node counts.", wait(t.StuckSpendHighFor)},
		{"HeadroomDrainBlocked.for", "Time since a pod last left.", window(t.DrainBlockedFor, time.Second)},
		{"HeadroomDrainStalled.for", "Time since a pod last left.", window(t.DrainStalledFor, time.Second)},
		{"HeadroomDrainStalled.pendingFor", "Time that Karpenter may wait for a replacement.", wait(t.DrainStalledPendingFor)},
		{"HeadroomNodeStuckUninitialized.for", "Age of the uninitialized node.", wait(t.NodeStuckUninitializedFor)},
		{"HeadroomLaunchLoop.failures", "Failed launches that make a loop.", number(float64(t.LaunchLoopFailures), 1, unbounded)},
		{"HeadroomLaunchLoop.window", "Time over which they are counted.", window(t.LaunchLoopWindow, time.Minute)},
		{"HeadroomNodePoolCannotFitDaemonSets.for", "Time during which no instance type fits.", wait(t.NodePoolCannotFitDaemonSetsFor)},
		{"HeadroomDaemonSetDoesNotFit.for", "Time that one node has lacked room.", window(t.DaemonSetDoesNotFitFor, time.Second)},
		{"HeadroomPodsUnschedulable.for", "Time that the oldest pod has waited.", wait(t.PodsUnschedulableFor)},
		{"HeadroomNodeOutOfMemory.events", "Least number of recent SystemOOM events.", number(float64(t.NodeOutOfMemoryEvents), 1, unbounded)},
		{"HeadroomNodeMemoryUnprotected.reservedBytes", "Least memory that a node should reserve.", size(t.NodeMemoryUnprotectedReservedBytes)},
		{"HeadroomNodeMemoryUnprotected.for", "Time with less, and with pods that have no limit.", wait(t.NodeMemoryUnprotectedFor)},
		{"HeadroomPDBMisconfigured.for", "Time that the budget has overlapped or failed to sync.", wait(t.PDBMisconfiguredFor)},
		{"HeadroomPDBNeverAllowsEviction.for", "Time that the budget has been in this state.", wait(t.PDBNeverAllowsEvictionFor)},
		{"HeadroomNodePinned.for", "Time that Karpenter has wanted to replace the node.", wait(t.NodePinnedFor)},
		{"HeadroomDaemonSetOverheadHigh.ratio", "Share of a pool's spend, from 0 to 1.", number(t.DaemonSetOverheadHighRatio, 0, 1)},
		{"HeadroomDaemonSetOverheadHigh.for", "Time above that share.", wait(t.DaemonSetOverheadHighFor)},
		{"HeadroomNodesUnpriced.for", "Time without a price.", wait(t.NodesUnpricedFor)},
		{"HeadroomExporterDown.for", "Time without a successful scrape.", wait(t.ExporterDownFor)},
		{"HeadroomExporterDown.forgetAfter", "Time after which a vanished cluster is no longer missed.", window(t.ExporterDownForgetAfter, time.Second)},
		{"HeadroomDataStale.distrustAfter", "Age of its data at which the other alerts ignore a replica.", window(t.DataStaleAge, time.Second)},
		{"HeadroomDataStale.for", "Age of the data at which this alert fires.", window(t.DataStaleFor, time.Second)},
	}
}

// fillSettings returns the text for each placeholder of a threshold or duration.
func fillSettings(chosen map[string]string) (map[string]string, error) {
	var names []string
	values := map[string]string{}
	for _, s := range Settings() {
		text := s.text
		if choice, ok := chosen[s.Name]; ok {
			var err error
			if text, err = s.parse(strings.TrimSpace(choice)); err != nil {
				return nil, fmt.Errorf("setting %s=%s: %w", s.Name, choice, err)
			}
		}
		names, values[s.Name] = append(names, s.Name), text
		if d, err := model.ParseDuration(text); err == nil {
			values[s.Name+".seconds"] = decimal(time.Duration(d).Seconds())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if !slices.Contains(names, name) {
			return nil, unknown("setting", name, names)
		}
	}
	return values, nil
}

// wait is a duration that may be zero.
func wait(d time.Duration) value { return window(d, 0) }

// window is a duration that PromQL looks back over, which it cannot do over nothing.
func window(d, least time.Duration) value {
	return value{model.Duration(d).String(), func(text string) (string, error) {
		parsed, err := model.ParseDuration(text)
		if err != nil {
			return "", errors.New("want a duration such as 90s, 15m, 1h30m or 2d")
		}
		if time.Duration(parsed) < least {
			return "", fmt.Errorf("want at least %s", model.Duration(least))
		}
		return parsed.String(), nil
	}}
}

func number(f, least, most float64) value {
	return value{decimal(f), func(text string) (string, error) {
		parsed, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(parsed) || math.IsInf(parsed, 0):
			return "", fmt.Errorf("want a number such as %s", decimal(f))
		case parsed < least:
			return "", fmt.Errorf("want at least %s", decimal(least))
		case parsed > most:
			return "", fmt.Errorf("want at most %s", decimal(most))
		}
		return decimal(parsed), nil
	}}
}

func size(bytes int64) value {
	return value{strconv.FormatInt(bytes, 10), func(text string) (string, error) {
		q, err := resource.ParseQuantity(text)
		if err != nil || q.CmpInt64(1) < 0 {
			return "", errors.New("want a number of bytes, or a quantity such as 512Mi")
		}
		return strconv.FormatInt(q.Value(), 10), nil
	}}
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
