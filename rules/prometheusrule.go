package rules

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Metadata is that of a Kubernetes object. Only the name is required.
type Metadata struct {
	Name, Namespace string
	Labels          map[string]string
}

// PrometheusRule returns the rules as an object for the Prometheus Operator.
func PrometheusRule(o Options, m Metadata) ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	groups, err := o.render()
	if err != nil {
		return nil, err
	}
	metadata := fmt.Sprintf("\nname: %q", m.Name)
	if m.Namespace != "" {
		metadata += fmt.Sprintf("\nnamespace: %q", m.Namespace)
	}
	if len(m.Labels) > 0 {
		metadata += "\nlabels:" + indent(mapping(m.Labels), "  ")
	}
	return fmt.Appendf(nil, "%sapiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata:%s\nspec:%s",
		header, indent(metadata, "  "), indent("\n"+groups, "  ")), nil
}

func (m Metadata) validate() error {
	if problems := validation.IsDNS1123Subdomain(m.Name); len(problems) > 0 {
		return fmt.Errorf("name %q: %s", m.Name, problems[0])
	}
	if problems := validation.IsDNS1123Label(m.Namespace); m.Namespace != "" && len(problems) > 0 {
		return fmt.Errorf("namespace %q: %s", m.Namespace, problems[0])
	}
	for key, value := range m.Labels {
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			return fmt.Errorf("metadata label %s=%s: %s", key, value, strings.Join(problems, "; "))
		}
	}
	return nil
}
