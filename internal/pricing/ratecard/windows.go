package ratecard

import (
	"slices"
	"strings"
)

// windowsUSDPerCore is the hourly price of a Windows Server licence, the same on all three clouds.
const windowsUSDPerCore = 0.046

// hasFlatLicence reports whether Windows costs windowsUSDPerCore on a family.
// Burstable, shared-core and old families have licence rates of their own, which we do not know.
func hasFlatLicence(provider string, f *Family) bool {
	if f.Arch != "amd64" {
		return false
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(f.Name, prefix) }
	switch provider {
	case AWS:
		return !slices.ContainsFunc([]string{"t", "mac", "c1.", "cc2.", "cr1.", "m1.", "m2.", "m3.", "d2.", "g2.", "hs1.", "i2.", "r3."}, hasPrefix)
	case Azure:
		_, version, _ := strings.Cut(f.Name, "_v")
		return version >= "3" && !hasPrefix("Standard_B") || f.Name == "Standard_F*s_v2"
	default:
		return strings.Contains(f.Name, "*")
	}
}
