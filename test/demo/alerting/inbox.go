package alerting

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// Message is a notification as the example's template words it.
type Message struct {
	Receiver, Title, Text string
}

// StartInbox returns an integration for [StartAlertmanager], and the messages that it delivers.
// It takes the form of Slack's, because a webhook gets the alerts without the template.
func StartInbox(t program.T) (integration string, messages <-chan Message) {
	inbox := make(chan Message)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var post struct {
			Channel     string
			Attachments []Message
		}
		if err := json.NewDecoder(r.Body).Decode(&post); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, m := range post.Attachments {
			m.Receiver = post.Channel
			select {
			case inbox <- m:
			case <-t.Context().Done():
			}
		}
		_, _ = io.WriteString(w, "ok") // Alertmanager sends again if this is lost.
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`slack_configs: [{api_url: %q, send_resolved: true, channel: '{{ .Receiver }}', `+
		`title: '{{ template "headroom.title" . }}', text: '{{ template "headroom.text" . }}'}]`, server.URL), inbox
}
