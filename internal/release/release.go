// Package release tells which build of the program is running.
package release

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/prometheus/common/version"
)

// Info identifies a build.
type Info struct {
	Version, Revision, GoVersion string
}

// Current prefers what the linker stamped into github.com/prometheus/common/version,
// and falls back to the module version that `go install` records.
func Current() Info {
	var module string
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" {
		module = build.Main.Version
	}
	return Info{
		Version:   strings.TrimPrefix(cmp.Or(version.Version, module, "devel"), "v"),
		Revision:  version.GetRevision(),
		GoVersion: runtime.Version(),
	}
}

func (i Info) String() string {
	return fmt.Sprintf("kube-headroom, version %s (revision %s, %s, %s/%s)",
		i.Version, i.Revision, i.GoVersion, runtime.GOOS, runtime.GOARCH)
}
