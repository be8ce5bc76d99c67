package saved

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func TestReadsEveryTestCluster(t *testing.T) {
	paths, err := filepath.Glob("../../../test/clusters/*/cluster.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		files, err := Read([]string{path}, nil, cluster.NewConverter())
		require.NoError(t, err)
		require.NotZero(t, len(files.Snapshot().Hosts)+len(files.Snapshot().Pools)+len(files.Snapshot().Unregistered), path)
	}
}
