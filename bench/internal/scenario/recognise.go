package scenario

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// firstKey finds the key with which a text begins, after any comments and punctuation.
var firstKey = regexp.MustCompile(`^(?:[\s{\x{feff}]|---|(?:#|//|` + "```" + `).*\n)*["']?(\w+)["']?\s*:`)

// Recognise reports whether a file is meant as a scenario. It need not be a valid one: a draft is someone's work too.
func Recognise(name string, data []byte) bool {
	if len(data) == 0 || len(data) > document.MaxSize {
		return false
	}
	namedYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
	// Results and manifests have a version too.
	section := func(key string) bool { return key != "version" && Format().Has(key) }
	root, err := document.Parse(name, data)
	switch {
	case err != nil:
		m := firstKey.FindSubmatch(data)
		return m != nil && (namedYAML || Format().Has(string(m[1])))
	case root.Kind == document.Blank:
		return namedYAML
	case root.Kind != document.Mapping || root.Child("scenario") != nil: // a result holds its scenario
		return false
	}
	return namedYAML ||
		slices.ContainsFunc(root.Children, func(n *document.Node) bool { return section(n.Key) }) ||
		!slices.ContainsFunc(root.Children, func(n *document.Node) bool { return n.Key != "version" })
}
