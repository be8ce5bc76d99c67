package cloud

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

type awsProductsRequest struct {
	ServiceCode, FormatVersion string
	Filters                    []awsFilter
	MaxResults                 int
	NextToken                  string `json:",omitempty"`
}

type awsFilter struct{ Type, Field, Value string }

type awsProduct struct {
	Product struct {
		Attributes struct{ InstanceType string }
	}
	Terms struct {
		OnDemand map[string]struct {
			PriceDimensions map[string]struct {
				Unit         string
				PricePerUnit struct {
					USD float64 `json:",string"`
				}
			}
		}
	}
}

// awsOnDemand calls the Price List's GetProducts.
func (c *Client) awsOnDemand(ctx context.Context, region string) ([]pricefile.Row, error) {
	service, err := c.awsService(ctx, AWSPricing, region)
	if err != nil {
		return nil, err
	}
	systems := []struct{ os, name, operation string }{
		{"linux", "Linux", "RunInstances"},
		// Windows' other operations leave the licence out.
		{"windows", "Windows", "RunInstances:0002"},
	}
	tenancies := []map[string]string{
		{"tenancy": "Shared"},
		// Some metal types are listed only as dedicated. The others cost more so, and keep the price that came first.
		{"tenancy": "Dedicated", "productFamily": "Compute Instance (bare metal)"},
	}
	var rows []pricefile.Row
	for _, system := range systems {
		for _, tenancy := range tenancies {
			filters := map[string]string{
				"regionCode": region, "operatingSystem": system.name, "operation": system.operation,
				"preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand",
			}
			maps.Copy(filters, tenancy)
			err := c.awsProducts(ctx, service, filters, func(instanceType string, usd float64) {
				key := pricefile.Key{Provider: ratecard.AWS, Region: region, OS: system.os, InstanceType: instanceType}
				rows = append(rows, newRow(key, false, pricefile.PerNode(usd)))
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

func (c *Client) awsProducts(ctx context.Context, service *awsService, filters map[string]string, found func(instanceType string, usd float64)) error {
	query := awsProductsRequest{ServiceCode: "AmazonEC2", FormatVersion: "aws_v1", MaxResults: 100}
	for _, field := range slices.Sorted(maps.Keys(filters)) {
		query.Filters = append(query.Filters, awsFilter{"TERM_MATCH", field, filters[field]})
	}
	return c.pages(ctx, call{
		api: AWSPricing, denied: "grant pricing:GetProducts",
		request: func(ctx context.Context, token string) (*http.Request, error) {
			query.NextToken = token
			body, err := json.Marshal(query)
			if err != nil {
				return nil, err
			}
			return service.post(ctx, http.Header{
				"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"AWSPriceListService.GetProducts"},
			}, body)
		},
		page: func(body []byte) (string, error) {
			var page struct {
				NextToken string
				PriceList []string // each holds JSON
			}
			if err := json.Unmarshal(body, &page); err != nil {
				return "", err
			}
			for _, text := range page.PriceList {
				var p awsProduct
				if err := json.Unmarshal([]byte(text), &p); err != nil {
					return "", err
				}
				if name, usd := p.Product.Attributes.InstanceType, p.hourly(); name != "" && usd != 0 {
					found(name, usd)
				}
			}
			return page.NextToken, nil
		},
	})
}

// hourly is 0 for a product that is not sold by the hour.
func (p *awsProduct) hourly() float64 {
	for _, term := range p.Terms.OnDemand {
		for _, dimension := range term.PriceDimensions {
			if dimension.Unit == "Hrs" && dimension.PricePerUnit.USD != 0 {
				return dimension.PricePerUnit.USD
			}
		}
	}
	return 0
}
