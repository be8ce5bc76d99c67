package daemons

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/pricing/ratecard"
)

func roomFor(instanceType string, objects ...runtime.Object) room {
	c := catalog{card: ratecard.Load()}
	p := &plans(clustertest.Snapshot(objects...), c.card)[0]
	return newSizer(p, p.requirements()).roomOf(c.named(p.provider, instanceType))
}

func TestAllocatableOnAWS(t *testing.T) {
	const disks = "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 10Gi}}, {deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}]"
	for _, c := range []struct{ instanceType, class, want string }{
		// The first row is in Karpenter's published table of instance types.
		{"m5.large", "", "cpu=1930m memory=6903Mi ephemeral-storage=17Gi pods=29"},
		{"c7a.32xlarge", "", "cpu=127610m memory=234021Mi ephemeral-storage=17Gi pods=737"},
		{"m6g.large", "", "cpu=1930m memory=6844Mi ephemeral-storage=17Gi pods=29"},
		{"m5.large", "kubelet: {maxPods: 110}, " + disks, "cpu=1930m memory=6903Mi ephemeral-storage=8Gi pods=110"},
		{"m5.large", "kubelet: {podsPerCore: 4}", "cpu=1930m memory=6903Mi ephemeral-storage=17Gi pods=8"},
		{
			"m5.large", "amiSelectorTerms: [{alias: bottlerocket@latest}], kubelet: {maxPods: 110, podsPerCore: 4}, " + disks,
			"cpu=1930m memory=6012Mi ephemeral-storage=89Gi pods=110",
		},
		{"m5.large", "amiFamily: Windows2022", "cpu=1930m memory=6012Mi ephemeral-storage=44Gi pods=110"},
		{
			"m5.large", "kubelet: {kubeReserved: {cpu: 0, memory: 1Gi}, systemReserved: {cpu: 100m, ephemeral-storage: 2Gi}}",
			"cpu=1900m memory=6453Mi ephemeral-storage=15Gi pods=29",
		},
		{"m5.large", "kubelet: {evictionHard: {memory.available: 500Mi, nodefs.available: 25%}}", "cpu=1930m memory=6503Mi ephemeral-storage=14Gi pods=29"},
		{"m5.large", "kubelet: {evictionHard: {memory.available: 100%}, systemReserved: {cpu: 9}}", "memory=7003Mi ephemeral-storage=17Gi pods=29"},
		{
			"m5.large", "blockDeviceMappings: [{deviceName: /dev/sdz, rootVolume: true, ebs: {volumeSize: 50Gi}}]",
			"cpu=1930m memory=6903Mi ephemeral-storage=44Gi pods=29",
		},
	} {
		r := roomFor(c.instanceType, nodePool(t, ""), ec2Class(t, c.class))
		for resource, want := range clustertest.Resources(c.want).All() {
			assert.Equal(t, exactly(want), r.of(resource), "%s of %+v", resource, c)
		}
	}
}

func TestOlderPoolsHoldTheKubeletSettings(t *testing.T) {
	r := roomFor("m5.large",
		clustertest.Custom(t, `{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: p},
			spec: {providerRef: {name: c}, kubeletConfiguration: {maxPods: 20}}}`),
		clustertest.Custom(t, `{apiVersion: karpenter.k8s.aws/v1alpha1, kind: AWSNodeTemplate, metadata: {name: c},
			spec: {blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 10Gi}}]}}`),
		ec2Class(t, ""),
	)
	assert.Equal(t, exactly(20), r.pods)
	assert.Equal(t, exactly(8*gibibyte), r.storage)
}

func TestAllocatableOnAzure(t *testing.T) {
	r := roomFor("Standard_D4s_v5", nodePool(t, ""), aksClass(t, "osDiskSizeGB: 100, maxPods: 50"))
	assert.Equal(t, exactly(3860), r.cpu)
	assert.InDelta(t, 16384*0.925-2662-750, float64(r.memory.least)/mebibyte, 1)
	assert.Equal(t, exactly(50), r.pods)
	assert.Equal(t, span{85 * gibibyte, 100 * gibibyte}, r.storage)
}
