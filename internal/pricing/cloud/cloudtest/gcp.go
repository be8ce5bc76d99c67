package cloudtest

import (
	"math"
	"net/http"
	"strconv"
	"strings"
)

func gcpSKU(what, usage string, usd float64) object {
	unit := "h"
	if strings.HasSuffix(what, " Ram") {
		unit = "GiBy.h"
	}
	units, fraction := math.Modf(usd)
	price := object{"currencyCode": "USD", "units": strconv.Itoa(int(units)), "nanos": int(math.Round(fraction * 1e9))}
	return object{
		"description": what + " running in Americas", "category": object{"usageType": usage}, "serviceRegions": []string{"us-central1", "us-east1"},
		"pricingInfo": []object{{"pricingExpression": object{"usageUnit": unit, "tieredRates": []object{
			{"startUsageAmount": 0, "unitPrice": object{"currencyCode": "USD", "units": "0"}},
			{"startUsageAmount": 1, "unitPrice": price},
		}}}},
	}
}

// serveGCP knows us-central1 and us-east1. The last four SKUs must be left out.
func serveGCP(w http.ResponseWriter, r *http.Request) {
	if key := r.Header.Get("X-Goog-Api-Key"); key != GCPKey && r.Header.Get("Authorization") != "Bearer "+GCPToken {
		Answer(http.StatusForbidden, `{"error":{"code":403,"message":"Consumer 'api_key:`+key+`' has been suspended."}}`)(w, r)
		return
	}
	const onDemand, spot = "OnDemand", "Preemptible"
	skus, next := page([]object{
		gcpSKU("N1 Predefined Instance Core", onDemand, 0.031611), gcpSKU("N1 Predefined Instance Ram", onDemand, 0.004237),
		gcpSKU("N2 Instance Core", onDemand, 0.031611), gcpSKU("N2 Instance Ram", onDemand, 0.004237),
		gcpSKU("Spot Preemptible N2 Instance Core", spot, 0.01), gcpSKU("Spot Preemptible N2 Instance Ram", spot, 0.001),
		gcpSKU("N2 Custom Instance Core", onDemand, 0.033), gcpSKU("N2 Custom Instance Ram", onDemand, 0.004),
		gcpSKU("N2 Custom Extended Instance Ram", onDemand, 0.01),
		gcpSKU("E2 Instance Core", onDemand, 0.02181159), gcpSKU("E2 Instance Ram", onDemand, 0.00292353),
		gcpSKU("A2 Instance Core", onDemand, 0.031611), gcpSKU("A2 Instance Ram", onDemand, 0.004237),
		gcpSKU("G2 Instance Core", onDemand, 0.024988), gcpSKU("G2 Instance Ram", onDemand, 0.002927),
		gcpSKU("Nvidia Tesla A100 GPU", onDemand, 2.933908), gcpSKU("Nvidia Tesla T4 GPU", onDemand, 0.36),
		gcpSKU("Nvidia Tesla T4 GPU attached to Spot Preemptible VMs", spot, 0.175),
		gcpSKU("Micro Instance with burstable CPU", onDemand, 0.0076),
		gcpSKU("N2 Sole Tenancy Instance Core", onDemand, 0.04), gcpSKU("Reserved N2 Instance Core", onDemand, 0.04),
		gcpSKU("N2 Instance Core", "Commit1Yr", 0.02), gcpSKU("Nvidia Tesla T4 GPU attached to DWS Defined Duration VMs", onDemand, 0.2),
	}, r.URL.Query().Get("pageToken"))
	writeJSON(w, object{"skus": skus, "nextPageToken": next})
}
