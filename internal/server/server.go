// Package server serves the metrics, the pages and the probes over HTTP.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
	"golang.org/x/sync/errgroup"
)

const (
	readTimeout  = 10 * time.Second
	writeTimeout = time.Minute
	// idleTimeout outlasts any usual scrape interval, so that Prometheus keeps its connection.
	idleTimeout = 5 * time.Minute
	// shutdownTimeout is well within a pod's default grace period.
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 64 << 10
)

// Config is what a Server serves, and how. Every field is required.
type Config struct {
	Flags   *Flags
	Metrics http.Handler
	// Pages gets every route that the server does not know.
	Pages http.Handler
	Ready func() bool
	Log   *slog.Logger
}

// Server is the exporter's HTTP server.
type Server struct{ config Config }

// New checks the flags and the web configuration. It does not listen yet.
func New(config Config) (*Server, error) {
	if err := config.Flags.validate(); err != nil {
		return nil, err
	}
	return &Server{config}, nil
}

// Run serves until ctx ends, then gives the requests under way a moment to finish.
func (s *Server) Run(ctx context.Context) error {
	flags := s.config.Flags
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.serve(ctx, s.config.routes(), flags.Web, "--web.listen-address") })
	// The toolkit guards every route of a listener or none, and a kubelet has no password or client certificate.
	if flags.ProbeAddress != "" {
		open := &web.FlagConfig{WebListenAddresses: &[]string{flags.ProbeAddress}, WebConfigFile: new("")}
		group.Go(func() error { return s.serve(ctx, s.config.probes(), open, "--web.probe-address") })
	}
	return group.Wait()
}

func (s *Server) serve(ctx context.Context, handler http.Handler, listen *web.FlagConfig, flag string) error {
	server := &http.Server{
		Handler:     handler,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}
	done := make(chan error, 1)
	go func() { done <- web.ListenAndServe(server, listen, s.config.Log) }()
	select {
	case err := <-done:
		return fmt.Errorf("%w; choose another address with %s", err, flag)
	case <-ctx.Done():
	}

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	err := server.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close()
	}
	<-done
	return err
}
