package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
)

// gcpKeyHeader keeps the key out of the URL, and so out of proxies' logs and our own errors.
const gcpKeyHeader = "X-Goog-Api-Key"

type gcpSKU struct {
	Description    string
	Category       struct{ UsageType string }
	ServiceRegions []string
	PricingInfo    []struct {
		PricingExpression struct {
			UsageUnit   string
			TieredRates []struct {
				UnitPrice struct {
					CurrencyCode string
					Units        int64 `json:",string"`
					Nanos        int64
				}
			}
		}
	}
}

// gcp reads Compute Engine's part of the Cloud Billing catalog, which cannot be filtered by region.
func (c *Client) gcp(ctx context.Context, regions []string) ([]pricefile.Row, error) {
	authorize, err := c.gcpAuthorizer(ctx)
	if err != nil {
		return nil, err
	}
	address := cmp.Or(c.cfg.Endpoints[GCP], "https://cloudbilling.googleapis.com") + "/v1/services/6F81-5844-456A/skus?"
	markets := map[gcpMarket]gcpRates{}
	for _, region := range regions {
		markets[gcpMarket{region, false}], markets[gcpMarket{region, true}] = gcpRates{}, gcpRates{}
	}
	err = c.pages(ctx, call{
		api: GCP, denied: "enable the Cloud Billing API, and check the key or the service account",
		request: func(ctx context.Context, token string) (*http.Request, error) {
			// The default of 5,000 makes pages of several megabytes.
			query := url.Values{"currencyCode": {"USD"}, "pageSize": {"1000"}}
			if token != "" {
				query.Set("pageToken", token)
			}
			req, err := http.NewRequestWithContext(ctx, http.MethodGet, address+query.Encode(), nil)
			if err != nil {
				return nil, err
			}
			return req, authorize(req)
		},
		page: func(body []byte) (string, error) {
			var page struct {
				SKUs          []gcpSKU
				NextPageToken string
			}
			if err := json.Unmarshal(body, &page); err != nil {
				return "", err
			}
			for _, sku := range page.SKUs {
				sku.addTo(markets)
			}
			return page.NextPageToken, nil
		},
	})
	var rows []pricefile.Row
	for market, rates := range markets {
		rows = append(rows, rates.rows(market, c.card)...)
	}
	return rows, err
}

func (s *gcpSKU) addTo(markets map[gcpMarket]gcpRates) {
	spot := s.Category.UsageType == "Preemptible"
	if !spot && s.Category.UsageType != "OnDemand" || len(s.PricingInfo) == 0 {
		return
	}
	pricing := s.PricingInfo[0].PricingExpression
	if !slices.Contains([]string{"h", "GiBy.h"}, pricing.UsageUnit) || len(pricing.TieredRates) == 0 {
		return
	}
	// An earlier tier is a free allowance.
	price := pricing.TieredRates[len(pricing.TieredRates)-1].UnitPrice
	usd := float64(price.Units) + float64(price.Nanos)/1e9
	resource, ok := gcpResourceOf(s.Description)
	if !ok || usd == 0 || price.CurrencyCode != "USD" {
		return
	}
	for _, region := range s.ServiceRegions {
		if rates, wanted := markets[gcpMarket{region, spot}]; wanted {
			rates[resource] = usd
		}
	}
}

func (c *Client) gcpAuthorizer(ctx context.Context) (func(*http.Request) error, error) {
	if c.cfg.GCPKey != nil {
		key, err := c.cfg.GCPKey()
		if err != nil {
			return nil, err
		}
		if key != "" {
			return func(req *http.Request) error { req.Header.Set(gcpKeyHeader, key); return nil }, nil
		}
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, c.http)
	credentials, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, fmt.Errorf("finding Google credentials (set GCP_API_KEY, or give the pod a service account): %w", err)
	}
	return func(req *http.Request) error {
		token, err := credentials.TokenSource.Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			// Its text may be the whole reply, and quote what was sent.
			return fmt.Errorf("getting a Google token: HTTP %d %q; renew the credentials", refusal.Response.StatusCode, refusal.ErrorCode)
		}
		if err != nil {
			return fmt.Errorf("getting a Google token: %w", err)
		}
		token.SetAuthHeader(req)
		return nil
	}, nil
}
