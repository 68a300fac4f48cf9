package figure

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/result"
)

var update = flag.Bool("update", false, "rewrite docs/reference/figures.md")

const reference = "../../docs/reference/"

const introduction = `# Figures

<!-- Generated from bench/figure/table.go by: go test ./bench/figure -update -->

A figure is a number by which designs are judged. Each has the same name in a [result](results.md), in a target of
[ibchip size](sizing.md) and in the files of a [sweep](sweeps.md). Those marked † are in a sweep only if ~--figure NAME~ asks for them.

A name that ends in ~.*~ stands for six figures: ~min~ †, ~mean~, ~p50~, ~p99~, ~p999~ and ~max~. For ~latency_ns~ that last word is enough.
`

var headings = map[Scope]string{
	Traffic:    "## Of a traffic entry\n\nOffered load and throughput count wire bytes (packet length plus link framing, and at least the packet spacing), as a share of the sender's link rate.",
	Collective: "## Of a collective",
	Workload:   "## Of a workload",
	Run:        "## Of a run",
}

func figuresPage() string {
	page := strings.ReplaceAll(introduction, "~", "`")
	for _, scope := range Scopes {
		page += "\n" + headings[scope] + "\n\n| Figure | Unit | Better | Meaning |\n|---|---|---|---|\n"
		for _, f := range All() {
			name := "`" + f.Name + "`"
			if d := f.Distribution; f.Scope != scope || d != nil && f != d.Mean {
				continue
			} else if d != nil {
				name = "`" + d.Name + ".*`"
			}
			if f.OnRequest {
				name += " †"
			}
			page += fmt.Sprintf("| %s | %s | %s | %s |\n", name, f.Unit, f.Better, strings.TrimSpace(f.Help+" "+f.Details))
		}
	}
	return page
}

func TestTheFiguresPageIsCurrent(t *testing.T) {
	if *update {
		require.NoError(t, os.WriteFile(reference+"figures.md", []byte(figuresPage()), 0o666))
	}
	assert.Equal(t, figuresPage(), read(t, "figures.md"), "run go test ./bench/figure -update")
}

func read(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(reference + page)
	require.NoError(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// keysByType collects the JSON keys of each struct that a type holds.
func keysByType(t reflect.Type, all map[reflect.Type][]string) map[reflect.Type][]string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		keysByType(t.Elem(), all)
	case reflect.Struct:
		all[t] = nil
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "-" || !field.IsExported() {
				continue
			}
			keysByType(field.Type, all)
			if !field.Anonymous {
				all[t] = append(all[t], cmp.Or(key, field.Name))
			}
		}
	default:
	}
	return all
}

var (
	heading  = regexp.MustCompile(`(?m)^#+ `)
	code     = regexp.MustCompile("`[^`]+`")
	word     = regexp.MustCompile(`\w+`)
	pageLink = regexp.MustCompile(`\]\(([\w-]+\.md)`)
	keyCell  = regexp.MustCompile(`(?m)^\| Key.*\n.*\n((?:\|.*\n)+)`)
)

// codeWords returns the words that a text sets as code.
func codeWords(text string) []string {
	return word.FindAllString(strings.Join(code.FindAllString(text, -1), " "), -1)
}

// The keys of each object must stand together in one section, of results.md or of a page that it links to.
func TestEveryKeyOfAResultIsDocumented(t *testing.T) {
	page := read(t, "results.md")
	sections := heading.Split(page, -1)
	for _, link := range pageLink.FindAllStringSubmatch(page, -1) {
		sections = append(sections, heading.Split(read(t, link[1]), -1)...)
	}
	generated := map[reflect.Type]Scope{
		reflect.TypeFor[result.Result](): Run, reflect.TypeFor[result.TrafficResult](): Traffic, reflect.TypeFor[result.CollectiveResult](): Collective,
		reflect.TypeFor[result.WorkloadResult](): Workload,
	}
	objects := keysByType(reflect.TypeFor[result.Result](), map[reflect.Type][]string{})
	require.Greater(t, len(objects), 30)
	for object, keys := range objects {
		lacking := slices.DeleteFunc(keys, func(key string) bool {
			return slices.ContainsFunc(All(), func(f *Figure) bool { return f.Scope == generated[object] && strings.HasPrefix(f.Name+".", key+".") })
		})
		fewest := lacking
		for _, section := range sections {
			words := codeWords(section)
			if rest := slices.DeleteFunc(slices.Clone(lacking), func(key string) bool { return slices.Contains(words, key) }); len(rest) < len(fewest) {
				fewest = rest
			}
		}
		assert.Empty(t, fewest, "keys of %v that docs/reference/results.md lacks", object)
	}
}

func TestEveryDocumentedKeyExists(t *testing.T) {
	var keys []string
	for _, some := range keysByType(reflect.TypeFor[result.Result](), map[reflect.Type][]string{}) {
		keys = append(keys, some...)
	}
	tables := keyCell.FindAllStringSubmatch(read(t, "results.md"), -1)
	require.NotEmpty(t, tables)
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			assert.Subset(t, keys, codeWords(strings.Split(row, "|")[1]), row)
		}
	}
}
