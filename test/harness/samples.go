package harness

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// Samples is a scrape, a part of one, or the result of a query.
type Samples []*model.Sample

// ParseSamples reads Prometheus' text format.
func ParseSamples(t T, text string) Samples {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	program.Check(t, err, "parsing metrics")
	vector, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	program.Check(t, err, "parsing metrics")
	return Samples(vector)
}

// Select returns the samples that match a selector such as `name{label="value"}`. It knows only equality.
func (s Samples) Select(t T, selector string) Samples {
	t.Helper()
	name, labels, _ := strings.Cut(selector, "{")
	wanted := ParseSamples(t, "sample{"+cmp.Or(labels, "}")+" 0\n")[0].Metric
	if wanted[model.MetricNameLabel] = model.LabelValue(name); name == "" {
		delete(wanted, model.MetricNameLabel)
	}
	return slices.DeleteFunc(slices.Clone(s), func(sample *model.Sample) bool {
		for label, value := range wanted {
			if sample.Metric[label] != value {
				return true
			}
		}
		return false
	})
}

// Value returns the sum of the series that match selector, and ends the test if there is none.
func (s Samples) Value(t T, selector string) float64 {
	t.Helper()
	matches := s.Select(t, selector)
	if len(matches) == 0 {
		t.Fatalf("no series matches %s", selector)
	}
	return matches.Sum()
}

// Sum adds up the values.
func (s Samples) Sum() float64 {
	var sum float64
	for _, sample := range s {
		sum += float64(sample.Value)
	}
	return sum
}

// String lists the samples in order, one on each line.
func (s Samples) String() string {
	lines := make([]string, len(s))
	for i, sample := range s {
		lines[i] = fmt.Sprintf("%s %s\n", sample.Metric, sample.Value)
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func (s Samples) addUpTo(what string, want float64) error {
	const rounding = 1e-12
	switch {
	case len(s) == 0:
		return fmt.Errorf("%s is absent, want %v", what, want)
	case math.Abs(s.Sum()-want) <= rounding*max(1, math.Abs(want)):
		return nil
	default:
		return fmt.Errorf("%s is %v, want %v:\n%s", what, s.Sum(), want, s)
	}
}

func (s Samples) absent(what string) error {
	if len(s) > 0 {
		return fmt.Errorf("%s should be absent:\n%s", what, s)
	}
	return nil
}
