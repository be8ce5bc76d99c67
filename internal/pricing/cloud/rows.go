package cloud

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

const (
	// maxNodeUSD is several times the hourly price of the dearest machine.
	maxNodeUSD = 5000
	// An on-demand price is absurd if it is this many times above or below the estimate.
	absurdFactor = 5
	// Spot may be this many times below the on-demand estimate.
	absurdSpotFactor = 200
)

func newRow(key pricefile.Key, spot bool, rate pricefile.Rate) pricefile.Row {
	if spot {
		return pricefile.Row{Key: key, Spot: rate}
	}
	return pricefile.Row{Key: key, OnDemand: rate}
}

// Merge joins the rows that share a key. Of two rates for the same thing, the first stays.
func Merge(rows []pricefile.Row) []pricefile.Row {
	var merged []pricefile.Row
	at := map[pricefile.Key]int{}
	for _, row := range rows {
		i, seen := at[row.Key]
		if !seen {
			at[row.Key], merged = len(merged), append(merged, row)
			continue
		}
		merged[i].OnDemand, merged[i].Spot = cmp.Or(merged[i].OnDemand, row.OnDemand), cmp.Or(merged[i].Spot, row.Spot)
	}
	return merged
}

// screen drops the odd absurd row. Many of them mean that the unit or the format has changed, and that none can be trusted.
func (c *Client) screen(rows []pricefile.Row) (Reply, error) {
	var reply Reply
	for _, row := range rows {
		if c.absurd(row) {
			reply.Dropped = append(reply.Dropped, row)
		} else {
			reply.Rows = append(reply.Rows, row)
		}
	}
	if 10*len(reply.Dropped) > len(rows) {
		first := slices.MinFunc(reply.Dropped, func(a, b pricefile.Row) int { return cmp.Compare(a.InstanceType, b.InstanceType) })
		return Reply{}, fmt.Errorf("%d of %d prices are absurd, such as %g USD per hour for %q",
			len(reply.Dropped), len(rows), cmp.Or(first.OnDemand.Node, first.Spot.Node), first.InstanceType)
	}
	return reply, nil
}

func (c *Client) absurd(row pricefile.Row) bool {
	estimate, known := c.card.Estimate(ratecard.Query{
		Provider: row.Provider, Region: row.Region, InstanceType: row.InstanceType, Windows: row.OS == "windows",
	})
	outside := func(rate pricefile.Rate, below float64) bool {
		usd := rate.Node + rate.Core + rate.GiB
		if !rate.Known {
			return false
		}
		// Written so that NaN is outside.
		if !(usd > 0 && usd <= maxNodeUSD && min(rate.Node, rate.Core, rate.GiB) >= 0) {
			return true
		}
		return known && (usd > estimate*absurdFactor || usd < estimate/below)
	}
	return outside(row.OnDemand, absurdFactor) || outside(row.Spot, absurdSpotFactor)
}
