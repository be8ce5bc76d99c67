package fit

import (
	"maps"
	"math"
	"slices"
)

// curve holds the logarithm of a price in each region, over that in the home region.
type curve map[string]float64

// profile is how one family's prices vary across regions, up to a constant.
type profile struct {
	levels curve
	// regions are the keys of levels, sorted so that sums come out the same every time.
	regions []string
	weight  float64
}

// newProfile separates the effects of size and region in a family's prices, by median polish.
func newProfile(points []point) profile {
	levels := curve{}
	for range 4 {
		sizes := medians(points, func(p point) (string, float64) { return p.size, p.logUSD - levels[p.region] })
		levels = medians(points, func(p point) (string, float64) { return p.region, p.logUSD - sizes[p.size] })
	}
	// The root keeps a family of two GPU sizes from being drowned out by one of twenty.
	return profile{levels, slices.Sorted(maps.Keys(levels)), math.Sqrt(float64(len(points)) / float64(len(levels)))}
}

// fitter groups one provider's families by their profiles.
type fitter struct {
	home string
	// general is fitted to all families, and fills the gaps in the other curves.
	general curve
}

func (f *fitter) level(c curve, region string) float64 {
	if level, ok := c[region]; ok {
		return level
	}
	return f.general[region]
}

// offset is the constant between a profile and a curve. It makes the home region exact, if the family is sold there.
func (f *fitter) offset(p profile, c curve) float64 {
	if level, ok := p.levels[f.home]; ok {
		return level
	}
	var gaps []float64
	for _, region := range p.regions {
		gaps = append(gaps, p.levels[region]-f.level(c, region))
	}
	return median(gaps)
}

func (f *fitter) loss(p profile, c curve) float64 {
	offset, sum := f.offset(p, c), 0.0
	for _, region := range p.regions {
		sum += math.Abs(p.levels[region] - offset - f.level(c, region))
	}
	return p.weight * sum
}

// center is the curve in the middle of some profiles, which start near the given one.
func (f *fitter) center(profiles []profile, near curve) curve {
	levels := map[string][]float64{}
	for _, p := range profiles {
		offset := f.offset(p, near)
		for region, level := range p.levels {
			levels[region] = append(levels[region], level-offset)
		}
	}
	c := curve{}
	for region, all := range levels {
		c[region] = median(all)
	}
	return c
}

// curves finds up to limit curves, the general one first, and the curve of each profile: k-medians with a greedy start.
func (f *fitter) curves(profiles []profile, limit int) (curves []curve, of []int) {
	f.general = f.center(profiles, nil)
	f.general = f.center(profiles, f.general)
	curves = f.seeds(profiles, limit)
	of = make([]int, len(profiles))
	for round := 0; ; round++ {
		members := make([][]profile, len(curves))
		for i, p := range profiles {
			for j, c := range curves {
				if f.loss(p, c) < f.loss(p, curves[of[i]]) {
					of[i] = j
				}
			}
			members[of[i]] = append(members[of[i]], p)
		}
		if round == 4 {
			return curves, of
		}
		for j := 1; j < len(curves); j++ {
			curves[j] = f.center(members[j], curves[j])
		}
	}
}

// seeds adds, one at a time, the family's own curve that lowers the total loss the most.
func (f *fitter) seeds(profiles []profile, limit int) []curve {
	candidates := make([]curve, len(profiles))
	losses := make([][]float64, len(profiles))
	least := make([]float64, len(profiles))
	for i, p := range profiles {
		candidates[i], least[i] = f.center([]profile{p}, f.general), f.loss(p, f.general)
		for _, other := range profiles {
			losses[i] = append(losses[i], f.loss(other, candidates[i]))
		}
	}
	curves := []curve{f.general}
	for len(curves) < limit {
		best, bestGain := -1, 0.01 // A smaller gain is the lists' rounding.
		for i := range candidates {
			gain := 0.0
			for j, loss := range losses[i] {
				gain += max(least[j]-loss, 0)
			}
			if gain > bestGain {
				best, bestGain = i, gain
			}
		}
		if best < 0 {
			break
		}
		curves = append(curves, candidates[best])
		for j, loss := range losses[best] {
			least[j] = min(least[j], loss)
		}
	}
	return curves
}
