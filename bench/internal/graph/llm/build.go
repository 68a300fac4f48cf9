package llm

import (
	"fmt"
	"math"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// Build returns the graph of one step, or a *graph.Error for a shape that cannot be.
func Build(c Config) (*graph.Graph, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	builder, groups := graph.NewBuilder("operation"), map[team]int32{}
	for rank := range c.Ranks() {
		p := program{Config: c, builder: builder, groups: groups, rank: rank, lastPass: none}
		p.step()
		builder.EndRank("")
	}
	return builder.Graph(), nil
}

// team is the ranks of one parallelism: size of them, stride apart.
type team struct {
	label               string
	first, stride, size int
}

type direction struct {
	label string
	step  int // from one stage to the next
	cost  units.Duration
}

var (
	forward  = direction{"forward", 1, 1}
	backward = direction{"backward", -1, backwardCost}
)

const none = -1

// program writes the operations of one rank.
type program struct {
	Config
	builder *graph.Builder
	groups  map[team]int32
	rank    int

	count    int32   // operations so far
	frontier []int32 // what the next operation of a pass waits for
	lastPass int32   // the first operation of the latest pass, or none
}

func (p *program) stage() int { return p.rank / (p.Data * p.Tensor) }

// step writes the schedule 1F1B: a forward pass for each later stage, and then one forward and one backward in turn.
func (p *program) step() {
	ahead := min(p.Pipeline-1-p.stage(), p.Microbatches)
	for i := range ahead + p.Microbatches {
		if i < p.Microbatches {
			p.pass(forward, i)
		}
		if i >= ahead {
			p.pass(backward, i-ahead)
		}
	}
}

// pass takes a microbatch through the stage's layers. Nothing waits for the send at its end.
func (p *program) pass(d direction, microbatch int) {
	gathers := p.Data > 1 && p.Sharded && microbatch == 0
	reduces := p.Data > 1 && d == backward && microbatch == p.Microbatches-1
	layers := p.Layers / p.Pipeline

	gathered := int32(none)
	if gathers {
		gathered = p.gatherParameters()
	}
	if receive, found := p.message(graph.Receive, -d.step, microbatch); found {
		op := p.add(receive)
		if p.lastPass != none {
			p.builder.Require(op, p.lastPass, true)
		}
		p.frontier = append(p.frontier, op)
	}
	for layer := range layers {
		if gathers {
			if layer > 0 && !p.Overlap {
				gathered = p.gatherParameters()
			}
			p.frontier = append(p.frontier, gathered)
			if layer+1 < layers && p.Overlap {
				gathered = p.gatherParameters()
			}
		}
		if layer == 0 {
			p.lastPass = p.count
		}
		p.layer(d)
		if reduces && p.Overlap {
			p.reduceGradients()
		}
	}
	if send, found := p.message(graph.Send, d.step, microbatch); found {
		p.beside(send)
	}
	if reduces && !p.Overlap {
		for range layers {
			p.reduceGradients()
		}
	}
}

func (p *program) layer(d direction) {
	attention, mlp := p.forwardTimes()
	activation := units.Bytes(p.activation())
	compute := func(time float64) {
		p.then(graph.Op{Time: units.Duration(time) * d.cost, Stream: 1, Holds: true, Label: p.builder.Label(d.label)})
	}
	sum := func() {
		if p.Tensor > 1 {
			p.then(p.call(collective.Allreduce, p.team("tensor", 1, p.Tensor), activation))
		}
	}
	exchange := func() {
		if p.Experts > 1 {
			p.then(p.call(collective.AllToAll, p.team("expert", p.Tensor, p.Experts), activation*units.Bytes(p.TopK)))
		}
	}
	if d == forward {
		compute(attention)
		sum()
	}
	exchange()
	compute(mlp)
	exchange()
	sum()
	if d == backward {
		compute(attention)
		sum()
	}
}

// shard returns a data rank's share of a layer's parameters, which are padded to equal shares.
func (p *program) shard() units.Bytes {
	return units.Bytes(math.Ceil(p.layerParameters() / float64(p.Data)))
}

func (p *program) dataTeam() team { return p.team("data", p.Tensor, p.Data) }

func (p *program) gatherParameters() int32 {
	return p.beside(p.call(collective.Allgather, p.dataTeam(), p.shard()))
}

func (p *program) reduceGradients() {
	if p.Sharded {
		p.beside(p.call(collective.ReduceScatter, p.dataTeam(), p.shard()*units.Bytes(p.Data)))
	} else {
		p.beside(p.call(collective.Allreduce, p.dataTeam(), units.Bytes(p.layerParameters())))
	}
}

// message returns a send to, or a receive from, the stage that is step away, if there is one.
func (p *program) message(kind graph.Kind, step, microbatch int) (op graph.Op, found bool) {
	peer := p.rank + step*p.Data*p.Tensor
	if peer < 0 || peer >= p.Ranks() {
		return op, false
	}
	size := units.Bytes(p.activation())
	if p.Scattered {
		size /= units.Bytes(p.Tensor)
	}
	return graph.Op{Kind: kind, Size: size, Peer: int32(peer), Tag: int64(microbatch), Label: p.builder.Label("pipeline")}, true
}

// team returns the team of this shape that the rank is in.
func (p *program) team(label string, stride, size int) team {
	return team{label, p.rank - p.rank/stride%size*stride, stride, size}
}

func (p *program) call(op collective.Op, t team, size units.Bytes) graph.Op {
	group, found := p.groups[t]
	if !found {
		ranks := make([]int32, t.size)
		for i := range ranks {
			ranks[i] = int32(t.first + i*t.stride)
		}
		group = p.builder.AddGroup(graph.Group{Name: fmt.Sprintf("%s of rank %d", t.label, t.first), Ranks: ranks})
		p.groups[t] = group
	}
	return graph.Op{Kind: graph.Collective, Size: size, Peer: p.builder.Call(graph.Call{Op: op, Group: group}), Label: p.builder.Label(t.label)}
}

func (p *program) add(op graph.Op) int32 {
	p.count++
	op.Place = uint64(p.count)
	return p.builder.Add(op)
}

// beside adds an operation that starts at this point of the pass, which goes on without it.
func (p *program) beside(op graph.Op) int32 {
	index := p.add(op)
	for _, earlier := range p.frontier {
		p.builder.Require(index, earlier, false)
	}
	return index
}

// then adds the next operation of the pass.
func (p *program) then(op graph.Op) {
	index := p.beside(op)
	p.frontier = append(p.frontier[:0], index)
}
