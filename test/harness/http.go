package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// Get returns the status and the body of a response, whatever the status.
func Get(t T, url string) (status int, body string) {
	t.Helper()
	status, content, err := request(t.Context(), http.MethodGet, url, nil)
	program.Check(t, err, "getting "+url)
	return status, string(content)
}

// answers returns a check that url answers 200.
func answers(t T, url string) func() error {
	return func() error {
		_, err := fetch(t.Context(), http.MethodGet, url, nil)
		return err
	}
}

// fetch is request, with any status but 200 as an error.
func fetch(ctx context.Context, method, url string, body io.Reader) ([]byte, error) {
	status, content, err := request(ctx, method, url, body)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answered %d: %s", url, status, content)
	}
	return content, err
}

func request(ctx context.Context, method, url string, body io.Reader) (status int, content []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, program.Patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	return response.StatusCode, content, err
}
