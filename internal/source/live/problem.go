package live

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var (
	errNoAnswer = errors.New("it does not answer")
	errCut      = errors.New("the connection was cut")
)

// cause is a class of failures that have the same remedy.
type cause int

const (
	none cause = iota

	// These concern every kind alike.
	unreachable
	untrusted
	unauthorized
	throttled

	// These concern one kind.
	forbidden
	notServed
	failed
)

func (c cause) general() bool { return c >= unreachable && c <= throttled }

// refusal reports whether the server has said no, so that waiting will not help.
func (c cause) refusal() bool { return c == forbidden || c == notServed }

// problem is a failure as it is told to the user.
type problem struct {
	cause cause
	text  string // with the next step
}

// explain describes an error in reading a kind from host.
func explain(err error, host string, api cluster.API) problem {
	name := schema.GroupResource{Group: api.Group, Resource: string(api.Kind)}.String()
	var (
		request     *url.Error
		network     *net.OpError
		certificate *tls.CertificateVerificationError
	)
	// The URL would make one outage look like many.
	if errors.As(err, &request) {
		err = request.Err
	}
	as := func(c cause, format string, args ...any) problem {
		return problem{c, cluster.ValidText(fmt.Sprintf(format, args...))}
	}
	switch {
	case apierrors.IsForbidden(err):
		return as(forbidden, "%v; grant list and watch on %s in a ClusterRole", err, name)
	case apierrors.IsNotFound(err):
		return as(notServed, "%s does not serve %s; check that it is the API server of Kubernetes 1.21 or later", host, name)
	case apierrors.IsUnauthorized(err):
		return as(unauthorized, "the API server at %s refuses the credentials; sign in again or renew the token", host)
	case strings.HasPrefix(err.Error(), "getting credentials"): // client-go has no type for it
		return as(unauthorized, "%v; sign in again, and check that `kubectl get nodes` works", err)
	case apierrors.IsTooManyRequests(err):
		return as(throttled, "the API server at %s turns requests away (429); if that lasts, check its load and its FlowSchemas", host)
	case errors.As(err, &certificate):
		return as(untrusted, "the API server at %s is not trusted: %v; check the server and the certificate authority in the kubeconfig", host, certificate.Err)
	case request != nil, errors.As(err, &network), errors.Is(err, errNoAnswer):
		return as(unreachable, "cannot reach the API server at %s: %v; check the network, and the cluster that --kubeconfig and --context choose", host, err)
	default:
		return as(failed, "reading %s failed: %v; if that lasts, check the API server, and any proxy or conversion webhook", name, err)
	}
}

// journal logs a problem once when it begins and once when it ends, however
// many kinds share it and however often they retry.
type journal struct {
	log *slog.Logger

	mu   sync.Mutex
	open map[cluster.Kind]cause
}

func (j *journal) begin(kind cluster.Kind, p problem) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.open[kind] == p.cause:
	case !p.cause.general():
		j.log.Warn("Cannot read a kind", "kind", kind, "err", p.text)
	case !j.has(p.cause):
		j.log.Error("Cannot read the cluster", "err", p.text)
	}
	j.open[kind] = p.cause
}

func (j *journal) end(kind cluster.Kind) {
	j.mu.Lock()
	defer j.mu.Unlock()
	was := j.open[kind]
	delete(j.open, kind)
	switch {
	case was == none:
	case !was.general():
		j.log.Info("Reading a kind again", "kind", kind)
	case !j.has(was):
		j.log.Info("Reading the cluster again")
	}
}

// forget ends a problem without a word, for a kind that is no longer wanted.
func (j *journal) forget(kind cluster.Kind) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.open, kind)
}

func (j *journal) has(c cause) bool {
	for _, open := range j.open {
		if open == c {
			return true
		}
	}
	return false
}
