package examples

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
)

// validator returns a function that checks YAML against the JSON Schema, as an editor does.
func validator(t *testing.T) func(text string) error {
	text, err := bench.JSONSchema()
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("ibchip.json", document))
	schema, err := compiler.Compile("ibchip.json") // which also checks it against JSON Schema's own schema
	require.NoError(t, err)
	return func(text string) error {
		var root yaml.Node
		require.NoError(t, yaml.Load([]byte(text), &root))
		quoteKeys(&root)
		var value any
		require.NoError(t, root.Load(&value))
		return schema.Validate(value)
	}
}

// quoteKeys makes every key a string, as JSON needs.
func quoteKeys(n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			child.Tag = "!!str"
		}
		quoteKeys(child)
	}
}

func TestScenariosFitTheSchemaAsWrittenAndFilledIn(t *testing.T) {
	validate := validator(t)
	texts := []string{
		"{}", "{chip: null, run: {duration: until-done, warmup: 0}, traffic: [{messages: 1e3, load: 80%, size: {64B: 3, 4096: 1}}]}",
		"{link: {speed: hdr, medium: fiber, width: 4}, chip: {forwarding: Store_And_Forward, sl2vl: [0, 1], vlarb: {high_limit: -1}}}",
		"{chip: {ports: 4}, fabric: {partitions: [{name: a, pkey: 5, full: 0-1}]}, host: {withhold: {vls: 0}}, traffic: [{partition: a}]}",
	}
	for _, example := range All() {
		texts = append(texts, string(example.Text))
	}
	for seed := range uint64(20) {
		texts = append(texts, randscenario.YAML(seed), randscenario.Fabric(seed), randscenario.Impaired(seed), randscenario.Steady(seed))
	}
	for _, text := range texts {
		s, err := bench.Parse("s.yaml", []byte(text))
		require.NoError(t, err)
		filledIn, err := json.Marshal(s)
		require.NoError(t, err)
		require.NoError(t, validate(text), text)
		require.NoError(t, validate(string(filledIn)), text)
	}
}

func TestTheSchemaRefusesWhatARunRefuses(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		"chp: {}", "chip: {buffer: {per_lv: 8KiB}}", "traffic: [{laod: 1}]", "tiers: {spine: {ports: 4}}", "links: [{hosts: 0, pipeline: 3}]",
		"fabric: {switches: [{nime: a}]}", "host: {withhold: [{untl: 1us}]}", "traffic: [{size: [{size: 1, wieght: 2}]}]",
		"chip: {ports: many}", "chip: {ports: 255}", "chip: {ports: 4.5}", "chip: {ports: [8]}", "chip: {buffer: 64KiB}", "chip: {allocator: best}",
		"link: {retransmission: 2}", "link: {length: 3}", "traffic: {load: 1}", "traffic: [{load: 2}]", "traffic: [{to: {a: 1}}]", "run: {duration: soon}",
		"version: 3",
	} {
		_, err := bench.Parse("s.yaml", []byte(text))
		assert.Error(t, err, text)
		assert.Error(t, validate(text), text)
	}
}

func TestTheSchemaDescribesAKey(t *testing.T) {
	text, err := bench.JSONSchema()
	require.NoError(t, err)
	type property struct {
		Description string
		Default     any
		AnyOf       []struct{ Enum []string }
		Properties  map[string]property
	}
	var root property
	require.NoError(t, json.Unmarshal(text, &root))
	queueing := root.Properties["chip"].Properties["queueing"]
	assert.Contains(t, queueing.Description, "queue per output")
	assert.Equal(t, "voq", queueing.Default)
	assert.Equal(t, []string{"voq", "fifo"}, queueing.AnyOf[0].Enum)
}
