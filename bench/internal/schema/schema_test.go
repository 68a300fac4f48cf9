package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// gadget has a key of each sort that an extension needs.
type gadget struct {
	Model  string
	Depth  int
	Buffer units.Bytes
	Params json.RawMessage

	models []string
}

func (g *gadget) keys() schema.Keys {
	return schema.Keys{
		schema.Of("model", &g.Model, schema.Choices(func() []string { return g.models }), "Which one").Default("plain"),
		schema.Of("queue.depth", &g.Depth, schema.Count(1, 8), "How deep").Default("4").Version1("2").Optional(),
		schema.Of("queue.buffer", &g.Buffer, schema.Size(1, units.MiB), "How large").Default("1KiB").Only("model deep", func() bool { return g.Model == "deep" }),
		schema.Of("params", &g.Params, schema.Params, "For the model").Otherwise("None").Optional(),
	}
}

// filledIn reads a text into g, and prints it back.
func filledIn(t *testing.T, g *gadget, version int, text string, sets ...string) (_ string, err error) {
	defer schema.Recover(&err)
	root, err := document.Parse("g.yaml", []byte(text))
	require.NoError(t, err)
	format := schema.NewFormat(g.keys())
	for _, set := range sets {
		root, err = format.Set(root, set)
		require.NoError(t, err)
	}
	v := schema.Value{Node: root, At: root.At, Reading: &schema.Reading{Format: format, Version: version}}
	format.Check(v)
	g.keys().Read(v)
	out, err := json.Marshal(g.keys().Object(nil))
	return string(out), err
}

func TestOneDeclarationReadsSetsMigratesAndPrints(t *testing.T) {
	for _, c := range []struct {
		version   int
		text, set string
		want      string
	}{
		{2, "{}", "queue.depth=4", `{"model":"plain"}`},
		{1, "{}", "model=null", `{"model":"plain","queue":{"depth":2}}`},
		{1, "queue: {depth: 3}", "model=Deep", `{"model":"deep","queue":{"depth":3,"buffer":"1KiB"}}`},
		{2, "{}", "params={n: 3, x: -1.5e3, on: true, size: 4KiB, id: 007, list: [a, {b: null}]}",
			`{"model":"plain","params":{"n":3,"x":-1.5e3,"on":true,"size":"4KiB","id":"007","list":["a",{"b":null}]}}`},
	} {
		got, err := filledIn(t, &gadget{models: []string{"plain", "deep"}}, c.version, c.text, c.set)
		require.NoError(t, err, c.set)
		assert.Equal(t, c.want, got)
		again, err := filledIn(t, &gadget{models: []string{"plain", "deep"}}, 2, got)
		require.NoError(t, err, got)
		assert.Equal(t, got, again)
	}
}

func TestOneDeclarationRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"queue: {depth: 9}":  `g.yaml:1: queue.depth: "9" is out of range; use 1 to 8`,
		"queue: {dpeth: 1}":  "g.yaml:1: queue.dpeth: unknown key; did you mean depth?",
		"depth: 1":           "g.yaml:1: depth: unknown key; it belongs at another level: did you mean queue.depth?",
		"queue: {buffer: 1}": "g.yaml:1: queue.buffer: it applies only with model deep; remove it, or use model deep",
		"params: 3":          `g.yaml:1: params: expected keys with values, but found "3"; write it like {key: value}`,
	} {
		_, err := filledIn(t, &gadget{models: []string{"plain"}}, 2, text)
		assert.EqualError(t, err, want)
	}
}

func TestChoicesMayBeAddedAfterTheFormatIsMade(t *testing.T) {
	g := &gadget{models: []string{"plain"}}
	format := schema.NewFormat(g.keys())
	_, err := filledIn(t, g, 2, "model: mine")
	require.ErrorContains(t, err, "use one of plain")

	g.models = append(g.models, "mine")
	_, err = filledIn(t, g, 2, "model: mine")
	require.NoError(t, err)
	text, err := format.JSONSchema("gadget")
	require.NoError(t, err)
	assert.Contains(t, string(text), `"mine"`)
}

func TestRecoverPassesOtherPanicsOn(t *testing.T) {
	assert.PanicsWithValue(t, "bug", func() {
		var err error
		defer schema.Recover(&err)
		panic("bug")
	})
}
