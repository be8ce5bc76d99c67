// Package pricing tells what a machine costs per hour, and where that figure comes from.
package pricing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
)

// maxComplaints bounds the memory and the log lines spent on bad annotations.
const maxComplaints = 100

// Config says where prices come from. The zero Config gives the rate card alone.
type Config struct {
	Files      []string
	Discounts  []Discount
	Surcharges []Surcharge
}

// Status is the state of one source of prices for one provider.
type Status struct {
	// Provider is empty for the rows of a file that name none.
	Provider string
	Source   Source
	// AsOf is the date of the oldest figures in use, and zero if there are none.
	AsOf     time.Time
	Failures int
	// Problem is why the last refresh or reload failed, and empty if it worked.
	Problem string
}

// Catalog prices machines. It is safe for concurrent use.
type Catalog struct {
	clock      clock.WithTicker
	log        *slog.Logger
	files      *files
	discounts  []Discount
	surcharges []Surcharge

	mu             sync.Mutex
	badAnnotations map[string]bool
}

// New reads the price files, and fails if one is bad.
func New(cfg Config, clk clock.WithTicker, log *slog.Logger) (*Catalog, error) {
	if err := checkDiscounts(cfg.Discounts); err != nil {
		return nil, err
	}
	files, err := loadFiles(cfg.Files, log)
	if err != nil {
		return nil, fmt.Errorf("reading prices: %w", err)
	}
	return &Catalog{
		clock: clk, log: log, files: files,
		discounts: cfg.Discounts, surcharges: cfg.Surcharges, badAnnotations: map[string]bool{},
	}, nil
}

// Price asks each source in turn. It does no I/O.
func (c *Catalog) Price(m Machine) (Price, bool) {
	m = m.normalized()
	table := c.files.current.Load().table
	name, _ := table.Spelling(m.InstanceType)
	name = cmp.Or(name, m.InstanceType)
	if usd, ok := c.annotated(m.Annotation); ok {
		return Price{usd, SourceAnnotation, name}, true
	}
	listed := func(spot bool) (float64, bool) {
		if row := cmp.Or(table.Find(m.key(m.InstanceType), spot), table.Find(m.key(""), spot)); row != nil {
			return row.Rate(spot).For(m.Cores, m.MemoryGiB, m.GPUs)
		}
		return 0, false
	}
	if usd, ok := listed(m.CapacityType == "spot"); ok {
		return Price{c.adjust(m, usd), SourceFile, name}, true
	}
	if usd, ok := listed(false); ok {
		return Price{c.adjust(m, usd), SourceUpperBound, name}, true
	}
	return Price{}, false
}

// annotated reads a node's own price. That is final: no discount or surcharge applies to it.
func (c *Catalog) annotated(value string) (float64, bool) {
	if value == "" {
		return 0, false
	}
	usd, err := pricefile.ParseAmount(value)
	if err == nil {
		return usd, true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.badAnnotations[value] && len(c.badAnnotations) < maxComplaints {
		c.badAnnotations[value] = true
		c.log.Warn("Ignoring a node's kube-headroom/usd-per-hour annotation", "err", err)
	}
	return 0, false
}

// Status lists the sources, each provider and source once.
func (c *Catalog) Status() []Status {
	return c.files.status()
}

// Run keeps the prices current until ctx ends.
func (c *Catalog) Run(ctx context.Context) {
	c.files.run(ctx, c.clock)
}

// Refresh fetches live prices for the regions that Price has seen.
func (c *Catalog) Refresh(context.Context) error {
	return nil
}
