package cloudtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
)

func azureItem(size, suffix, product string, usd float64, changes ...object) object {
	item := object{
		"armRegionName": "westeurope", "armSkuName": size, "skuName": size + suffix, "meterName": size + suffix, "productName": product,
		"type": "Consumption", "unitOfMeasure": "1 Hour", "currencyCode": "USD", "retailPrice": usd,
		"effectiveStartDate": "2026-08-01T00:00:00Z", "isPrimaryMeterRegion": true,
	}
	for _, change := range changes {
		maps.Copy(item, change)
	}
	return item
}

// AzurePrices is a fault: a whole reply for westeurope, with the given prices by size.
func AzurePrices(prices map[string]float64) http.HandlerFunc {
	items := []object{}
	for size, usd := range prices {
		items = append(items, azureItem(size, "", "Virtual Machines", usd))
	}
	body, _ := json.Marshal(object{"Items": items})
	return Answer(http.StatusOK, string(body))
}

// serveAzure knows westeurope. Each item after the sixth must be left out, or lose to an earlier one.
func serveAzure(w http.ResponseWriter, r *http.Request) {
	const series = "Virtual Machines Dasv5 Series"
	query := r.URL.Query()
	var items []object
	if strings.HasSuffix(query.Get("$filter"), " and armRegionName eq 'westeurope'") {
		items = []object{
			azureItem("Standard_D4as_v5", "", series, 0.208),
			azureItem("Standard_D4as_v5", " Spot", series, 0.04),
			azureItem("Standard_D4as_v5", "", series+" Windows", 0.392),
			azureItem("Standard_NC24ads_A100_v4", "", "NCads A100 v4 Series Linux", 4.775),
			azureItem("Standard_NCC40ads_H100_v5", "", "Virtual Machines NCCadsv5 Srs", 8.9),
			azureItem("Standard_NCC40ads_H100_v5", "", "Virtual Machines NCCadsv5 Srs Win", 10.74),
			azureItem("Standard_D4as_v5", " Low Priority", series, 0.0416),
			azureItem("Standard_D8as_v5", "", "Dasv5 Series Cloud Services", 0.784),
			azureItem("Standard_D8as_v5", "", "Dasv5 Series CloudServices", 0.784),
			azureItem("Dasv5_Type1", "", "Dasv5 Series DedicatedHost", 6.4),
			azureItem("Standard_D4as_v5", "", series, 0.2, object{"type": "DevTestConsumption"}),
			azureItem("Standard_D4as_V5", "", series, 0.2, object{"isPrimaryMeterRegion": false}),
			azureItem("Standard_D4as_v5", "", series, 0.2, object{"effectiveStartDate": "2025-01-01T00:00:00Z"}),
			azureItem("Standard_D4as_v5", "", series, 0.2, object{"effectiveStartDate": "2999-01-01T00:00:00Z"}),
		}
	}
	items, next := page(items, query.Get("$skip"))
	reply := object{"BillingCurrency": "USD", "Items": items, "NextPageLink": nil}
	if next != "" {
		query.Set("$skip", next)
		reply["NextPageLink"] = "http://" + r.Host + r.URL.Path + "?" + query.Encode()
	}
	w.Header().Set("X-Ms-Ratelimit-Retailprices-Retry-After", "60")
	writeJSON(w, reply)
}
