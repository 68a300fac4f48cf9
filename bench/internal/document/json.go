package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// jsonReader builds a tree from the tokens of encoding/json, since json.Unmarshal keeps
// neither lines nor repeated keys. The YAML library cannot stand in: it has no surrogate
// pairs, forbids some characters in strings, and wants a key on one line with its colon.
type jsonReader struct {
	*json.Decoder
	text   []byte
	offset int64 // up to which lines are counted
	line   int
}

// readJSON returns valid JSON as the tree that YAML would give, with the line of each value.
func readJSON(text []byte) (*yaml.Node, error) {
	r := &jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	return r.value()
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.text[r.offset:r.InputOffset()], []byte("\n"))
	r.offset = r.InputOffset()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case nil:
		n.Value, n.Tag = "null", "!!null"
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for r.More() {
			child, err := r.value()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = r.Token() // the closing bracket
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, err
}

// jsonError says where a text stops being JSON.
func (c *converter) jsonError(text []byte) error {
	err, line := json.Unmarshal(text, new(json.RawMessage)), 0
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return c.at(line).Refuse("", fmt.Sprint("it is not valid JSON: ", err), "check the commas, brackets and quotes; JSON has no comments")
}
