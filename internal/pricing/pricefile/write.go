package pricefile

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
)

// Write sorts rows and writes them as plain CSV. Columns for cores, GiB and GPUs appear only if a row needs them.
func Write(w io.Writer, rows []Row) error {
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Region, b.Region),
			cmp.Compare(a.InstanceType, b.InstanceType), cmp.Compare(a.OS, b.OS), cmp.Compare(a.Zone, b.Zone))
	})
	keys := keyColumns()
	prices := slices.DeleteFunc(priceColumns(), func(c priceColumn) bool {
		return c.name != onDemandColumn && c.name != spotColumn && !slices.ContainsFunc(rows, func(r Row) bool { return c.format(&r) != "" })
	})
	var names []string
	for _, c := range keys {
		names = append(names, c.name)
	}
	for _, c := range prices {
		names = append(names, c.name)
	}
	records := [][]string{names}
	for i := range rows {
		var cells []string
		for _, c := range keys {
			cells = append(cells, *c.of(&rows[i]))
		}
		for _, c := range prices {
			cells = append(cells, c.format(&rows[i]))
		}
		records = append(records, cells)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (c priceColumn) format(row *Row) string {
	rate, part := c.of(row)
	if free := *rate == PerNode(0) && part == &rate.Node; *part == 0 && !free {
		return ""
	}
	return amount(*part)
}

// amount always has a decimal point, since two whole numbers in a row may be read as one with a decimal comma.
func amount(usd float64) string {
	if usd == math.Trunc(usd) {
		return strconv.FormatFloat(usd, 'f', 1, 64)
	}
	return strconv.FormatFloat(usd, 'f', -1, 64)
}
