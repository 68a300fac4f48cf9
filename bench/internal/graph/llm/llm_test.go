package llm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

func small() Config {
	return Config{Layers: 12, Hidden: 64, Sequence: 32, Microbatches: 1, MicrobatchSize: 2, ElementBytes: 2,
		Data: 1, Tensor: 1, Pipeline: 1, Experts: 1, TopK: 2, Overlap: true, TFLOPS: 1}
}

// smallLayer is the forward time of one of small's layers: 24bsh² + 4bs²h operations, at one a picosecond.
const smallLayer units.Duration = 24*2*32*64*64 + 4*2*32*32*64

func build(t *testing.T, c Config) *graph.Graph {
	t.Helper()
	g, err := Build(c)
	require.NoError(t, err)
	require.NoError(t, g.Check())
	return g
}

// sent returns the bytes that a rank sends, by label, if collectives run on rings.
func sent(g *graph.Graph, rank int) map[string]units.Bytes {
	bytes := map[string]units.Bytes{}
	for _, op := range g.Ranks[rank].Ops {
		switch op.Kind {
		case graph.Send:
			bytes[g.Labels[op.Label]] += op.Size
		case graph.Collective:
			call := g.Calls[op.Peer]
			n := units.Bytes(len(g.Groups[call.Group].Ranks))
			factor := map[collective.Op]units.Bytes{collective.Allreduce: 2, collective.ReduceScatter: 1, collective.AllToAll: 1, collective.Allgather: n}
			bytes[g.Labels[op.Label]] += factor[call.Op] * op.Size * (n - 1) / n
		}
	}
	return bytes
}

func TestVolumesOfAModelOf175BillionParameters(t *testing.T) {
	c := Config{Layers: 96, Hidden: 12288, Sequence: 2048, Microbatches: 2, MicrobatchSize: 1, ElementBytes: 2,
		Data: 8, Tensor: 8, Pipeline: 8, Experts: 8, TopK: 2, Overlap: true}
	const layerRuns, middle = 12 * 2, 100
	want := map[string]units.Bytes{"data": 9_512_681_472, "tensor": layerRuns * 352_321_536, "expert": layerRuns * 352_321_536, "pipeline": 2 * 2 * 50_331_648}
	g := build(t, c)
	require.Len(t, g.Ranks, 512)
	assert.Equal(t, want, sent(g, middle))
	assert.Equal(t, want["pipeline"]/2, sent(g, 0)["pipeline"])
	assert.Equal(t, want["pipeline"]/2, sent(g, 511)["pipeline"])

	c.Sharded, c.Scattered, c.Overlap = true, true, false
	want["data"], want["pipeline"] = want["data"]*3/2, want["pipeline"]/8
	assert.Equal(t, want, sent(build(t, c), middle))
}

func TestRanksCountThroughTensorThenDataThenPipeline(t *testing.T) {
	c := small()
	c.Tensor, c.Data, c.Experts, c.Pipeline = 2, 4, 2, 2
	g := build(t, c)
	got := map[string][]int32{}
	for _, op := range g.Ranks[13].Ops {
		switch op.Kind {
		case graph.Collective:
			got[g.Labels[op.Label]] = g.Groups[g.Calls[op.Peer].Group].Ranks
		case graph.Send:
			got[g.Labels[op.Label]] = []int32{op.Peer}
		}
	}
	assert.Equal(t, map[string][]int32{"tensor": {12, 13}, "data": {9, 11, 13, 15}, "expert": {13, 15}, "pipeline": {5}}, got)
}

func TestEveryShapeRunsWithTheUsualBubble(t *testing.T) {
	for _, p := range []int{1, 2, 3, 6} {
		for _, m := range []int{1, 2, 7} {
			for flags := range 16 {
				c := small()
				c.Pipeline, c.Microbatches, c.Data, c.Tensor, c.Experts = p, m, 2, 1+flags&1, 1+flags>>1&1
				c.Sharded, c.Overlap = flags&4 != 0, flags&8 != 0
				g := build(t, c)
				var busy units.Duration
				for _, op := range g.Ranks[0].Ops {
					busy += op.Time
				}
				finish := evaluate(t, g, nil)
				require.Equal(t, finish*units.Duration(p-1), (finish-busy)*units.Duration(m+p-1), "%+v", c)
				ops := 0
				for _, r := range g.Ranks {
					ops += len(r.Ops)
				}
				require.EqualValues(t, ops, c.operations())
			}
		}
	}
}

func TestAStageKeepsNoMoreMicrobatchesThanThereAreStagesLeft(t *testing.T) {
	c := small()
	c.Layers, c.Pipeline, c.Microbatches = 3, 3, 4
	g := build(t, c)
	for rank, want := range []string{"fffbfbbb", "ffbfbfbb", "fbfbfbfb"} {
		var halves, passes string
		for _, op := range g.Ranks[rank].Ops {
			if op.Kind == graph.Compute {
				halves += g.Labels[op.Label][:1]
			}
		}
		for i := 0; i < len(halves); i += 2 {
			passes += halves[i : i+1]
		}
		assert.Equal(t, want, passes)
	}
}

func TestStepTimes(t *testing.T) {
	const cost, dense = 1000, 12 * 3 * smallLayer
	costs := map[string]units.Duration{"data": cost, "tensor": cost, "expert": cost, "pipeline": cost}
	for name, test := range map[string]struct {
		change func(*Config)
		want   units.Duration
	}{
		"one rank":                       {func(*Config) {}, dense},
		"twice the rate":                 {func(c *Config) { c.TFLOPS = 2 }, dense / 2},
		"no compute":                     {func(c *Config) { c.TFLOPS, c.Data = 0, 2 }, 12 * cost},
		"tensor is never hidden":         {func(c *Config) { c.Tensor = 2 }, dense/2 + 48*cost},
		"only the last bucket shows":     {func(c *Config) { c.Data = 2 }, dense + cost},
		"every bucket shows":             {func(c *Config) { c.Data, c.Overlap = 2, false }, dense + 12*cost},
		"only the first gathers show":    {func(c *Config) { c.Data, c.Sharded = 2, true }, dense + 3*cost},
		"every gather shows":             {func(c *Config) { c.Data, c.Sharded, c.Overlap = 2, true, false }, dense + 36*cost},
		"a token visits two experts":     {func(c *Config) { c.Data, c.Experts = 2, 2 }, dense + 12*3*16*2*32*64*64 + 49*cost},
		"nothing waits for a send's end": {func(c *Config) { c.Pipeline, c.Microbatches = 2, 2 }, dense*3/2 + 2*cost},
	} {
		c := small()
		test.change(&c)
		assert.Equal(t, test.want, evaluate(t, build(t, c), costs), name)
	}
}

func TestImpossibleShapesAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"layers (12) is not a multiple of pipeline (5)": func(c *Config) { c.Pipeline = 5 },
		"hidden (64) is not a multiple of tensor (3)":   func(c *Config) { c.Tensor = 3 },
		"data (1) is not a multiple of experts (2)":     func(c *Config) { c.Experts = 2 },
		"tensor is 0":    func(c *Config) { c.Tensor = 0 },
		"tflops is -1":   func(c *Config) { c.TFLOPS = -1 },
		"1048576 ranks":  func(c *Config) { c.Data, c.Tensor = 1<<20, 2 },
		"operations":     func(c *Config) { c.Data, c.Microbatches = 1<<10, 1<<20 },
		"more than 1 Pi": func(c *Config) { c.Hidden = 1 << 30 },
		"hours":          func(c *Config) { c.TFLOPS = 1e-20 },
	} {
		c := small()
		change(&c)
		_, err := Build(c)
		assert.ErrorContains(t, err, want)
	}
}
