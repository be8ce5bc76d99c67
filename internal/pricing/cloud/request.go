package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	requestTimeout = time.Minute
	fetchTimeout   = 15 * time.Minute
	maxAttempts    = 5
	maxRetryWait   = 5 * time.Minute
	maxPages       = 1000
	maxPageBytes   = 32 << 20
	// pageInterval keeps us within the strictest limit, which is AWS's 5 requests a second.
	pageInterval = 200 * time.Millisecond
)

// call is one series of requests to an API.
type call struct {
	api API
	// request asks for the page that token names, or the first. It is built, and so signed, anew for each attempt.
	request func(ctx context.Context, token string) (*http.Request, error)
	// page takes in a reply and returns the next page's token, if there is one.
	page func(body []byte) (next string, err error)
	// denied is the advice for a caller without permission.
	denied string
}

// statusError is a reply other than 200.
type statusError struct {
	status        int
	code, message string
	retryAfter    time.Duration
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("HTTP %d", e.status)
	if said := strings.TrimSpace(e.code + " " + e.message); said != "" {
		text += fmt.Sprintf(" %.300q", said)
	}
	return text
}

// transient covers AWS, which throttles with a 400.
func (e *statusError) transient() bool {
	return e.status >= 500 || e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout ||
		strings.Contains(e.code, "Throttl") || e.code == "RequestLimitExceeded"
}

func (e *statusError) denied() bool {
	return e.status == http.StatusUnauthorized || e.status == http.StatusForbidden || strings.HasPrefix(e.code, "AccessDenied")
}

// pages reads a reply to its end. It starts over once if a token has expired, so page may see an item twice.
func (c *Client) pages(ctx context.Context, call call) error {
	token, restarted := "", false
	for range maxPages {
		body, err := c.get(ctx, call, token)
		if status, ok := errors.AsType[*statusError](err); ok {
			if strings.Contains(status.code, "NextToken") && !restarted {
				token, restarted = "", true
				continue
			}
			if status.denied() && call.denied != "" {
				return fmt.Errorf("%w; %s", err, call.denied)
			}
		}
		if err != nil {
			return err
		}
		next, err := call.page(body)
		if err != nil {
			return fmt.Errorf("reading the reply: %w", err)
		}
		if c.cfg.OnPage != nil {
			c.cfg.OnPage(call.api)
		}
		if next != "" && next == token {
			break
		}
		if err := c.sleep(ctx, pageInterval); err != nil || next == "" {
			return err
		}
		token = next
	}
	return errors.New("the reply's pages do not end")
}

// get fetches one page, and tries again after throttling, a server's error or a broken connection.
func (c *Client) get(ctx context.Context, call call, token string) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		req, err := call.request(ctx, token)
		if err != nil {
			return nil, err
		}
		body, err := c.do(req)
		if err == nil {
			return body, nil
		}
		wait := time.Second<<(attempt-1) + rand.N(time.Second)
		if status, ok := errors.AsType[*statusError](err); ok {
			if !status.transient() {
				return nil, err
			}
			wait = max(wait, status.retryAfter)
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, fmt.Errorf("a page is larger than %d MiB", maxPageBytes>>20)
		}
		if attempt == maxAttempts || wait > maxRetryWait || c.sleep(ctx, wait) != nil {
			return nil, err
		}
	}
}

func (c *Client) do(req *http.Request) ([]byte, error) {
	req.Header.Set("User-Agent", c.cfg.UserAgent)
	resp, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("%s: %w", req.URL.Host, failure.Err) // without the long query
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxPageBytes))
	if resp.StatusCode != http.StatusOK {
		return nil, c.newStatusError(req, resp, body)
	}
	return body, err
}

// newStatusError reads whichever of the APIs' error formats the body is in, if any.
func (c *Client) newStatusError(req *http.Request, resp *http.Response, body []byte) *statusError {
	var said struct {
		Type    string `json:"__type" xml:"Errors>Error>Code"`
		Message string `json:"message" xml:"Errors>Error>Message"`
		Error   struct {
			Message string `json:"message"`
		} `json:"error" xml:"-"`
	}
	if json.Unmarshal(body, &said) != nil {
		_ = xml.Unmarshal(body, &said) // The status alone will do.
	}
	e := &statusError{
		status:  resp.StatusCode,
		code:    redact(said.Type[strings.LastIndexByte(said.Type, '#')+1:], req),
		message: redact(cmp.Or(said.Message, said.Error.Message), req),
	}
	after := resp.Header.Get("Retry-After")
	if e.status == http.StatusTooManyRequests {
		// Azure sends this header with other replies too, where it means nothing.
		after = cmp.Or(resp.Header.Get("X-Ms-Ratelimit-Retailprices-Retry-After"), after)
	}
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		e.retryAfter = at.Sub(c.clock.Now())
	}
	return e
}

// redact takes a request's credentials out of a server's message, which may quote them.
func redact(message string, req *http.Request) string {
	authorization := req.Header.Get("Authorization")
	_, awsKeyID, _ := strings.Cut(authorization, "Credential=")
	awsKeyID, _, _ = strings.Cut(awsKeyID, "/")
	for _, secret := range []string{strings.TrimPrefix(authorization, "Bearer "), awsKeyID, req.Header.Get("X-Amz-Security-Token"), req.Header.Get(gcpKeyHeader)} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "<secret>")
		}
	}
	return message
}

func (c *Client) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.clock.After(d):
		return ctx.Err()
	}
}
