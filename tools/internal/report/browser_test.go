package report

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/compare"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

const markup = `</text></svg><img src=x.png>"'&lt;<script>`

// inspector frames the pages, which run no script of their own, and writes down what the browser made of each.
const inspector = `<!DOCTYPE html><meta charset="utf-8"><pre></pre>
FRAMES
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(f => {
  const all = (selector, root = f.contentDocument) => [...root.querySelectorAll(selector)], texts = s => all(s).map(e => e.textContent)
  const inside = (e, svg) => { const a = e.getBoundingClientRect(), b = svg.getBoundingClientRect()
    return a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1 }
  return {
    plots: all("figure > svg").filter(svg => all(".series", svg).some(s => s.getBoundingClientRect().width > 20)).length,
    active: all("script, img, iframe, object, [src], [href]:not([href^='#'], [href='data:,'])").length,
    clipped: all("svg").flatMap(svg => all("text", svg).filter(e => !inside(e, svg)).map(e => e.textContent)),
    cutTables: all(".scroll").filter(e => e.scrollWidth > e.clientWidth).map(e => e.querySelector("tr").textContent),
    scrolls: f.contentDocument.documentElement.scrollWidth > f.contentDocument.documentElement.clientWidth,
    cells: texts("th, td"),
    offSlide: all(".slide").flatMap(slide => all("td, footer, svg, .verdict", slide).filter(e => !inside(e, slide)).map(e => e.textContent)),
    shapes: all(".slide").map(e => e.offsetWidth / e.offsetHeight),
    smallest: Math.min(99, ...all(".slide :is(.verdict, th, td, small)").map(e => parseFloat(getComputedStyle(e).fontSize)),
      ...all(".slide svg").map(svg => 13 * svg.getScreenCTM().a)),
    labels: texts("svg text"), title: texts("h1").join(),
  }
}))</script>`

const longName = "checkpoint_traffic_from_the_training_partition_to_the_storage_servers"

var wideFigures = []*figure.Figure{
	figure.Goodput, figure.Offered, figure.MessagesCompleted, figure.RetransmittedPackets, figure.Latency.Mean, figure.Latency.P999, figure.Latency.Max,
	figure.NetworkLatency.Mean, figure.NetworkLatency.P99, figure.NetworkLatency.Max,
}

// widePage is that of a sweep over many keys with long names, with many figures.
func widePage(t *testing.T, keys int) string {
	t.Helper()
	arguments := []string{"chip.buffer.per_vl=8KiB..128KiB:x2"}
	for i := range keys - 1 {
		arguments = append(arguments, fmt.Sprintf("links.%s_%d.credit_update.timeout=123456789ns", longName, i))
	}
	r := invented(t, longName, arguments...)
	r.Requested = wideFigures
	for i := range r.Rows {
		r.Rows[i].Cause = bench.CauseEngineBackPressure
		for _, f := range wideFigures {
			r.Rows[i].Traffic[0].Figures[f] = &figure.Estimate{Mean: 123456, CI95: new(12345.0)}
		}
	}
	r.Rows[0].Settled, r.Rows[0].Note = false, longName+" "+longName+longName
	return pageOf(t, r)
}

func fabricPage(t *testing.T) string {
	t.Helper()
	_, _, page := recordRun(t.Context(), t, strings.ReplaceAll(`
chip: {ports: 8}
link: {ber: 1e-6, fec: none}
fabric: {switches: [{name: a_NAME, hosts: 3}, {name: b_NAME, hosts: 3}], cables: [[a_NAME, b_NAME]]}
traffic: [{name: NAME, pattern: incast, op: send}, {name: victim_NAME, from: 3, to: 1, load: 0.3}]
collectives: [{name: job_NAME, hosts: 1-4, size: 4KiB}]
run: {warmup: 0us, duration: 30us}`, "NAME", longName[:50]))
	return page
}

func comparisonPage(t *testing.T, entry string, arguments ...string) string {
	t.Helper()
	s, err := bench.Parse("test", []byte(busy), "links=[]", "traffic.bulk.name="+strconv.Quote(entry))
	require.NoError(t, err)
	grid, err := vary.ParseGrid(arguments)
	require.NoError(t, err)
	designs, err := compare.Designs([]compare.Source{{File: "test", Scenario: s}}, grid)
	require.NoError(t, err)
	c, err := compare.Run(t.Context(), designs, compare.Options{Seeds: 2, Jobs: 2})
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, Comparison(&page, c))
	requireFinite(t, page.String())
	return page.String()
}

func TestPagesInChromium(t *testing.T) {
	chromium, dir := testenv.Tool(t, "chromium"), t.TempDir()
	r, result, _ := recordRun(t.Context(), t, busy, "traffic.bulk.name="+strconv.Quote(markup))
	var run strings.Builder
	require.NoError(t, r.Write(&run, markup, result))
	var frames string
	for _, page := range [][2]string{
		{"run.html", run.String()},
		{"sweep.html", pageOf(t, invented(t, markup, "chip.buffer.per_vl=8KiB..128KiB:x2"))},
		// A page that pastes the name in, and has too wide a table, shows that the inspector would notice.
		{"control.html", strings.NewReplacer("</main>", markup, "<table>", `<table style="min-width: 1300px">`).Replace(run.String())},
		{"fabric.html", fabricPage(t)},
		{"keys.html", widePage(t, 10)},
		{"few-keys.html", widePage(t, 3)},
		{"two.html", comparisonPage(t, markup, "chip.pipeline=71,101")},
		{"four.html", comparisonPage(t, longName, "chip.queueing=voq,fifo", "chip.buffer.per_vl=[64KiB,64KiB,64KiB,64KiB],[5KiB,5KiB,5KiB,5KiB]")},
		{"eight.html", comparisonPage(t, longName, "chip.queueing=voq,fifo", "chip.datapath=64B,256B", "chip.buffer.per_vl=64KiB,5KiB")},
	} {
		frames += `<iframe src="` + page[0] + `" width="1200" height="675"></iframe>`
		require.NoError(t, os.WriteFile(filepath.Join(dir, page[0]), []byte(page[1]), 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(strings.Replace(inspector, "FRAMES", frames, 1)), 0o600))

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
		Plots, Active              int
		Clipped, Labels            []string
		CutTables, Cells, OffSlide []string
		Scrolls                    bool
		Shapes                     []float64
		Smallest                   float64
		Title                      string
	}
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &pages))
	require.Len(t, pages, 9)

	for i, plots := range []int{9, 4} {
		assert.Equal(t, plots, pages[i].Plots)
		assert.Equal(t, markup, pages[i].Title)
		assert.Contains(t, pages[i].Labels, markup)
	}
	assert.Positive(t, pages[2].Active)
	assert.NotEmpty(t, pages[2].CutTables)
	for i, page := range pages {
		if i != 2 {
			assert.Zero(t, page.Active, i)
			assert.Empty(t, slices.Concat(page.Clipped, page.CutTables, page.OffSlide), i)
			assert.False(t, page.Scrolls, i)
		}
	}
	for _, f := range wideFigures {
		assert.Contains(t, pages[4].Cells, f.Title, "a table that is split keeps every column")
	}
	for i, slide := range pages[6:] {
		assert.InDeltaSlice(t, []float64{16.0 / 9}, slide.Shapes, 0.01)
		assert.GreaterOrEqual(t, slide.Smallest, 12.0, "pixels of the smallest letters on slide %d", i)
	}

	// The pages' policy allows no request, and Chromium logs each attempt with its source.
	attempts := regexp.MustCompile(`Content Security Policy.*source: (\S*)`).FindAllStringSubmatch(log.String(), -1)
	assert.NotEmpty(t, attempts)
	for _, attempt := range attempts {
		assert.Equal(t, "control.html", filepath.Base(attempt[1]), attempt[0])
	}
}
