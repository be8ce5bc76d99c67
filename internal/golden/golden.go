// Package golden compares output with checked-in files. UPDATE_GOLDEN=1 rewrites the files instead.
package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// File checks that a file holds exactly got.
func File(t *testing.T, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
		return
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "%s is out of date; if the change is meant, run this test with UPDATE_GOLDEN=1", path)
}

const marker = "<!-- The rest of this page is generated: run `make generate`. -->\n"

// Tail checks the generated end of a page, which follows its marker line.
func Tail(t *testing.T, path, got string) {
	t.Helper()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	head, _, found := strings.Cut(string(page), marker)
	require.True(t, found, "%s lacks the line %s", path, marker)
	File(t, path, head+marker+got)
}
