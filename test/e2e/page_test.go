//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program.Find(t, "chromium")), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // without which it refuses to run as root
	}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*program.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.Navigate("about:blank"))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func ask[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	answer, err := chromedp.Run(b.ctx, action)
	require.NoError(b.t, err)
	return answer
}

func (b browser) follow(link string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(link)))
	require.NoError(b.t, err)
}

func (b browser) text(selector string) string { return ask(b, chromedp.Text(chromedp.CSS(selector))) }

// inspect checks the page's layout. If SCREENSHOTS names a folder, it also saves a picture there.
func (b browser) inspect(name string) {
	assert.True(b.t, ask(b, chromedp.Evaluate[bool](`document.documentElement.scrollWidth <= innerWidth`)), "%s scrolls sideways", name)
	assert.Empty(b.t, ask(b, chromedp.Evaluate[[]string](
		`performance.getEntriesByType("resource").map(r => r.name).filter(url => !url.startsWith(location.origin))`)), "%s asks elsewhere", name)
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), ask(b, chromedp.CaptureScreenshot()), 0o644))
	}
}

func colourScheme(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}

func TestPageLeadsFromAFindingToItsNode(t *testing.T) {
	t.Parallel()
	e, b := harness.StartExporter(t, "--demo"), startBrowser(t)
	console := chromedp.Console(b.ctx)

	backgrounds := map[string]bool{}
	for _, width := range []int64{1400, 375} {
		for _, scheme := range []string{"light", "dark"} {
			look := fmt.Sprintf("-%d-%s", width, scheme)
			b.do(chromedp.EmulateViewport(width, 1080), colourScheme(scheme), chromedp.Navigate(e.URL))
			b.inspect("overview" + look)
			backgrounds[ask(b, chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`))] = true

			node := b.text(".finding a.node")
			b.follow(".finding a.node")
			assert.Equal(t, node, b.text("h1"))
			assert.Contains(t, b.text(".finding .cause"), "startup taint node.cilium.io/agent-not-ready")
			b.inspect("node" + look)

			b.follow(`nav a[href="nodes"]`)
			b.inspect("nodes" + look)
			b.do(chromedp.SendKeys(chromedp.CSS(`input[name="q"]`), "lab-"))
			b.follow("form button")
			assert.Equal(t, "lab-build-01", b.text("tbody a.node"))
		}
	}
	assert.Len(t, backgrounds, 2, "light and dark look alike")

	// The console keeps its order, so this comes first unless a page has complained.
	b.do(chromedp.Evaluate[chromedp.Void](`console.log("the end")`))
	for message, err := range console {
		require.NoError(t, err)
		assert.Equal(t, "log: the end", message.String())
		return
	}
	t.Fatal("the console was not heard")
}
