// Command generate writes the parts of the Helm chart that come from the rules and the dashboards.
package main

//go:generate go run .
//go:generate sh -c "m=$DOLLAR(../manifests.sh) && printf '%s\\n' \"${DOLLAR}m\" >../manifests/kube-headroom.yaml"

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/dashboards"
	"github.com/kube-headroom/kube-headroom/rules"
)

const chartDir = "../helm/kube-headroom"

func main() {
	files, err := chartFiles()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(chartDir, name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// chartFiles returns the generated files by their paths in the chart.
func chartFiles() (map[string][]byte, error) {
	template, defaults := rules.Template()
	settings, err := yaml.Marshal(defaults)
	if err != nil {
		return nil, err
	}
	schema, err := valuesSchema()
	if err != nil {
		return nil, fmt.Errorf("building the values schema: %w", err)
	}
	const header = "# Generated from rules/ by `make generate`. DO NOT EDIT.\n"
	files := map[string][]byte{
		"files/rules.yaml":          append([]byte(header), template...),
		"files/rules.defaults.yaml": append([]byte(header), settings...),
		"values.schema.json":        schema,
	}

	// Build takes only a real matcher, which then gives way to the chart's placeholder.
	boards, err := dashboards.Build(dashboards.Settings{Selector: "SELECTOR=''", ClusterLabel: "CLUSTER_LABEL"})
	if err != nil {
		return nil, err
	}
	for _, board := range boards {
		var compact bytes.Buffer
		if err := json.Compact(&compact, bytes.ReplaceAll(board.JSON, []byte("SELECTOR=''"), []byte("SELECTOR"))); err != nil {
			return nil, err
		}
		files["files/"+board.Name] = append(compact.Bytes(), '\n')
	}
	return files, nil
}
