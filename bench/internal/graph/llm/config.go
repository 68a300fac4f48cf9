// Package llm builds one training step of a transformer.
// docs/reference/workload-files.md has its schedule, volumes and compute model.
package llm

import (
	"fmt"
	"math"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// Config is a model, and the way in which it is spread over ranks.
type Config struct {
	Layers, Hidden, Sequence     int
	Microbatches, MicrobatchSize int
	ElementBytes                 int

	Data, Tensor, Pipeline int
	Experts                int // data ranks that share one set of experts; 1 for a dense model
	TopK                   int // experts that each token visits

	Sharded   bool    // the data ranks each keep a share of the parameters
	Scattered bool    // the tensor ranks each send a share of a pipeline message
	Overlap   bool    // the collectives of the data ranks run during the passes
	TFLOPS    float64 // that a rank sustains; with 0, computing takes no time
}

// Ranks returns the number of ranks. They count through tensor first, then data, and then pipeline.
func (c Config) Ranks() int { return c.Data * c.Tensor * c.Pipeline }

// maxMessage keeps every size exact in a float64.
const maxMessage = 1 << 50

func refuse(remedy, format string, args ...any) error {
	return &graph.Error{Problem: fmt.Sprintf(format, args...), Remedy: remedy}
}

// Check returns the error that Build would, without its cost.
func (c Config) Check() error {
	for _, count := range []struct {
		name  string
		value int
	}{
		{"layers", c.Layers}, {"hidden", c.Hidden}, {"sequence", c.Sequence}, {"microbatches", c.Microbatches},
		{"microbatch_size", c.MicrobatchSize}, {"element_bytes", c.ElementBytes},
		{"data", c.Data}, {"tensor", c.Tensor}, {"pipeline", c.Pipeline}, {"experts", c.Experts}, {"top_k", c.TopK},
	} {
		if count.value < 1 {
			return refuse("make it at least 1", "%s is %d", count.name, count.value)
		}
	}
	const smaller = "use a smaller model, or fewer layers or microbatches"
	layerRuns := product(c.Data, c.Tensor, c.Layers, c.Microbatches) // over all ranks
	attention, mlp := c.forwardTimes()
	switch {
	case c.Layers%c.Pipeline != 0:
		return refuse("give each stage the same number of layers", "layers (%d) is not a multiple of pipeline (%d)", c.Layers, c.Pipeline)
	case c.Hidden%c.Tensor != 0:
		return refuse("give each tensor rank the same share of a layer", "hidden (%d) is not a multiple of tensor (%d)", c.Hidden, c.Tensor)
	case c.Data%c.Experts != 0:
		return refuse("experts divides the data ranks into groups of that size", "data (%d) is not a multiple of experts (%d)", c.Data, c.Experts)
	case !(c.TFLOPS >= 0):
		return refuse("make it positive", "tflops is %g", c.TFLOPS)
	case product(c.Data, c.Tensor, c.Pipeline) > graph.MaxRanks:
		return refuse("use fewer ranks", "data x tensor x pipeline is more than %d ranks, which is the limit", graph.MaxRanks)
	case c.operations() > graph.MaxOps:
		return refuse("use fewer ranks, layers or microbatches", "the step has more than %d operations, which is the limit", graph.MaxOps)
	case max(c.activation()*float64(c.expertsVisited()), c.layerParameters()) > maxMessage:
		return refuse(smaller, "a layer's parameters or activations take more than 1 PiB, which is the limit")
	case layerRuns*(1+backwardCost)*(attention+mlp) > float64(graph.MaxTime):
		return refuse(smaller+", or more tflops", "the ranks compute for more than %d hours in all, which is the limit", graph.MaxTime/(3600*units.Second))
	}
	return nil
}

// product cannot overflow, and is exact for whatever Check lets pass.
func product(factors ...int) float64 {
	p := 1.0
	for _, f := range factors {
		p *= float64(f)
	}
	return p
}

// operations returns the size of the graph.
func (c Config) operations() float64 {
	perLayer, perStep := 4, 0
	if c.Tensor > 1 {
		perLayer += 4
	}
	if c.Experts > 1 {
		perLayer += 4
	}
	if c.Data > 1 {
		perStep = 1
		if c.Sharded {
			perStep = 3
		}
	}
	return product(c.Data, c.Tensor) * (product(c.Layers, c.Microbatches, perLayer) + product(c.Layers, perStep) + product(4, c.Pipeline-1, c.Microbatches))
}

// activation returns the bytes that one microbatch takes between two layers.
func (c Config) activation() float64 {
	return product(c.MicrobatchSize, c.Sequence, c.Hidden, c.ElementBytes)
}

// layerParameters returns the bytes of a rank's part of one layer's parameters, and so of their gradients.
func (c Config) layerParameters() float64 {
	return product(12, c.Hidden, c.Hidden/c.Tensor, c.ElementBytes)
}

func (c Config) expertsVisited() int {
	if c.Experts == 1 {
		return 1
	}
	return c.TopK
}

// backwardCost is the work of a backward pass, in forward passes.
const backwardCost = 2

// forwardTimes returns the picoseconds that a rank computes in each half of a layer, for one microbatch.
func (c Config) forwardTimes() (attention, mlp float64) {
	if c.TFLOPS == 0 {
		return 0, 0
	}
	elements := product(c.MicrobatchSize, c.Sequence, c.Hidden/c.Tensor)
	attention = elements * (product(8, c.Hidden) + product(4, c.Sequence))
	mlp = elements * product(16, c.Hidden, c.expertsVisited())
	return math.Round(attention / c.TFLOPS), math.Round(mlp / c.TFLOPS) // 1 TFLOP/s is one operation a picosecond
}
