package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// Alertmanager is a running Alertmanager.
type Alertmanager struct {
	*program.Process
	// Address is its host:port, and URL the same with a scheme.
	Address, URL string
}

// StartAlertmanager starts an Alertmanager without clustering, and waits until it is ready.
// The text of its configuration is config; [Webhook.Config] makes a simple one.
func StartAlertmanager(t T, config string, flags ...string) *Alertmanager {
	t.Helper()
	address := program.FreeAddress(t)
	process := program.Start(t, program.Command(t, "alertmanager", append([]string{
		"--config.file=" + program.WriteFile(t, "alertmanager.yml", config), "--storage.path=" + t.TempDir(),
		"--web.listen-address=" + address, "--web.external-url=http://" + address, "--cluster.listen-address=",
	}, flags...)...))
	a := &Alertmanager{process, address, "http://" + address}
	a.Await(t, answers(t, a.URL+"/-/ready"))
	return a
}

// Notification is one message from Alertmanager.
type Notification struct {
	Receiver, Status string
	GroupLabels      map[string]string
	Alerts           []Alert
}

// Alert is one alert in a notification.
type Alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// Webhook records the notifications that are posted to any path under its URL.
type Webhook struct {
	URL string

	mu       sync.Mutex
	received []Notification
}

// StartWebhook starts a receiver on loopback.
func StartWebhook(t T) *Webhook {
	w := &Webhook{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n Notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Errorf("decoding a notification: %v", err)
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.received = append(w.received, n)
	}))
	t.Cleanup(server.Close)
	w.URL = server.URL
	return w
}

// Config returns an Alertmanager configuration that sends each alert here at once.
func (w *Webhook) Config() string {
	return fmt.Sprintf(`route: {receiver: webhook, group_by: ["..."], group_wait: 0s, group_interval: 1s}
receivers: [{name: webhook, webhook_configs: [{url: %q}]}]
`, w.URL)
}

// Notifications returns what has arrived so far, oldest first.
func (w *Webhook) Notifications() []Notification {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.received)
}

// WaitFor returns the first alert to arrive with that name and status, "firing" or "resolved".
func (w *Webhook) WaitFor(t T, name, status string) (found Alert) {
	t.Helper()
	program.Eventually(t, func() error {
		received := w.Notifications()
		for _, n := range received {
			for _, found = range n.Alerts {
				if found.Labels["alertname"] == name && found.Status == status {
					return nil
				}
			}
		}
		return fmt.Errorf("%s is not %s in any of %v", name, status, received)
	})
	return found
}
