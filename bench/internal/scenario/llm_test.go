package scenario

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/graph/llm"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

func TestTheDefaultLLMStepCanBeBuilt(t *testing.T) {
	var c llm.Config
	llmKeys(&c).Read(schema.Value{Reading: &schema.Reading{}})
	require.Equal(t, llm.Config{Layers: 32, Hidden: 4096, Sequence: 2048, Microbatches: 1, MicrobatchSize: 1, ElementBytes: 2,
		Data: 1, Tensor: 1, Pipeline: 1, Experts: 1, TopK: 2, Overlap: true, TFLOPS: 400}, c)
	_, err := llm.Build(c)
	require.NoError(t, err)
}
