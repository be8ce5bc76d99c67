package daemons

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// label is the state of one label on a node.
type label struct {
	value string
	set   bool
}

func is(value string) label { return label{value, true} }

// unnamed stands for every value that no selector names. No real label can have it.
const unnamed = "(other)"

// conditions are requirements on one label.
type conditions []corev1.NodeSelectorRequirement

// allow reports whether a label meets all the conditions.
func (c conditions) allow(l label) bool {
	for i := range c {
		if !meets(l, &c[i]) {
			return false
		}
	}
	return true
}

// outcomes tells which conditions a label meets. No selector can tell apart two labels with the same outcomes.
func (c conditions) outcomes(l label) string {
	met := make([]byte, len(c))
	for i := range c {
		if meets(l, &c[i]) {
			met[i] = 1
		}
	}
	return string(met)
}

// examples returns labels that between them have every outcome that is possible.
func (c conditions) examples() []label {
	examples := []label{{}, is(unnamed)}
	for _, r := range c {
		for _, value := range r.Values {
			examples = append(examples, is(value))
			if n, err := strconv.ParseInt(value, 10, 64); err == nil {
				examples = append(examples, is(strconv.FormatInt(n-1, 10)), is(strconv.FormatInt(n+1, 10)))
			}
		}
	}
	return examples
}

func meets(l label, r *corev1.NodeSelectorRequirement) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return l.set && slices.Contains(r.Values, l.value)
	case corev1.NodeSelectorOpNotIn:
		return !l.set || !slices.Contains(r.Values, l.value)
	case corev1.NodeSelectorOpExists:
		return l.set
	case corev1.NodeSelectorOpDoesNotExist:
		return !l.set
	default:
		return l.set && len(r.Values) == 1 && compares(l.value, r.Operator, r.Values[0])
	}
}

func compares(value string, operator corev1.NodeSelectorOperator, bound string) bool {
	v, errValue := strconv.ParseInt(value, 10, 64)
	b, errBound := strconv.ParseInt(bound, 10, 64)
	if errValue != nil || errBound != nil {
		return false
	}
	switch operator {
	case corev1.NodeSelectorOpGt:
		return v > b
	case corev1.NodeSelectorOpLt:
		return v < b
	case cluster.OperatorGte:
		return v >= b
	case cluster.OperatorLte:
		return v <= b
	default:
		return false
	}
}

// byLabel holds conditions under the usual names of their labels.
type byLabel map[string]conditions

func (b byLabel) add(requirements ...corev1.NodeSelectorRequirement) {
	for _, r := range requirements {
		b[usualName(r.Key)] = append(b[usualName(r.Key)], r)
	}
}

func equals(key, value string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
}

// usualName maps a label to the one whose value it repeats.
func usualName(key string) string {
	switch key {
	case "beta.kubernetes.io/os":
		return corev1.LabelOSStable
	case "beta.kubernetes.io/arch":
		return corev1.LabelArchStable
	case corev1.LabelInstanceType, azurePrefix + "name":
		return corev1.LabelInstanceTypeStable
	case corev1.LabelFailureDomainBetaZone, "topology.ebs.csi.aws.com/zone", "topology.disk.csi.azure.com/zone":
		return corev1.LabelTopologyZone
	case corev1.LabelFailureDomainBetaRegion:
		return corev1.LabelTopologyRegion
	}
	if rest, ok := strings.CutPrefix(key, "eks.amazonaws.com/instance-"); ok {
		return awsPrefix + rest
	}
	if rest, ok := strings.CutPrefix(key, "kubernetes.azure.com/sku-"); ok {
		return azurePrefix + rest
	}
	return key
}
