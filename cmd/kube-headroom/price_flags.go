package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/kube-headroom/kube-headroom/internal/pricing"
)

// priceFlags say where prices come from, on every command that reads a cluster.
type priceFlags struct {
	files, discounts, surcharges []string
	live                         bool
}

func addPriceFlags(cmd *kingpin.CmdClause) *priceFlags {
	f := &priceFlags{}
	cmd.Flag("prices.file", "CSV file of prices, reloaded when it changes. Repeatable.").
		PlaceHolder("PATH").StringsVar(&f.files)
	cmd.Flag("prices.live", "Fetch prices for the regions in use from the cloud's API.").BoolVar(&f.live)
	cmd.Flag("prices.discount", "Discount on nodes selected by provider, capacity_type, nodepool or os, as in provider=aws,capacity_type=on-demand:28%. Repeatable; the most specific applies.").
		PlaceHolder("[KEY=VALUE,...:]PERCENT%").StringsVar(&f.discounts)
	cmd.Flag("prices.surcharge", "USD per hour to add to each selected node, as in nodepool=db:0.05. Repeatable; all apply.").
		PlaceHolder("[KEY=VALUE,...:]USD").StringsVar(&f.surcharges)
	return f
}

func (f *priceFlags) catalog(p *process) (*pricing.Catalog, error) {
	cfg := pricing.Config{Files: f.files}
	for _, text := range f.discounts {
		discount, err := pricing.ParseDiscount(text)
		if err != nil {
			return nil, fmt.Errorf("--prices.discount=%s: %w", text, err)
		}
		cfg.Discounts = append(cfg.Discounts, discount)
	}
	for _, text := range f.surcharges {
		surcharge, err := pricing.ParseSurcharge(text)
		if err != nil {
			return nil, fmt.Errorf("--prices.surcharge=%s: %w", text, err)
		}
		cfg.Surcharges = append(cfg.Surcharges, surcharge)
	}
	return pricing.New(cfg, p.clock, p.log)
}
