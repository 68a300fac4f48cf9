package document

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValidJSONIsReadWhereYAMLDiffers(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "go \ud83d\ude80"}`: "go 🚀",
		`{"name": "a\/b"}`:            "a/b",
		"{\"name\"\n:\n\t\"x\"}":      "x",
		"\t{\"name\":1E+2}\r\n":       "1E+2",
		"{\"name\": \"a\x7f\u0085\"}": "a\x7f\u0085",
		"\ufeff{\"name\": \"null\"}":  "null",
		`{"name": true}`:              "true",
	} {
		root, err := Parse("test", []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, root.Child("name").Text)
	}
	value, err := ParseValue("--set", "name", `"\ud83d\ude80"`)
	require.NoError(t, err)
	assert.Equal(t, "🚀", value.Text)
}

func TestJSONKeepsItsLines(t *testing.T) {
	root, err := Parse("test", []byte("\n{\"a\": [\n1,\n\n{\"b\":\nnull}]}"))
	require.NoError(t, err)
	list := root.Child("a")
	assert.Equal(t, []int{2, 3, 5}, []int{list.At.Line, list.Children[0].At.Line, list.Children[1].Child("b").At.Line})
	assert.Equal(t, Null, list.Children[1].Child("b").Kind)

	for text, want := range map[string]string{
		"{\"a\": 1,\n\"a\": 2}":                            "a.json:2: a: the key is given twice, first on line 1",
		"{\"a\": \"\\ud83d\\ude80\",\n\"b\": 1\n\"c\": 2}": "a.json:3: it is not valid JSON",
		strings.Repeat("[", 99) + strings.Repeat("]", 99):  "nested more than",
	} {
		_, err := Parse("a.json", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}
