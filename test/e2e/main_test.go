//go:build e2e

// Package e2e tests the built program against real servers. Run it with `make e2e`.
package e2e

import (
	"os"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// TestMain builds the exporter once for all the tests.
func TestMain(m *testing.M) {
	if status := program.Main(func(t program.T) {
		program.Check(t, os.Setenv(harness.BinaryVariable, harness.Binary(t)), "naming the binary")
	}); status != 0 {
		os.Exit(status)
	}
	m.Run()
}
