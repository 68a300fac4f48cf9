package scenario

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

// AsWritten returns the source as JSON, with nothing filled in. Where it names one of files, or the
// folder or the prefix of one, the path is absolute. A key's name alone does not tell, since sl2vl may also be a table.
func (s Source) AsWritten(files []string) ([]byte, error) {
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return nil, err
	}
	fileKeys := Format().FileKeys()
	var anchored func(n *document.Node) *document.Node
	anchored = func(n *document.Node) *document.Node {
		c := *n
		if n.Kind == document.Scalar && fileKeys[n.Key] && n.Text != "" {
			path := filepath.Join(dir, n.Text)
			if slices.ContainsFunc(files, func(file string) bool {
				return path == file || path == filepath.Dir(file) || strings.HasPrefix(file, strings.TrimSuffix(path, ".")+".")
			}) {
				c.Text = path
			}
		}
		c.Children = nil
		for _, child := range n.Children {
			c.Children = append(c.Children, anchored(child))
		}
		return &c
	}
	return json.Marshal(schema.AsWritten(anchored(s.root)))
}
