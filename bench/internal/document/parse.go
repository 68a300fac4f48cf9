package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/text"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 4 << 20

// Parse reads a file of one YAML or JSON document. name is for messages.
func Parse(name string, data []byte) (*Node, error) {
	return parse(&converter{file: name, numbered: true}, "", data)
}

// ParseValue reads the value that an override gives to key. Its positions have no line.
func ParseValue(name, key, text string) (*Node, error) {
	return parse(&converter{file: name}, key, []byte(text))
}

func parse(c *converter, key string, data []byte) (*Node, error) {
	if len(data) > MaxSize {
		return nil, c.at(0).Refuse(key, fmt.Sprintf("it is larger than the limit of %d MiB", MaxSize>>20), "check that this is a scenario")
	}
	// YAML refuses a stray byte even in a comment. Its replacement is refused only in a key or a value.
	source := bytes.ToValidUTF8(text.Decode(data), []byte(string(utf8.RuneError)))
	if bytes.IndexByte(source, 0) >= 0 {
		return nil, c.at(0).Refuse(key, "it is not text", "give a YAML or JSON file in UTF-8, or in UTF-16 with a byte order mark")
	}
	// An override with no string in it is left to YAML, which can tell [1,500] from [1, 500].
	if json.Valid(source) && (c.numbered || bytes.ContainsRune(source, '"')) {
		y, err := readJSON(source)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.file, err)
		}
		return c.convert(y, key, 0)
	}
	loader, err := yaml.NewLoader(bytes.NewReader(source))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.file, err)
	}
	root := &Node{At: c.at(0)}
	for {
		var doc yaml.Node
		if err := loader.Load(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil && c.numbered && strings.EqualFold(filepath.Ext(c.file), ".json") {
			return nil, c.jsonError(source)
		} else if err != nil {
			return nil, c.syntaxError(key, source, err)
		}
		// A stray --- before or after the content makes an empty document, which does no harm.
		if len(doc.Content) == 0 || blank(doc.Content[0]) {
			continue
		}
		if root.Kind != Blank {
			return nil, c.at(doc.Line).Refuse(key, "a second YAML document starts here", "remove the --- line, or keep each scenario in its own file")
		}
		if root, err = c.convert(doc.Content[0], key, 0); err != nil {
			return nil, err
		}
	}
}

func (c *converter) syntaxError(key string, text []byte, err error) error {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return c.at(0).Refuse(key, "it is not valid YAML: "+err.Error(), "correct the syntax")
	}
	lines := strings.Split(string(text), "\n")
	line := load.Mark.Line
	if line == 0 {
		line = 1 + bytes.Count(text[:min(load.Mark.Index, len(text))], []byte("\n"))
	}
	if line <= len(lines) {
		content := lines[line-1]
		indent := content[:len(content)-len(strings.TrimLeft(content, " \t"))]
		if strings.Contains(indent, "\t") && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			return c.at(line).Refuse(key, "the line is indented with a tab, which YAML forbids", "indent with spaces")
		}
	}
	problem := "it is not valid YAML: " + load.Message
	if start := load.ContextMark.Line; c.numbered && start != 0 && start != line && load.ContextMsg != "" {
		problem += fmt.Sprintf(" %s that starts on line %d", load.ContextMsg, start)
	}
	return c.at(line).Refuse(key, problem, syntaxRemedy(lines[:min(line, len(lines))]))
}

// syntaxRemedy looks in the lines up to an error for what pasting tends to bring along.
func syntaxRemedy(lines []string) string {
	for i, line := range slices.Backward(lines) {
		content, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		switch {
		case strings.HasPrefix(content, "```"):
			return "remove the Markdown fence around the scenario"
		case strings.HasPrefix(content, "//"):
			return "start comments with #, not //"
		case strings.Contains(content, ":\u00a0"):
			return fmt.Sprintf("replace the no-break space after the colon on line %d with a plain one", i+1)
		}
	}
	return "check the indentation, the brackets and quotes, and the space after each colon"
}
