package report

import (
	"encoding/json"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
)

const markup = `</text></svg><img src=x.png>"'&lt;<script>`

// inspector frames the pages, which run no script of their own, and writes down what the browser made of each.
const inspector = `<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<iframe src="run.html" width="1000"></iframe><iframe src="sweep.html" width="1000"></iframe><iframe src="control.html"></iframe>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(f => {
  const all = (selector, root = f.contentDocument) => [...root.querySelectorAll(selector)], texts = s => all(s).map(e => e.textContent)
  const inside = (e, svg) => { const a = e.getBoundingClientRect(), b = svg.getBoundingClientRect()
    return a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1 }
  return {
    plots: all("figure > svg").filter(svg => all(".series", svg).some(s => s.getBoundingClientRect().width > 20)).length,
    active: all("script, img, iframe, object, [src], [href]:not([href^='#'], [href='data:,'])").length,
    clipped: all("svg").flatMap(svg => all("text", svg).filter(e => !inside(e, svg)).map(e => e.textContent)),
    labels: texts("svg text"), title: texts("h1").join(),
  }
}))</script>`

func TestPagesInChromium(t *testing.T) {
	chromium, dir := testenv.Tool(t, "chromium"), t.TempDir()
	r, result, _ := recordRun(t.Context(), t, busy, "traffic.bulk.name="+strconv.Quote(markup))
	var run strings.Builder
	require.NoError(t, r.Write(&run, markup, result))
	for name, text := range map[string]string{
		"index.html": inspector, "run.html": run.String(),
		"sweep.html": pageOf(t, invented(t, markup, "chip.buffer.per_vl=8KiB..128KiB:x2")),
		// A page that pastes the name in shows that the inspector would notice.
		"control.html": strings.Replace(run.String(), "<h1>", "<h1>"+markup, 1),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--allow-file-access-from-files", "--dump-dom", "--enable-logging=stderr",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to run as root otherwise
	}
	index := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "index.html"))}
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), chromium, append(args, index.String())...)
	cmd.Stderr = &log
	dom, err := cmd.Output()
	require.NoError(t, err, log.String())
	found := regexp.MustCompile(`<pre>(.+)</pre>`).FindSubmatch(dom)
	require.NotNil(t, found, "%s", dom)
	var pages []struct {
		Plots, Active   int
		Clipped, Labels []string
		Title           string
	}
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &pages))
	require.Len(t, pages, 3)

	for i, plots := range []int{7, 3} {
		assert.Equal(t, plots, pages[i].Plots)
		assert.Zero(t, pages[i].Active)
		assert.Empty(t, pages[i].Clipped)
		assert.Equal(t, markup, pages[i].Title)
		assert.Contains(t, pages[i].Labels, markup)
	}
	assert.Positive(t, pages[2].Active)

	// The pages' policy allows no request, and Chromium logs each attempt with its source.
	attempts := regexp.MustCompile(`Content Security Policy.*source: (\S*)`).FindAllStringSubmatch(log.String(), -1)
	assert.NotEmpty(t, attempts)
	for _, attempt := range attempts {
		assert.Equal(t, "control.html", filepath.Base(attempt[1]), attempt[0])
	}
}
