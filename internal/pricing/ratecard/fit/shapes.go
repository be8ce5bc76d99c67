package fit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

const shapeColumns = "provider,instance_type,vcpu,memory_mib,gpu_count,gpu_model,arch,max_pods"

// ReadShapes reads CSV with the columns provider, instance_type, vcpu, memory_mib, gpu_count, gpu_model, arch and max_pods.
func ReadShapes(r io.Reader) ([]ratecard.Shape, error) {
	records, err := csv.NewReader(r).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || strings.Join(records[0], ",") != shapeColumns {
		return nil, fmt.Errorf("line 1: the header must be %s", shapeColumns)
	}
	var shapes []ratecard.Shape
	for i, cells := range records[1:] {
		number := func(at int) float64 {
			n, bad := strconv.ParseFloat(cmp.Or(cells[at], "0"), 64)
			if bad != nil || !(n >= 0 && n < math.MaxInt32) {
				err = fmt.Errorf("line %d: %s: %q is not a number of zero or more", i+2, records[0][at], cells[at])
			}
			return n
		}
		shapes = append(shapes, ratecard.Shape{
			Provider: cells[0], Name: cells[1], Cores: number(2), MemoryMiB: int64(number(3)),
			GPUs: number(4), GPUModel: strings.Join(strings.Fields(cells[5]), "-"), Arch: cells[6], MaxPods: int(number(7)),
		})
		if err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

// fitShapes describes a family's shapes by what their names and one ratio of memory to cores do not imply.
func fitShapes(provider string, f *ratecard.Family, shapes []ratecard.Shape) {
	// Constrained sizes come last, since they take after the full ones.
	constrained := func(s ratecard.Shape) int { return len(s.Size) - len(ratecard.Unconstrained(provider, s.Size)) }
	slices.SortFunc(shapes, func(a, b ratecard.Shape) int {
		return cmp.Or(cmp.Compare(min(constrained(a), 1), min(constrained(b), 1)),
			cmp.Compare(a.Cores, b.Cores), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Size, b.Size))
	})
	var ratios []float64
	for _, s := range shapes {
		f.Arch, f.GPUModel = cmp.Or(f.Arch, s.Arch), cmp.Or(f.GPUModel, s.GPUModel)
		size := ratecard.Size{Name: s.Size, GPUs: s.GPUs, MaxPods: s.MaxPods}
		if s.Cores != ratecard.NamedCores(provider, s.Size) {
			size.Cores = s.Cores
		}
		f.Sizes = append(f.Sizes, size)
		if cores := f.BilledCores(provider, s.Size); cores > 0 {
			ratios = append(ratios, round(float64(s.MemoryMiB)/1024/cores, 5))
		}
	}
	f.GiBPerCore = median(ratios)
	for i, s := range shapes {
		if f.Shape(provider, f.Sizes[i]).MemoryMiB != s.MemoryMiB {
			f.Sizes[i].MemoryMiB = s.MemoryMiB
		}
	}
}
