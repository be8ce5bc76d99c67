package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/crypto/bcrypt"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func saying(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

func configFor(t *testing.T, args ...string) Config {
	app := kingpin.New("test", "")
	flags := AddFlags(app.Command("serve", "").Default(), program.FreeAddress(t))
	_, err := app.Parse(args)
	require.NoError(t, err)
	return Config{
		Flags: flags, Metrics: saying("metrics"), Pages: saying("page"),
		Ready: func() bool { return true }, Log: slog.New(slog.DiscardHandler),
	}
}

// start returns the server's address, and a function that stops it and returns the result of Run.
func start(t *testing.T, config Config) (address string, stop func() error) {
	server, err := New(config)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- server.Run(ctx) }()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		assert.NoError(t, stop())
	})
	address = (*config.Flags.Web.WebListenAddresses)[0]
	awaitListener(t, address)
	return address, stop
}

func awaitListener(t *testing.T, address string) {
	program.Eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// get returns the status, with the body if that is 200.
func get(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode)
	}
	return "200 " + string(body)
}

func TestRoutes(t *testing.T) {
	var ready atomic.Bool
	config := configFor(t, "--web.telemetry-path=/scrape")
	config.Ready = ready.Load
	address, _ := start(t, config)
	for path, want := range map[string]string{
		"/healthz": "200 ok\n", "/readyz": "503", "/scrape": "200 metrics",
		"/": "200 page", "/api/v1/report": "200 page", "/metrics": "200 page", "/debug/pprof/cmdline": "200 page",
	} {
		assert.Equal(t, want, get(http.DefaultClient, "http://"+address+path), path)
	}
	ready.Store(true)
	assert.Equal(t, "200 ok\n", get(http.DefaultClient, "http://"+address+"/readyz"))
}

func TestProfilesOnRequest(t *testing.T) {
	address, _ := start(t, configFor(t, "--web.enable-pprof"))
	assert.Contains(t, get(http.DefaultClient, "http://"+address+"/debug/pprof/goroutine?debug=1"), "goroutine profile")
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ arg, want string }{
		{"--web.telemetry-path=metrics", "not a plain path"},
		{"--web.telemetry-path=/{a", "not a plain path"},
		{"--web.telemetry-path=/", "serves something else"},
		{"--web.telemetry-path=/readyz", "serves something else"},
		{"--web.max-requests=-1", "use 0 for no limit"},
		{"--web.config.file=" + filepath.Join(t.TempDir(), "absent.yml"), "absent.yml"},
		{"--web.config.file=" + program.WriteFile(t, "web.yml", "basic_auth_users: {me: plain}"), "web.yml"},
	} {
		_, err := New(configFor(t, c.arg))
		assert.ErrorContains(t, err, c.want, c.arg)
	}
}

func TestAddressInUse(t *testing.T) {
	taken, _ := start(t, configFor(t))
	for _, flag := range []string{"--web.listen-address", "--web.probe-address"} {
		server, err := New(configFor(t, flag+"="+taken))
		require.NoError(t, err)
		assert.ErrorContains(t, server.Run(t.Context()), "choose another address with "+flag)
	}
}

func TestTLSAndPasswordGuardAllButTheProbeAddress(t *testing.T) {
	// Only its certificate, and a client that trusts it, are of use.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "web.yml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "{tls_server_config: {cert: %q, key: %q}, basic_auth_users: {me: %q}}",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), hash), 0o600))

	probes := program.FreeAddress(t)
	address, _ := start(t, configFor(t, "--web.config.file="+file, "--web.probe-address="+probes, "--web.enable-pprof"))
	awaitListener(t, probes)
	for _, path := range []string{"/", "/metrics", "/api/v1/report", "/debug/pprof/"} {
		assert.Equal(t, "401", get(donor.Client(), "https://"+address+path), path)
		assert.Equal(t, "401", get(donor.Client(), "https://me:wrong@"+address+path), path)
		assert.Contains(t, get(donor.Client(), "https://me:sesame@"+address+path), "200 ", path)
		assert.NotContains(t, get(http.DefaultClient, "http://me:sesame@"+address+path), "200 ", path)
		assert.Equal(t, "404", get(http.DefaultClient, "http://"+probes+path), path)
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		assert.Equal(t, "200 ok\n", get(http.DefaultClient, "http://"+probes+path), path)
	}
}

func TestStuckPagesHoldUpNothingElse(t *testing.T) {
	config := configFor(t, "--web.max-requests=2")
	config.Pages = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	synctest.Test(t, func(t *testing.T) {
		routes := config.routes()
		status := func(path string) int {
			recorder := httptest.NewRecorder()
			routes.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
			return recorder.Code
		}
		began := time.Now()
		var stuck sync.WaitGroup
		for range 2 {
			stuck.Go(func() { status("/") })
		}
		synctest.Wait()
		assert.Equal(t, http.StatusServiceUnavailable, status("/"))
		assert.Equal(t, http.StatusOK, status("/metrics"))
		assert.Equal(t, http.StatusOK, status("/healthz"))
		stuck.Wait()
		assert.Equal(t, writeTimeout, time.Since(began))
	})
}

func TestScrapesTakeTurnsUnderLoad(t *testing.T) {
	var running atomic.Int32
	config := configFor(t, "--web.max-requests=3")
	config.Metrics = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		assert.LessOrEqual(t, running.Add(1), int32(3))
		time.Sleep(time.Millisecond)
		running.Add(-1)
	})
	address, _ := start(t, config)
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			for range 10 {
				assert.Equal(t, "200 ", get(http.DefaultClient, "http://"+address+"/metrics"))
			}
		})
	}
	clients.Wait()
}

func TestShutdownLetsAScrapeFinish(t *testing.T) {
	entered, finish := make(chan struct{}), make(chan struct{})
	config := configFor(t)
	config.Metrics = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(entered)
		<-finish
		fmt.Fprint(w, "whole")
	})
	address, stop := start(t, config)
	var wg sync.WaitGroup
	wg.Go(func() { assert.Equal(t, "200 whole", get(http.DefaultClient, "http://"+address+"/metrics")) })
	<-entered
	wg.Go(func() { assert.NoError(t, stop()) })
	require.Eventually(t, func() bool { return get(http.DefaultClient, "http://"+address+"/healthz") != "200 ok\n" }, time.Minute, time.Millisecond)
	close(finish)
	wg.Wait()
}
