package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

type azureItem struct {
	ArmRegionName, ArmSkuName, SkuName, MeterName, ProductName string
	Type, UnitOfMeasure, CurrencyCode                          string
	RetailPrice                                                float64
	EffectiveStartDate                                         time.Time
	IsPrimaryMeterRegion                                       bool
}

// azure calls the Retail Prices API, which needs no credentials.
func (c *Client) azure(ctx context.Context, region string) ([]pricefile.Row, error) {
	address := cmp.Or(c.cfg.Endpoints[Azure], "https://prices.azure.com") + "/api/retail/prices?"
	first := url.Values{
		"api-version": {"2023-01-01-preview"},
		"$filter": {"priceType eq 'Consumption' and currencyCode eq 'USD' and serviceFamily eq 'Compute' and " +
			"serviceName eq 'Virtual Machines' and armRegionName eq '" + region + "'"},
	}
	var items []azureItem
	err := c.pages(ctx, call{
		api: Azure,
		request: func(ctx context.Context, query string) (*http.Request, error) {
			return http.NewRequestWithContext(ctx, http.MethodGet, address+strings.ReplaceAll(cmp.Or(query, first.Encode()), " ", "%20"), nil)
		},
		page: func(body []byte) (string, error) {
			var page struct {
				Items        []azureItem
				NextPageLink string
			}
			if err := json.Unmarshal(body, &page); err != nil {
				return "", err
			}
			if page.Items == nil {
				return "", errors.New("a page has no list of items")
			}
			for _, item := range page.Items {
				if item.isMachine() && item.ArmRegionName == region && !item.EffectiveStartDate.After(c.clock.Now()) {
					items = append(items, item)
				}
			}
			// Only the link's query is followed, so that a reply cannot send us to another host.
			_, query, _ := strings.Cut(page.NextPageLink, "?")
			return query, nil
		},
	})
	// Of the meters for one size, the first counts: the primary one, then the newest.
	slices.SortFunc(items, func(a, b azureItem) int {
		if a.IsPrimaryMeterRegion != b.IsPrimaryMeterRegion {
			if a.IsPrimaryMeterRegion {
				return -1
			}
			return 1
		}
		return cmp.Or(b.EffectiveStartDate.Compare(a.EffectiveStartDate), cmp.Compare(a.RetailPrice, b.RetailPrice))
	})
	var rows []pricefile.Row
	spellings := map[string]string{}
	for _, item := range items {
		lower := strings.ToLower(item.ArmSkuName)
		spellings[lower] = cmp.Or(spellings[lower], item.ArmSkuName)
		key := pricefile.Key{Provider: ratecard.Azure, Region: region, OS: item.os(), InstanceType: spellings[lower]}
		rows = append(rows, newRow(key, strings.HasSuffix(item.SkuName, " Spot"), pricefile.PerNode(item.RetailPrice)))
	}
	return rows, err
}

// isMachine tells a virtual machine's hourly price from the others that go by the same size.
func (i *azureItem) isMachine() bool {
	product := strings.ReplaceAll(i.ProductName, " ", "")
	return i.ArmSkuName != "" && i.Type == "Consumption" && i.UnitOfMeasure == "1 Hour" && i.CurrencyCode == "USD" && i.RetailPrice != 0 &&
		!strings.HasSuffix(i.MeterName, " Low Priority") && !strings.Contains(product, "CloudServices") && !strings.Contains(product, "DedicatedHost")
}

func (i *azureItem) os() string {
	// Long names are cut short, as in "Virtual Machines NCCadsv5 Srs Win".
	if strings.HasSuffix(i.ProductName, " Windows") || strings.HasSuffix(i.ProductName, " Win") {
		return "windows"
	}
	return "linux"
}
