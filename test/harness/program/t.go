// Package program finds, builds and runs the programs that tests depend on.
//
// It imports nothing from Kubernetes, so that a unit test can afford it.
package program

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// T is the part of [testing.T] that the harness needs. [Main] gives one to a plain program.
type T interface {
	Cleanup(func())
	Context() context.Context
	Errorf(format string, args ...any)
	Failed() bool
	Fatalf(format string, args ...any)
	Helper()
	Logf(format string, args ...any)
	TempDir() string
}

// Patience bounds a wait. It is generous because only a failing test uses it up.
const Patience = 2 * time.Minute

// Check ends the test if err is not nil.
func Check(t T, err error, doing string) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}

// Eventually polls until check returns nil, and ends the test with its last error after [Patience].
func Eventually(t T, check func() error) {
	t.Helper()
	Within(t, Patience, check)
}

// Within is [Eventually] with a limit of the caller's choosing.
func Within(t T, limit time.Duration, check func() error) {
	t.Helper()
	deadline := time.After(limit)
	for {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-deadline:
			t.Fatalf("after %s: %v", limit, err)
		case <-t.Context().Done():
			t.Fatalf("interrupted: %v", err)
		}
	}
}

// Main calls run as `go test` calls a test, cleans up, and returns an exit status.
// SIGINT and SIGTERM cancel the context of its T.
func Main(run func(T)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := &standalone{}
	s.run(ctx, run)
	if s.Failed() {
		return 1
	}
	return 0
}

// Scope calls run with a T of its own, whose processes and files are gone when Scope returns.
// A failure in it ends t.
func Scope(t T, run func(T)) {
	t.Helper()
	s := &standalone{}
	s.run(t.Context(), run)
	if s.Failed() {
		t.Fatalf("stopping after the failure above")
	}
}

// standalone is a T that logs to stderr.
type standalone struct {
	ctx    context.Context
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

func (s *standalone) run(ctx context.Context, run func(T)) {
	ctx, cancel := context.WithCancel(ctx)
	s.ctx = ctx
	untilExit(func() { run(s) })
	cancel()
	for cleanup := s.popCleanup(); cleanup != nil; cleanup = s.popCleanup() {
		untilExit(cleanup)
	}
}

// untilExit gives f a goroutine that Fatalf may end.
func untilExit(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

func (s *standalone) popCleanup() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.cleanups)
	if n == 0 {
		return nil
	}
	last := s.cleanups[n-1]
	s.cleanups = s.cleanups[:n-1]
	return last
}

func (s *standalone) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *standalone) Context() context.Context { return s.ctx }
func (s *standalone) Failed() bool             { return s.failed.Load() }
func (*standalone) Helper()                    {}

func (*standalone) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

func (s *standalone) Errorf(format string, args ...any) {
	s.failed.Store(true)
	s.Logf(format, args...)
}

func (s *standalone) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *standalone) TempDir() string {
	dir, err := os.MkdirTemp("", "kube-headroom-")
	Check(s, err, "making a temporary folder")
	s.Cleanup(func() { Check(s, os.RemoveAll(dir), "removing a temporary folder") })
	return dir
}
