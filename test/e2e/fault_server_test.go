//go:build e2e && unix

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/util/cert"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// testLoad has more clients than the server takes at once, while the cluster changes. With RACE=1 it looks for races.
func (s *faultSite) testLoad(t *testing.T) {
	e := s.launch(t, s.Kubeconfig, "--web.max-requests=2")
	change := s.stage(t, e, "load")
	before := e.Scrape(t).Value(t, "go_goroutines")

	stalled, err := net.Dial("tcp", e.Address)
	require.NoError(t, err)
	defer stalled.Close()
	fmt.Fprint(stalled, "GET /metrics HTTP/1.1\r\n")

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var clients sync.WaitGroup
	for _, path := range []string{"/metrics", "/", "/api/v1/report"} {
		for range 6 {
			clients.Go(func() {
				for range 5 {
					assert.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, statusFrom(t, client, e.URL+path), path)
				}
			})
		}
	}
	change()
	clients.Wait()
	s.requireCaughtUp(t, e, "load")
	assert.Equal(t, http.StatusNotFound, statusFrom(t, client, e.URL+"/debug/pprof/"))

	require.NoError(t, stalled.SetReadDeadline(time.Now().Add(program.Patience)))
	_, err = io.ReadAll(stalled)
	require.NoError(t, err, "the server hangs up on a request that never ends")
	e.Await(t, func() error {
		if after := e.Scrape(t).Value(t, "go_goroutines"); after > before+10 {
			return fmt.Errorf("there are %v goroutines, up from %v", after, before)
		}
		return nil
	})
	assert.Zero(t, e.Stop(t))
}

func (s *faultSite) testWebConfig(t *testing.T) {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost)
	require.NoError(t, err)
	config := program.WriteFile(t, "web.yml", fmt.Sprintf("{tls_server_config: {cert: %q, key: %q}, basic_auth_users: {me: %q}}", chain, key, hash))

	address, probes := program.FreeAddress(t), program.FreeAddress(t)
	e := &harness.Exporter{URL: "http://" + probes, Process: program.Start(t, program.Command(t, harness.Binary(t), "serve",
		"--kubeconfig="+s.Kubeconfig, "--web.config.file="+config, "--web.listen-address="+address, "--web.probe-address="+probes))}
	e.WaitReady(t)
	awaitLogLine(t, e, "TLS is enabled")

	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(chain))
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for _, path := range []string{"/metrics", "/", "/api/v1/report"} {
		assert.Equal(t, http.StatusUnauthorized, statusFrom(t, client, "https://"+address+path), path)
		assert.Equal(t, http.StatusOK, statusFrom(t, client, "https://me:sesame@"+address+path), path)
		assert.Equal(t, http.StatusNotFound, statusFrom(t, client, e.URL+path), path)
	}
}

func statusFrom(t *testing.T, client *http.Client, url string) int {
	response, err := client.Get(url)
	if !assert.NoError(t, err) {
		return 0
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	assert.NoError(t, err)
	return response.StatusCode
}
