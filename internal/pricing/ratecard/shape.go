package ratecard

import (
	"cmp"
	"math"
	"strings"
)

// Shape is an instance type's nominal size.
type Shape struct {
	Provider, Name string
	// Family and Size are the two parts of the name: m5 and 2xlarge, n2-standard and 8, Standard_D*s_v5 and 4.
	Family, Size string
	// Arch is amd64, arm64, or empty if unknown.
	Arch      string
	Cores     float64
	MemoryMiB int64
	GPUs      float64
	GPUModel  string
	// MaxPods is what the network interfaces allow on AWS, and 0 if unknown.
	MaxPods int
}

// Shapes lists a provider's instance types, by family and from small to large.
func (c *Card) Shapes(provider string) []Shape {
	var shapes []Shape
	for _, f := range c.provider(provider).Families {
		for _, size := range f.Sizes {
			shapes = append(shapes, f.Shape(provider, size))
		}
	}
	return shapes
}

// Shape finds an instance type, in any letter case.
func (c *Card) Shape(provider, name string) (Shape, bool) {
	f, sizeName := c.provider(provider).family(name)
	if f == nil {
		return Shape{}, false
	}
	size, ok := f.size(sizeName)
	if !ok {
		return Shape{}, false
	}
	return f.Shape(provider, size), true
}

// Spelling returns an instance type of a known family as the provider spells it.
func (c *Card) Spelling(provider, name string) (string, bool) {
	f, size := c.provider(provider).family(name)
	if f == nil {
		return "", false
	}
	return f.typeName(size), true
}

// Shape fills in what a size leaves implied.
func (f *Family) Shape(provider string, size Size) Shape {
	s := Shape{
		Provider: provider, Name: f.typeName(size.Name), Size: size.Name, Arch: f.Arch,
		Family: strings.TrimSuffix(strings.TrimSuffix(f.Name, ".*"), "-*"),
		Cores:  cmp.Or(size.Cores, NamedCores(provider, size.Name)),
		GPUs:   size.GPUs, MaxPods: size.MaxPods,
	}
	full, _ := f.size(Unconstrained(provider, size.Name))
	s.MemoryMiB = cmp.Or(size.MemoryMiB, full.MemoryMiB, int64(math.Round(1024*f.GiBPerCore*f.BilledCores(provider, size.Name))))
	if s.GPUs > 0 {
		s.GPUModel = f.GPUModel
	}
	return s
}

// BilledCores counts the cores that a size is priced by, or gives 0.
func (f *Family) BilledCores(provider, size string) float64 {
	full, _ := f.size(Unconstrained(provider, size))
	return cmp.Or(full.Cores, NamedCores(provider, full.Name))
}
