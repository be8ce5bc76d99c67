// Package ratecard holds a small model of the clouds' list prices and machine shapes.
package ratecard

// Shape is an instance type's nominal size.
type Shape struct {
	Provider, Name string
	// Family and Size are the two parts of the name: m5 and 2xlarge, n2-standard and 8, D*s_v5 and 4.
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
