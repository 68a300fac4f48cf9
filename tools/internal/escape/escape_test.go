package escape

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestText(t *testing.T) {
	for name, shown := range map[string]string{
		`it's "µ" 流量 a\b`:     `it's "µ" 流量 a\b`,
		"red\x1b[31m":         `red\x1b[31m`,
		"two\r\nlines\t":      `two\r\nlines\t`,
		"\u009b2J\u202e\x7f":  `\u009b2J\u202e\x7f`,
		"not UTF-8: \x9b[31m": "not UTF-8: \ufffd[31m",
	} {
		assert.Equal(t, shown, Text(name))
	}
}

func TestCellsAndShellWordsStayText(t *testing.T) {
	assert.Equal(t, `' =1;'@a-b\t`, Cell(" =1;@a-b\t"))
	assert.Equal(t, "leaf0/1-4,7", ShellWord("leaf0/1-4,7"))
	assert.Equal(t, `'it'\''s $HOME'`, ShellWord("it's $HOME"))
}

func TestJSONEscapesControlsAndReadsBack(t *testing.T) {
	const name = "µ<\x1b\x7f\u009b\U000e0001"
	document, err := JSON(name)
	require.NoError(t, err)
	assert.Equal(t, `"µ<\u001b\u007f\u009b\udb40\udc01"`+"\n", string(document))

	var back string
	require.NoError(t, json.Unmarshal(document, &back))
	assert.Equal(t, name, back)
}

func TestJSONIsLaidOutAsByTheStandardLibrary(t *testing.T) {
	for _, text := range []string{
		`1`, `""`, `[]`, `{}`, `[[],{},[{}],[[1,2],null]]`,
		`{ "a\\": {"{[,:\"]}": [true, -1.5e-7, "µ\\\"流"], "b": { }}, "": [ ]}`,
	} {
		want, err := json.MarshalIndent(json.RawMessage(text), "", "  ")
		require.NoError(t, err)
		got, err := JSON(json.RawMessage(text))
		require.NoError(t, err)
		assert.Equal(t, string(want)+"\n", string(got))
	}
}
