package live

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstDelay = 250 * time.Millisecond
	// maxRetryAfter bounds the wait that a server may ask for.
	maxRetryAfter = time.Minute
)

// backoff spaces out attempts, up to about one each CheckInterval.
type backoff struct{ next, limit time.Duration }

func (s *Source) newBackoff() backoff { return backoff{firstDelay, s.CheckInterval} }

// after returns how long to wait after err.
func (b *backoff) after(err error) time.Duration {
	delay := wait.Jitter(b.next, 0.25)
	b.next = min(2*b.next, b.limit)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return max(delay, min(time.Duration(seconds)*time.Second, maxRetryAfter))
}

// sleep waits for the delay or for wake, which may be nil. It returns false if ctx has ended.
func (s *Source) sleep(ctx context.Context, delay time.Duration, wake <-chan struct{}) bool {
	timer := s.clock.NewTimer(delay)
	defer timer.Stop()
	select {
	case <-timer.C():
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// nudge wakes whoever sleeps on a channel with room for one signal, now or next.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
