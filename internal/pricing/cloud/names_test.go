package cloud

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

func TestGCPDescriptions(t *testing.T) {
	for what, want := range map[string]gcpResource{
		"N2D AMD Instance Core":                                              {"n2d", perCore},
		"Spot Preemptible C4A Arm Instance Ram":                              {"c4a", perGiB},
		"Preemptible N1 Predefined Instance Core":                            {"n1", perCore},
		"Compute optimized Core":                                             {"c2", perCore},
		"Compute optimized Instance Ram":                                     {"c2", perGiB},
		"Memory-optimized Instance Core":                                     {"m1", perCore},
		"M3 Memory-optimized Instance Ram":                                   {"m3", perGiB},
		"Custom Instance Core":                                               {"n1-custom", perCore},
		"Custom Extended Instance Ram":                                       {"n1-custom-ext", perGiB},
		"N2D AMD Custom Instance Ram":                                        {"n2d-custom", perGiB},
		"Nvidia L4 GPU":                                                      {"nvidia-l4", perGPU},
		"Nvidia L4 GPU attached to preemptible VMs":                          {"nvidia-l4", perGPU},
		"Nvidia Tesla A100 80GB GPU":                                         {"nvidia-a100-80gb", perGPU},
		"Spot Preemptible Small Instance with 1 VCPU":                        {"g1-small", perMachine},
		"Memory Optimized Upgrade Premium for Memory-optimized Instance Ram": {"m2-premium", perGiB},
	} {
		got, ok := gcpResourceOf(what + " running in Paris")
		assert.True(t, ok, what)
		assert.Equal(t, want, got, what)
	}
	for _, description := range []string{
		"Sole Tenancy Instance Core running in Paris", "N2D AMD Sole Tenancy Instance Ram running in Paris",
		"Commitment v1: N2 Cpu in Paris for 1 Year", "Reserved Nvidia L4 GPU running in Paris", "Storage PD Capacity",
	} {
		_, ok := gcpResourceOf(description)
		assert.False(t, ok, description)
	}
}

func TestM2PaysAPremiumOnM1(t *testing.T) {
	rates := gcpRates{{"m1", perCore}: 1, {"m1", perGiB}: 0.5, {"m2-premium", perCore}: 0.25, {"m2-premium", perGiB}: 0.125}
	usd, ok := rates.machine(ratecard.Shape{Name: "m2-ultramem-208", Cores: 208, MemoryMiB: 5888 << 10})
	require.True(t, ok)
	assert.InDelta(t, 208*1.25+5888*0.625, usd, 1e-9)
}

func TestAWSEndpoints(t *testing.T) {
	for region, want := range map[string]string{"ap-southeast-1": "ap-south-1", "eu-west-1": "eu-central-1", "sa-east-1": "us-east-1"} {
		service, signingRegion, endpoint := awsEndpoint(AWSPricing, region)
		assert.Equal(t, []string{"pricing", want, "https://api.pricing." + want + ".amazonaws.com"}, []string{service, signingRegion, endpoint})
		service, signingRegion, endpoint = awsEndpoint(AWSEC2, region)
		assert.Equal(t, []string{"ec2", region, "https://ec2." + region + ".amazonaws.com"}, []string{service, signingRegion, endpoint})
	}
}

func TestEveryKnownRegionPassesTheCheck(t *testing.T) {
	for _, p := range ratecard.Load().Providers {
		require.NotEmpty(t, p.Regions)
		for _, r := range p.Regions {
			require.NoError(t, CheckRegion(p.Name, r.Name))
		}
	}
}

func TestParseEndpoint(t *testing.T) {
	api, address, err := ParseEndpoint("aws-ec2=http://127.0.0.1:8080/ec2/")
	require.NoError(t, err)
	assert.Equal(t, AWSEC2, api)
	assert.Equal(t, "http://127.0.0.1:8080/ec2", address)
	for _, bad := range []string{"aws=http://127.0.0.1", "gcp", "gcp=127.0.0.1", "gcp=http://me:hush@127.0.0.1", "gcp=http://127.0.0.1?key=hush"} {
		_, _, err := ParseEndpoint(bad)
		require.Error(t, err, bad)
		assert.NotContains(t, err.Error(), "hush")
	}
}
