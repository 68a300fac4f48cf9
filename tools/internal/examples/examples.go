// Package examples holds the built-in scenarios. The first line of each file is
// its summary, and the tests hold what its comments promise.
package examples

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Default names the example that runs when no scenario is given.
const Default = "uniform"

//go:embed *.yaml
var files embed.FS

// Example is a commented scenario.
type Example struct {
	Name    string
	Summary string
	Text    []byte
}

// All lists the examples: the default, then the others by name.
func All() []Example {
	var all []Example
	entries, _ := fs.ReadDir(files, ".") // embedded files are always readable
	for _, entry := range entries {
		example, _ := Get(strings.TrimSuffix(entry.Name(), ".yaml"))
		if example.Name == Default {
			all = slices.Insert(all, 0, example)
		} else {
			all = append(all, example)
		}
	}
	return all
}

// Get returns the example of that name, if there is one.
func Get(name string) (Example, bool) {
	text, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return Example{}, false
	}
	first, _, _ := strings.Cut(string(text), "\n")
	return Example{Name: name, Summary: strings.TrimPrefix(first, "# "), Text: text}, true
}

// Nearest returns the example that a mistyped name may have meant.
func Nearest(typed string) (name string, found bool) {
	typed = strings.ToLower(strings.TrimSuffix(path.Base(typed), path.Ext(typed)))
	best := len(typed)/3 + 1
	for _, example := range All() {
		distance := levenshtein.ComputeDistance(typed, example.Name)
		if len(typed) >= 3 && strings.Contains(example.Name, typed) {
			distance = min(distance, 1)
		}
		if distance <= best {
			name, found, best = example.Name, true, distance-1
		}
	}
	return name, found
}
