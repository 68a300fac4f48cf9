package validation

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
)

var update = flag.Bool("update", false, "measure every row and rewrite the tables of docs/reference/validation.md")

const (
	pagePath   = "../../../docs/reference/validation.md"
	readmePath = "../../../README.md"
	remedy     = "if the change is meant, run go test ./golden/internal/validation -update"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// shownIn returns the table as the page has it.
func (tb table) shownIn(t *testing.T, page string) string {
	t.Helper()
	start := strings.Index(page, tb.heading)
	require.GreaterOrEqual(t, start, 0, "the page has no table %s", tb.heading)
	text, _, _ := strings.Cut(page[start:], "\n\n")
	return strings.TrimSuffix(text, "\n")
}

// shownIn returns the model's value as the page has it.
func (r row) shownIn(t *testing.T, page string, g group) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(page, "| **"+g.title+"** |")
	_, rest, found := strings.Cut(rest, fmt.Sprintf("\n| %s | %s | %s | ", r.name, figure(r.expected), r.source))
	require.True(t, found, "the page lacks %s: %s, expected %s; %s", g.title, r.name, figure(r.expected), remedy)
	cell, _, _ := strings.Cut(rest, " |")
	value, err := strconv.ParseFloat(cell, 64)
	require.NoError(t, err, r.name)
	return value
}

func TestPage(t *testing.T) {
	e, page := newEvidence(readTheory(t)), read(t, pagePath)
	all := e.tables()
	if *update {
		for _, tb := range all {
			page = strings.Replace(page, tb.shownIn(t, page), tb.render(func(_ group, r row) float64 { return r.measure(t) }), 1)
		}
		require.NoError(t, os.WriteFile(pagePath, []byte(page), 0o644))
	}
	for _, tb := range all {
		// Writing the table again from its own values checks each printed error and verdict.
		again := tb.render(func(g group, r row) float64 { return r.shownIn(t, page, g) })
		assert.Equal(t, again, tb.shownIn(t, page), remedy)
		for _, g := range tb.groups {
			t.Run(g.title, func(t *testing.T) { checkGroup(t, page, g) })
		}
	}
	for _, path := range []string{pagePath, readmePath} {
		for _, count := range []string{
			e.independent.count() + " figures of whole chips and cores agree",
			e.allocator.count() + " of an allocator alone",
			e.ownRules.count() + " that only restate",
		} {
			assertSays(t, path, count)
		}
	}
}

func checkGroup(t *testing.T, page string, g group) {
	assert.True(t, slices.ContainsFunc(g.rows, func(r row) bool { return r.sampled }), "no row is sampled")
	for _, r := range g.rows {
		shown := r.shownIn(t, page, g)
		if r.miss == "" {
			assert.True(t, r.agrees(shown), "%s is off by %+.2f%%, beyond %g%%", r.name, r.errorOf(shown), r.tolerance)
		} else {
			assert.False(t, r.agrees(shown), "%s agrees now; take away its reason", r.name)
			assert.Equal(t, 1, strings.Count(page, "\n### "+string(r.miss)+"\n"), "sections that explain %q", r.miss)
		}
		if !*update && (r.sampled || testenv.Full()) {
			assert.Equal(t, figure(shown), figure(r.measure(t)), "%s; %s", r.name, remedy)
		}
	}
}

func assertSays(t *testing.T, path, words string) {
	t.Helper()
	if !strings.Contains(oneLine(read(t, path)), " "+words) {
		t.Errorf("%s does not say %q", path, words)
	}
}

// count says how many rows agree.
func (tb table) count() string {
	var rows, agreeing int
	for _, g := range tb.groups {
		for _, r := range g.rows {
			rows++
			if r.miss == "" {
				agreeing++
			}
		}
	}
	return fmt.Sprintf("%d of %d", agreeing, rows)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
