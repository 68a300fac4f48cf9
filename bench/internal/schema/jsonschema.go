package schema

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
)

// Form is one way to write a value, in the terms of JSON Schema.
type Form struct {
	Type    string      // such as "string" or "array"; empty for any single value
	Pattern string      // of a string
	Words   []string    // of a string: the choices
	Range   *[2]float64 // of a number
	Items   []Form      // of an array's items, or of an object's values
	Keys    func() Keys // of an object with fixed keys
}

// The simple forms.
var (
	Scalar  = Form{}
	Boolean = Form{Type: "boolean"}
	Numeral = Form{Type: "string", Pattern: `^\s*[-+]?[0-9.]`} // a number as text, perhaps with a unit
)

// Words returns the form of one of some words.
func Words(words ...string) Form { return Form{Type: "string", Words: words} }

// Between returns the form of a JSON number or integer from lo to hi.
func Between(jsonType string, lo, hi float64) Form {
	return Form{Type: jsonType, Range: &[2]float64{lo, hi}}
}

// ListOf returns the form of a list.
func ListOf(items ...Form) Form { return Form{Type: "array", Items: items} }

// MappingOf returns the form of a mapping whose keys are data.
func MappingOf(values ...Form) Form { return Form{Type: "object", Items: values} }

// Item returns the form of a mapping with fixed keys inside a value.
func Item(keys func() Keys) Form { return Form{Keys: keys} }

// JSONSchema returns a JSON Schema of the format, in draft 7, which editors support best.
func (f *Format) JSONSchema(title string) ([]byte, error) {
	o := Object{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}}
	return json.MarshalIndent(append(o, f.root.jsonSchema()...), "", "  ")
}

var markdownLink = regexp.MustCompile(`\[([^]]+)\]\([^)]+\)`)

// plainDescription returns what an editor shows for the key.
func (k *Key) plainDescription() string {
	text := k.description()
	if k.syntax != nil && k.syntax().Values != "" {
		text += ". Values: " + k.syntax().Values
	}
	if k.otherwise != "" {
		text += ". Default: " + k.otherwise
	}
	return markdownLink.ReplaceAllString(text, "$1")
}

func (s *shape) jsonSchema() (o Object) {
	var texts []string
	var forms []Form
	for _, k := range s.declared {
		texts = append(texts, k.plainDescription())
		if k.syntax != nil {
			forms = append(forms, k.syntax().Forms...)
		}
	}
	if texts != nil {
		o = o.With("description", strings.Join(texts, "\n"))
	}
	if s.keys == nil {
		if k := s.declared[0]; k.otherwise == "" && !k.repeated {
			o = o.With("default", k.defaultValue())
		}
		return append(o, anyOf(forms)...)
	}
	properties := Object{}
	for _, name := range s.names() {
		properties = properties.With(name, s.keys[name].jsonSchema())
	}
	if s.isList {
		entry := Object{{"type", "object"}, {"properties", properties}, {"additionalProperties", false}}
		return append(o, Object{{"type", []string{"array", "null"}}, {"maxItems", MaxEntries}, {"items", entry}}...)
	}
	mapping := Object{{"type", []string{"object", "null"}}, {"properties", properties}, {"additionalProperties", false}}
	if s.short != "" {
		return o.With("anyOf", []Object{mapping, s.keys[s.short].jsonSchema()})
	}
	return append(o, mapping...)
}

// defaultValue returns the declared default as it would be printed, or else what the field holds.
func (k *Key) defaultValue() any {
	if k.byDefault == "" {
		return k.print()
	}
	return typed(k.byDefault)
}

// anyOf allows null too, which asks for the default.
func anyOf(forms []Form) Object {
	var choices []Object
	for _, f := range forms {
		choices = append(choices, f.jsonSchema())
		if f.Words != nil {
			choices = append(choices, Object{{"type", "string"}, {"pattern", anySpelling(f.Words)}})
		}
	}
	return Object{{"anyOf", append(choices, Object{{"type", "null"}})}}
}

func (f Form) jsonSchema() Object {
	o := Object{{"type", f.Type}}
	switch {
	case f.Keys != nil:
		return f.Keys().shape().jsonSchema()
	case f.Type == "":
		return Object{{"type", []string{"string", "number", "boolean"}}}
	case f.Pattern != "":
		return o.With("pattern", f.Pattern)
	case f.Words != nil:
		return o.With("enum", f.Words)
	case f.Range != nil:
		return o.With("minimum", f.Range[0]).With("maximum", f.Range[1])
	case f.Type == "array":
		return o.With("items", anyOf(f.Items))
	case f.Items != nil:
		return o.With("additionalProperties", anyOf(f.Items))
	}
	return o
}

// anySpelling returns a pattern for words in any case, with or without their hyphens. JSON Schema has no flag for case.
func anySpelling(words []string) string {
	var patterns []string
	for _, word := range words {
		var p strings.Builder
		for _, r := range word {
			switch {
			case unicode.IsLetter(r):
				p.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
			case r == '-':
				p.WriteString("[-_ ]?")
			default:
				p.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
		patterns = append(patterns, p.String())
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

// description returns the key's help, with its conditions.
func (k *Key) description() string {
	text := k.help
	for _, c := range k.only {
		text += ". Only with " + c.needs
	}
	return text
}
