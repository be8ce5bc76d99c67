package ratecard

import (
	"slices"
	"strings"
)

// windowsLicence is the hourly price of Windows Server for each core of a family, or 0 if we do not know it.
// One rate holds on all three clouds, but for burstable, shared-core and old families.
func windowsLicence(provider string, f *Family) float64 {
	const usual, azureBurstableV1, azureBurstableV2 = 0.046, 0.004, 0.0046
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Name, prefix) })
	}
	switch {
	case f.Arch != "amd64", !strings.Contains(f.Name, "*"):
		return 0
	case provider == AWS && is("t", "mac", "c1.", "c3.", "cc2.", "cr1.", "m1.", "m2.", "m3.", "d2.", "g2.", "hs1.", "i2.", "r3."):
		return 0
	case provider != Azure:
		return usual
	}
	_, version, _ := strings.Cut(f.Name, "_v")
	switch {
	case is("Standard_B") && version == "":
		return azureBurstableV1
	case is("Standard_B"):
		return azureBurstableV2
	case version < "3" && is("Standard_A", "Standard_D*", "Standard_DS", "Standard_G", "Standard_PB"), version == "" && is("Standard_M*m"):
		return 0
	default:
		return usual
	}
}
