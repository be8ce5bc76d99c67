package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRulesCommand(t *testing.T) {
	checkedIn, err := os.ReadFile("../../rules/headroom.rules.yaml")
	require.NoError(t, err)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 0, string(checkedIn)},
		{"--set HeadroomDrainBlocked.for=5m", 0, ">= 300)"},
		{`--selector job="other" --cluster-label k8s`, 0, `sum by (k8s, instance) (headroom_spend_usd_per_hour{job="other"})`},
		{"--severity HeadroomNodePinned=page --label HeadroomNodePinned.wiki=https://example.com/?a=b", 0, "severity: \"page\"\n          \"wiki\": \"https://example.com/?a=b\""},
		{"-o prometheusrule --namespace monitoring --metadata-label release=stack", 0, "namespace: \"monitoring\"\n  labels:\n    \"release\": \"stack\""},
		{"--list-settings", 0, "HeadroomSpendSpike.ratio=1.5 "},
		{"--disable DrainBlocked", exitError, "the nearest is HeadroomDrainBlocked"},
		{"--namespace monitoring", exitError, "add -o prometheusrule"},
	} {
		var output strings.Builder
		status := run(t.Context(), strings.Fields("kube-headroom rules "+c.args), &process{stdout: &output, stderr: &output, getenv: func(string) string { return "" }})
		assert.Equal(t, c.status, status, c.args)
		assert.Contains(t, output.String(), c.want, c.args)
	}
}
