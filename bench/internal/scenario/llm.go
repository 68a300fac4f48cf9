package scenario

import (
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/graph/llm"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

func llmKeys(c *llm.Config) schema.Keys {
	ranks := schema.Count(1, graph.MaxRanks)
	return schema.Keys{
		schema.Of("layers", &c.Layers, schema.Count(1, 10_000), "Transformer layers. A multiple of `pipeline`").Default("32"),
		schema.Of("hidden", &c.Hidden, schema.Count(1, 1<<20), "Elements of one token's activation. A multiple of `tensor`").Default("4096"),
		schema.Of("sequence", &c.Sequence, schema.Count(1, 1<<24), "Tokens in one sequence").Default("2048"),
		schema.Of("microbatches", &c.Microbatches, schema.Count(1, 100_000), "Microbatches that each data rank takes in the step").Default("1"),
		schema.Of("microbatch_size", &c.MicrobatchSize, schema.Count(1, 1<<16), "Sequences in one microbatch").Default("1"),
		schema.Of("element_bytes", &c.ElementBytes, schema.Count(1, 8), "Bytes of a parameter, a gradient or an element of an activation").Default("2"),
		schema.Of("data", &c.Data, ranks, "Copies of the model. The job has `data` × `tensor` × `pipeline` ranks").Default("1"),
		schema.Of("tensor", &c.Tensor, ranks, "Ranks that share each layer").Default("1"),
		schema.Of("pipeline", &c.Pipeline, ranks, "Stages that share out the layers").Default("1"),
		schema.Of("experts", &c.Experts, ranks, "Data ranks that share one set of experts. It divides `data`, and 1 is a dense model").Default("1"),
		schema.Of("top_k", &c.TopK, schema.Count(1, 64), "Experts that each token visits, if `experts` is above 1").Default("2"),
		schema.Of("sharding", &c.Sharded, schema.Either("none", "full"), "With `full`, each data rank keeps only a share of the parameters, and gathers the rest").Default("none"),
		schema.Of("scatter", &c.Scattered, schema.Flag, "Each tensor rank sends only its share of a message to another stage").Default("false"),
		schema.Of("overlap", &c.Overlap, schema.Flag, "A layer's gradients are reduced, and its parameters gathered, while other layers compute").Default("true"),
		schema.Of("tflops", &c.TFLOPS, schema.Or(schema.Number(0.001, 1e9), "off"), "TFLOP/s that a rank sustains while it computes. With `off`, computing takes no time").Default("400"),
	}
}
