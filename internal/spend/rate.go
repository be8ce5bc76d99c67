package spend

import "math"

// Rate is a price in billionths of a dollar per hour. Integers add up to the
// same total in any order, so replicas of the exporter agree to the last digit.
type Rate int64

const (
	nanos = 1e9
	// maxUSDPerHour keeps a cluster's sum from overflowing, whatever an annotation says.
	maxUSDPerHour = 1e5
)

// RateOf converts dollars per hour.
func RateOf(usdPerHour float64) Rate { return Rate(math.Round(min(usdPerHour, maxUSDPerHour) * nanos)) }

// USDPerHour converts to dollars per hour.
func (r Rate) USDPerHour() float64 { return float64(r) / nanos }
