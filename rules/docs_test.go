package rules

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryAlertIsDocumented(t *testing.T) {
	alerts := decode(t, render(t, Defaults())).alerts()
	manual := string(read(t, "../docs/alerts.md"))
	for name, alert := range alerts {
		assert.Contains(t, manual, fmt.Sprintf("| [%s](runbooks/%[1]s.md) | %s |", name, alert.Labels["severity"]))
		assert.Regexp(t, "(?s)^# "+name+"\n.*## Meaning\n.*## Impact\n.*## Diagnosis\n.*```sh\n.*## Mitigation\n",
			string(read(t, "../docs/runbooks/"+name+".md")))
	}
	runbooks, err := filepath.Glob("../docs/runbooks/*.md")
	require.NoError(t, err)
	assert.Len(t, runbooks, len(alerts), "a runbook has no alert")
}

func TestDocumentedQueriesAreValid(t *testing.T) {
	pages, err := filepath.Glob("../docs/runbooks/*.md")
	require.NoError(t, err)
	known := checkPack(t)
	query := regexp.MustCompile("(?s)```promql\n(.*?)```|`(\\w+:headroom_[\\w:]+)`")
	for _, page := range append(pages, "../docs/alerts.md") {
		for _, m := range query.FindAllStringSubmatch(string(read(t, page)), -1) {
			_, err := known.labelsOf(m[1] + m[2])
			assert.NoError(t, err, page)
		}
	}
}
