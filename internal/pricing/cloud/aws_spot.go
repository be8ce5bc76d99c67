package cloud

import (
	"context"
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/pricing/pricefile"
	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

type awsSpotPrice struct {
	InstanceType string    `xml:"instanceType"`
	Product      string    `xml:"productDescription"`
	Zone         string    `xml:"availabilityZone"`
	USD          float64   `xml:"spotPrice"`
	Since        time.Time `xml:"timestamp"`
}

// awsSpot calls EC2's DescribeSpotPriceHistory.
func (c *Client) awsSpot(ctx context.Context, region string) ([]pricefile.Row, error) {
	service, err := c.awsService(ctx, AWSEC2, region)
	if err != nil {
		return nil, err
	}
	query := url.Values{
		"Action": {"DescribeSpotPriceHistory"}, "Version": {"2016-11-15"}, "MaxResults": {"1000"},
		// The reply includes the last change before this time, which is the current price.
		"StartTime":            {c.clock.Now().UTC().Format(time.RFC3339)},
		"ProductDescription.1": {"Linux/UNIX"}, "ProductDescription.2": {"Linux/UNIX (Amazon VPC)"},
		"ProductDescription.3": {"Windows"}, "ProductDescription.4": {"Windows (Amazon VPC)"},
	}
	systems := map[string]string{"Linux/UNIX": "linux", "Windows": "windows"}
	newest := map[pricefile.Key]awsSpotPrice{}
	err = c.pages(ctx, call{
		api: AWSEC2, denied: "grant ec2:DescribeSpotPriceHistory",
		request: func(ctx context.Context, token string) (*http.Request, error) {
			if query.Del("NextToken"); token != "" {
				query.Set("NextToken", token)
			}
			return service.post(ctx, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, []byte(query.Encode()))
		},
		page: func(body []byte) (string, error) {
			var page struct {
				XMLName   xml.Name       `xml:"DescribeSpotPriceHistoryResponse"`
				Prices    []awsSpotPrice `xml:"spotPriceHistorySet>item"`
				NextToken string         `xml:"nextToken"`
			}
			if err := xml.Unmarshal(body, &page); err != nil {
				return "", err
			}
			for _, p := range page.Prices {
				os := systems[strings.TrimSuffix(p.Product, " (Amazon VPC)")]
				key := pricefile.Key{Provider: ratecard.AWS, Region: region, Zone: p.Zone, OS: os, InstanceType: p.InstanceType}
				if os != "" && p.Zone != "" && p.InstanceType != "" && !p.Since.Before(newest[key].Since) {
					newest[key] = p
				}
			}
			return page.NextToken, nil
		},
	})
	return awsSpotRows(newest), err
}

// awsSpotRows gives a row for each zone, and one with their median for a machine whose zone is unknown.
func awsSpotRows(prices map[pricefile.Key]awsSpotPrice) []pricefile.Row {
	var rows []pricefile.Row
	regional := map[pricefile.Key][]float64{}
	for key, p := range prices {
		rows = append(rows, newRow(key, true, pricefile.PerNode(p.USD)))
		key.Zone = ""
		regional[key] = append(regional[key], p.USD)
	}
	for key, zonal := range regional {
		slices.Sort(zonal)
		rows = append(rows, newRow(key, true, pricefile.PerNode(zonal[len(zonal)/2])))
	}
	return rows
}
