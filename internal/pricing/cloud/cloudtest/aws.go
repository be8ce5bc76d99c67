package cloudtest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// signedBody returns a request's body if what arrived is what was signed, for the given service and region.
func signedBody(r *http.Request, service, region string) ([]byte, bool) {
	body, _ := io.ReadAll(r.Body)
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	again := r.Clone(r.Context())
	again.Header.Del("Accept-Encoding") // added by the transport
	hash := sha256.Sum256(body)
	credentials := aws.Credentials{AccessKeyID: AWSKeyID, SecretAccessKey: awsSecretKey, SessionToken: AWSToken}
	err := v4.NewSigner().SignHTTP(r.Context(), credentials, again, hex.EncodeToString(hash[:]), service, region, at)
	return body, err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

// serveAWSProducts knows us-west-2. Each product after the fifth must be left out, or lose to an earlier one.
func serveAWSProducts(w http.ResponseWriter, r *http.Request) {
	body, signed := signedBody(r, "pricing", "us-east-1")
	var query struct {
		ServiceCode, NextToken string
		MaxResults             int
		Filters                []struct{ Type, Field, Value string }
	}
	if !signed || json.Unmarshal(body, &query) != nil || query.ServiceCode != "AmazonEC2" || query.MaxResults > 100 {
		Answer(http.StatusBadRequest, `{"__type":"InvalidParameterException"}`)(w, r)
		return
	}
	const metal = "Compute Instance (bare metal)"
	var list []string
	for _, p := range slices.Backward([][]string{
		{"m5.large", "0.0970000000"},
		{"c7a.32xlarge", "6.5689600000"},
		{"m5.large", "0.1890000000", "operatingSystem", "Windows", "operation", "RunInstances:0002"},
		{"c8a.metal-24xl", "5.1729600000", "productFamily", metal},
		{"m5.metal", "4.6080000000", "productFamily", metal, "tenancy", "Dedicated"},
		{"c8a.metal-24xl", "5.6902600000", "productFamily", metal, "tenancy", "Dedicated"},
		{"m5.large", "0.1020000000", "tenancy", "Dedicated"},
		{"m5.large", "0.0970000000", "operatingSystem", "Windows", "operation", "RunInstances:0800"},
		{"m5.large", "0.1640000000", "preInstalledSw", "SQL Web"},
		{"m5.large", "0.1250000000", "operatingSystem", "RHEL", "operation", "RunInstances:0010"},
		{"m5.large", "0.1100000000", "marketoption", "CapacityBlock"},
		{"m5.large", "0.1200000000", "capacitystatus", "UnusedCapacityReservation"},
		{"m5.xlarge", "0.0000000000"},
		{"", "0.5000000000"},
	}) {
		attributes := map[string]string{
			"instanceType": p[0], "regionCode": "us-west-2", "productFamily": "Compute Instance", "tenancy": "Shared",
			"operatingSystem": "Linux", "operation": "RunInstances", "preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand",
		}
		for pair := range slices.Chunk(p[2:], 2) {
			attributes[pair[0]] = pair[1]
		}
		matches := true
		for _, f := range query.Filters {
			matches = matches && f.Type == "TERM_MATCH" && attributes[f.Field] == f.Value
		}
		if matches {
			text, _ := json.Marshal(attributes)
			list = append(list, fmt.Sprintf(`{"product":{"attributes":%s},"terms":{"OnDemand":{"SKU.TERM":{"priceDimensions":
				{"SKU.TERM.RATE":{"unit":"Hrs","pricePerUnit":{"USD":%q}}}}}}}`, text, p[1]))
		}
	}
	list, next := page(list, query.NextToken)
	reply := object{"FormatVersion": "aws_v1", "PriceList": list}
	if next != "" {
		reply["NextToken"] = next
	}
	writeJSON(w, reply)
}

// serveAWSSpot knows us-west-2.
func serveAWSSpot(w http.ResponseWriter, r *http.Request) {
	body, signed := signedBody(r, "ec2", "us-west-2")
	query, _ := url.ParseQuery(string(body))
	if !signed || query.Get("Action") != "DescribeSpotPriceHistory" || query.Get("StartTime") == "" {
		Answer(http.StatusUnauthorized, `<Response><Errors><Error><Code>AuthFailure</Code></Error></Errors></Response>`)(w, r)
		return
	}
	var items []string
	for _, p := range [][5]string{
		{"c7a.32xlarge", "Linux/UNIX", "us-west-2a", "1.900000", "10"},
		{"c7a.32xlarge", "Linux/UNIX", "us-west-2a", "2.252700", "12"},
		{"c7a.32xlarge", "Linux/UNIX", "us-west-2a", "1.800000", "11"},
		{"c7a.32xlarge", "Linux/UNIX (Amazon VPC)", "us-west-2b", "2.500000", "11"},
		{"c7a.32xlarge", "Linux/UNIX", "us-west-2c", "3.000000", "11"},
		{"c7a.32xlarge", "SUSE Linux", "us-west-2a", "2.400000", "13"},
		{"m5.large", "Windows", "us-west-2a", "0.130000", "11"},
	} {
		items = append(items, fmt.Sprintf(`<item><instanceType>%s</instanceType><productDescription>%s</productDescription>
			<availabilityZone>%s</availabilityZone><spotPrice>%s</spotPrice><timestamp>2026-08-%sT00:00:00.000Z</timestamp></item>`, p[0], p[1], p[2], p[3], p[4]))
	}
	items, next := page(items, query.Get("NextToken"))
	fmt.Fprintf(w, `<?xml version="1.0" encoding="UTF-8"?><DescribeSpotPriceHistoryResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/">
		<spotPriceHistorySet>%s</spotPriceHistorySet><nextToken>%s</nextToken></DescribeSpotPriceHistoryResponse>`, strings.Join(items, ""), next)
}
