package cloud_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/internal/pricing/cloud"
	"github.com/kube-headroom/kube-headroom/internal/pricing/cloud/cloudtest"
)

func regionFor(api cloud.API) string {
	return map[string]string{"aws": "us-west-2", "azure": "westeurope", "gcp": "us-central1"}[api.Provider()]
}

func ec2Error(code, message string) string {
	return fmt.Sprintf("<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors></Response>", code, message)
}

func TestFetchRecoversOnTheSecondPage(t *testing.T) {
	for name, tc := range map[string]struct {
		api   cloud.API
		fault http.HandlerFunc
		wait  time.Duration
	}{
		"Price List throttles": {cloud.AWSPricing, cloudtest.Answer(400, `{"__type":"com.amazon#ThrottlingException"}`), time.Second},
		"token expires":        {cloud.AWSPricing, cloudtest.Answer(400, `{"__type":"ExpiredNextTokenException"}`), 0},
		"EC2 throttles":        {cloud.AWSEC2, cloudtest.Answer(400, ec2Error("RequestLimitExceeded", "")), time.Second},
		"Azure throttles":      {cloud.Azure, cloudtest.Answer(429, "Too many", "x-ms-ratelimit-retailprices-retry-after", "60"), time.Minute},
		"Azure's stray header": {cloud.Azure, cloudtest.Answer(502, "", "x-ms-ratelimit-retailprices-retry-after", "60"), time.Second},
		"Retry-After":          {cloud.GCP, cloudtest.Answer(503, "", "Retry-After", "30"), 30 * time.Second},
		"Retry-After a date":   {cloud.GCP, cloudtest.Answer(429, "", "Retry-After", "Tue, 01 Sep 2026 00:02:00 GMT"), 2 * time.Minute},
		"body is cut":          {cloud.GCP, cloudtest.Answer(200, `{"skus":[`, "Content-Length", "999"), time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			server := cloudtest.New(t)
			client, clock := newClient(server.Config())
			want, err := client.Fetch(t.Context(), tc.api, regionFor(tc.api))
			require.NoError(t, err)

			server.Fail(nil, tc.fault)
			got, err := client.Fetch(t.Context(), tc.api, regionFor(tc.api))
			require.NoError(t, err)
			assert.Equal(t, lines(t, want), lines(t, got))
			assert.GreaterOrEqual(t, slices.Max(clock.Waits()), tc.wait)
			assert.Less(t, slices.Max(clock.Waits()), tc.wait+time.Second)
		})
	}
}

func TestFetchFails(t *testing.T) {
	quoted := cloudtest.AWSKeyID + " " + cloudtest.AWSToken
	for name, tc := range map[string]struct {
		api      cloud.API
		fault    http.HandlerFunc
		requests int
		want     string
	}{
		"on-demand denied": {cloud.AWSPricing, cloudtest.Answer(400, `{"__type":"AccessDeniedException","Message":"no"}`), 1, `HTTP 400 "AccessDeniedException no"; grant pricing:GetProducts`},
		"spot denied":      {cloud.AWSEC2, cloudtest.Answer(403, ec2Error("UnauthorizedOperation", quoted)), 1, `"UnauthorizedOperation <secret> <secret>"; grant ec2:DescribeSpotPriceHistory`},
		"key quoted":       {cloud.GCP, cloudtest.Answer(403, `{"error":{"message":"bad `+cloudtest.GCPKey+`"}}`), 1, `"bad <secret>"; enable the Cloud Billing API`},
		"always down":      {cloud.Azure, cloudtest.Answer(500, ""), 5, "azure prices for westeurope: HTTP 500"},
		"an hour's wait":   {cloud.Azure, cloudtest.Answer(429, "", "Retry-After", "3600"), 1, "HTTP 429"},
		"redirect":         {cloud.GCP, cloudtest.Answer(302, "", "Location", "/elsewhere"), 1, "HTTP 302"},
		"tokens expire":    {cloud.AWSPricing, cloudtest.Answer(400, `{"__type":"InvalidNextTokenException"}`), 2, "InvalidNextTokenException"},
		"a proxy's page":   {cloud.Azure, cloudtest.Answer(200, "<html>Sign in</html>"), 1, "reading the reply"},
		"other XML":        {cloud.AWSEC2, cloudtest.Answer(200, "<html>Sign in</html>"), 1, "reading the reply"},
		"other JSON":       {cloud.Azure, cloudtest.Answer(200, "{}"), 1, "no list of items"},
		"empty":            {cloud.GCP, cloudtest.Answer(200, `{"skus":[]}`), 1, "no prices for us-central1"},
		"endless":          {cloud.GCP, cloudtest.Answer(200, `{"nextPageToken":"again"}`), 2, "pages do not end"},
		"huge":             {cloud.GCP, cloudtest.Answer(200, strings.Repeat(" ", 33<<20)), 1, "larger than 32 MiB"},
		"per month":        {cloud.Azure, cloudtest.AzurePrices(map[string]float64{"Standard_D4as_v5": 151.84}), 1, "1 of 1 prices are absurd"},
		"nearly free":      {cloud.Azure, cloudtest.AzurePrices(map[string]float64{"Standard_D4as_v5": 0.002}), 1, "absurd"},
		"negative":         {cloud.Azure, cloudtest.AzurePrices(map[string]float64{"Standard_New": -1}), 1, "absurd"},
		"NaN": {cloud.AWSEC2, cloudtest.Answer(200, `<DescribeSpotPriceHistoryResponse><spotPriceHistorySet><item><instanceType>m5.large</instanceType>
			<productDescription>Linux/UNIX</productDescription><availabilityZone>us-west-2a</availabilityZone><spotPrice>NaN</spotPrice>
			</item></spotPriceHistorySet></DescribeSpotPriceHistoryResponse>`), 1, "absurd"},
	} {
		t.Run(name, func(t *testing.T) {
			server := cloudtest.New(t)
			server.Fail(slices.Repeat([]http.HandlerFunc{tc.fault}, 10)...)
			client, _ := newClient(server.Config())
			reply, err := client.Fetch(t.Context(), tc.api, regionFor(tc.api))
			require.ErrorContains(t, err, tc.want)
			assert.Empty(t, reply.Rows)
			assert.Len(t, server.Requests(), tc.requests)
		})
	}
}

func TestFetchDropsOneAbsurdPriceAmongMany(t *testing.T) {
	prices := map[string]float64{"Standard_D4as_v5": 208}
	for i := range 10 {
		prices[fmt.Sprintf("Standard_New%d", i)] = 1
	}
	server := cloudtest.New(t)
	server.Fail(cloudtest.AzurePrices(prices))
	client, _ := newClient(server.Config())
	reply, err := client.Fetch(t.Context(), cloud.Azure, "westeurope")
	require.NoError(t, err)
	assert.Len(t, reply.Rows, 10)
	require.Len(t, reply.Dropped, 1)
	assert.Equal(t, "Standard_D4as_v5", reply.Dropped[0].InstanceType)
}

func TestFetchStaysWithItsEndpoint(t *testing.T) {
	other, server := cloudtest.New(t), cloudtest.New(t)
	server.Fail(cloudtest.Answer(200, `{"Items":[],"NextPageLink":"`+other.URL+`/x?$filter=a and armRegionName eq 'westeurope'"}`))
	client, _ := newClient(server.Config())
	reply, err := client.Fetch(t.Context(), cloud.Azure, "westeurope")
	require.NoError(t, err)
	assert.Len(t, reply.Rows, 5)
	assert.Empty(t, other.Requests())
}

func TestFetchLeavesASilentServer(t *testing.T) {
	server := cloudtest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.Fail(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	client, _ := newClient(server.Config())
	_, err := client.Fetch(ctx, cloud.Azure, "westeurope")
	require.ErrorIs(t, err, context.Canceled)
}
