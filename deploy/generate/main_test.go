package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChartFilesAreCurrent(t *testing.T) {
	files, err := chartFiles()
	require.NoError(t, err)
	for name, want := range files {
		saved, err := os.ReadFile(filepath.Join(chartDir, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, saved), "the chart's %s is out of date; run make generate", name)
	}
	saved, err := os.ReadDir(filepath.Join(chartDir, "files"))
	require.NoError(t, err)
	for _, entry := range saved {
		_, generated := files["files/"+entry.Name()]
		assert.True(t, generated, "nothing generates the chart's files/%s; remove it", entry.Name())
	}
}
