//go:build release && linux

package release

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

const certificates = "/etc/ssl/certs/ca-certificates.crt"

// store is a buildah storage of the test's own, which needs no registry and no container runtime.
type store []string

func (s store) buildah(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, program.Root(t), nil, "buildah", slices.Concat(s, args)...)
}

func TestImage(t *testing.T) {
	require.Zero(t, os.Geteuid(), "buildah's chroot isolation needs root to run as another user")
	s := store{"--storage-driver=vfs", "--root=" + t.TempDir(), "--runroot=" + t.TempDir()}
	s.makeBuilder(t, "localhost/builder")

	run(t, program.Root(t), nil, "go", "list", "-deps", "./cmd/kube-headroom") // Downloads what the builder cannot.
	s.buildah(t, "build", "--isolation=chroot", "--pull-never", "--platform=linux/"+runtime.GOARCH, "--tag=localhost/kube-headroom",
		"--build-arg=BUILDER=localhost/builder", "--build-arg=VERSION="+version,
		"--volume="+goEnv(t, "GOCACHE")+":/host/build", "--volume="+goEnv(t, "GOMODCACHE")+":/host/modules", ".")

	var image struct {
		OCIv1 struct {
			Config struct {
				Entrypoint []string
				Labels     map[string]string
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(s.buildah(t, "inspect", "--type=image", "localhost/kube-headroom")), &image))
	assert.Equal(t, version, image.OCIv1.Config.Labels["org.opencontainers.image.version"])
	archive := filepath.Join(t.TempDir(), "image.tar")
	s.buildah(t, "push", "--disable-compression=false", "localhost/kube-headroom", "oci-archive:"+archive)
	info, err := os.Stat(archive)
	require.NoError(t, err)
	t.Logf("the image takes %s, and %.1f MB compressed",
		s.buildah(t, "images", "--format={{.Size}}", "localhost/kube-headroom"), float64(info.Size())/1e6)

	container := s.buildah(t, "from", "--pull-never", "localhost/kube-headroom")
	root := s.buildah(t, "mount", container)
	assert.FileExists(t, filepath.Join(root, certificates))
	binary, err := elf.Open(filepath.Join(root, image.OCIv1.Config.Entrypoint[0]))
	require.NoError(t, err)
	defer binary.Close()
	assert.Nil(t, binary.Section(".interp"), "the binary is not static")

	address := serveDemo(t, "buildah", slices.Concat(s, []string{"run", "--isolation=chroot", container, "--"}, image.OCIv1.Config.Entrypoint)...)
	assert.Equal(t, "65534", ownerOfListener(t, address))
}

// makeBuilder makes an image of the local Go toolchain, shell and certificates.
func (s store) makeBuilder(t *testing.T, name string) {
	t.Helper()
	container := s.buildah(t, "from", "scratch")
	root := s.buildah(t, "mount", container)
	libraries := regexp.MustCompile(`/\S+`).FindAllString(run(t, "/", nil, "ldd", "/bin/sh"), -1)
	run(t, "/", nil, "cp", slices.Concat([]string{"--dereference", "--parents", "/bin/sh", certificates}, libraries, []string{root})...)
	run(t, root, nil, "cp", "--recursive", "--dereference", goEnv(t, "GOROOT"), "goroot")
	run(t, root, nil, "mkdir", "--mode=1777", "tmp")
	s.buildah(t, "config", "--env=PATH=/goroot/bin:/bin", "--env=GOROOT=/goroot", "--env=GOTOOLCHAIN=local", "--env=GOPROXY=off",
		"--env=GOCACHE=/host/build", "--env=GOMODCACHE=/host/modules", container)
	s.buildah(t, "commit", "--rm", container, name)
}

// ownerOfListener asks the kernel which user listens on a loopback address.
func ownerOfListener(t *testing.T, address string) string {
	t.Helper()
	sockets, err := os.ReadFile("/proc/net/tcp")
	require.NoError(t, err)
	const local, state, uid, listening = 1, 3, 7, "0A"
	port := fmt.Sprintf(":%04X", netip.MustParseAddrPort(address).Port())
	for line := range strings.Lines(string(sockets)) {
		if f := strings.Fields(line); strings.HasSuffix(f[local], port) && f[state] == listening {
			return f[uid]
		}
	}
	return "nobody listens"
}
