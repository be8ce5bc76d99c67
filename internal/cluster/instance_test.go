package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/cluster/clustertest"
)

func TestEveryPlatformsLabels(t *testing.T) {
	type facts struct {
		provider, region, pool string
		bought                 cluster.CapacityType
	}
	for _, test := range []struct {
		providerID, labels string
		want               facts
	}{
		{"aws:///us-west-2b/i-1", "karpenter.sh/nodepool=a,karpenter.sh/capacity-type=reserved", facts{"aws", "us-west-2", "a", cluster.Reserved}},
		{"aws:///us-gov-west-1a/i-1", "karpenter.sh/provisioner-name=a", facts{"aws", "us-gov-west-1", "a", cluster.OnDemand}},
		{"aws:///us-west-2-lax-1a/i-1", "alpha.eksctl.io/nodegroup-name=a,lifecycle=Ec2Spot", facts{"aws", "", "a", cluster.Spot}},
		{"", "eks.amazonaws.com/nodegroup=a,eks.amazonaws.com/capacityType=SPOT", facts{"aws", "", "a", cluster.Spot}},
		{"aws:///eu-west-1a/i-1", "kops.k8s.io/instancegroup=a,node-role.kubernetes.io/spot-worker=true", facts{"aws", "eu-west-1", "a", cluster.Spot}},
		{"gce://p/us-central1-a/n", "cloud.google.com/gke-nodepool=a,cloud.google.com/gke-provisioning=preemptible", facts{"gcp", "us-central1", "a", cluster.Spot}},
		{"gce://p/us-central1-a/n", "cloud.google.com/gke-spot=false", facts{"gcp", "us-central1", "", cluster.OnDemand}},
		{"azure:///subscriptions/s", "agentpool=a,failure-domain.beta.kubernetes.io/region=eastus,kubernetes.azure.com/priority=spot", facts{"azure", "eastus", "a", cluster.Spot}},
		{"azure:///subscriptions/s", "topology.kubernetes.io/zone=0", facts{"azure", "", "", cluster.OnDemand}},
		{"hcloud://1", "hcloud/node-group=a,topology.kubernetes.io/region=fsn1", facts{"hcloud", "fsn1", "a", cluster.OnDemand}},
		{"openstack:///1", "cluster.x-k8s.io/interruptible=", facts{"openstack", "", "", cluster.Spot}},
		{"", "example.com/team=mine,karpenter.sh/nodepool=a", facts{"", "", "mine", cluster.OnDemand}},
	} {
		node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: test.providerID}}
		var err error
		node.Labels, err = labels.ConvertSelectorToLabelsMap(test.labels)
		require.NoError(t, err)
		got := cluster.NewConverter("example.com/team").Node(node)
		assert.Equal(t, test.want, facts{got.Provider, got.Region, got.Pool, got.CapacityType}, test.labels)
	}
}

func TestMIGInstancesAreNotGPUs(t *testing.T) {
	instance := func(labels map[string]string) cluster.Instance {
		return cluster.NewConverter().Node(clustertest.Node("a", func(n *corev1.Node) { n.Labels = labels })).Instance
	}
	assert.EqualValues(t, 8, instance(map[string]string{"nvidia.com/gpu.product": "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb", "nvidia.com/gpu.count": "56"}).PhysicalGPUs)
	assert.EqualValues(t, 6, instance(map[string]string{
		"cloud.google.com/gke-gpu-partition-size": "2g.10gb", "cloud.google.com/gke-max-shared-clients-per-gpu": "2",
	}).GPUSharing)
	assert.Equal(t, cluster.Spot, instance(map[string]string{"node-lifecycle": "spot"}).CapacityType)
}
