package collective

import (
	"bytes"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// expectations holds the right bytes of each piece until every rank that gets it has.
// A piece costs as much to work out as all its contributions, so groups share them.
type expectations struct {
	mutex  sync.Mutex
	pieces map[origin]*expectation
}

// origin is what decides the bytes of a piece.
type origin struct {
	span
	tree *aggregation.Vertex // the root of the one that reduced it, or nil
}

type expectation struct {
	data   []byte   // nil while the group that came first works it out
	parked [][]byte // what other groups got meanwhile: the first checks it, so that none waits
	left   int      // ranks that have yet to get it
}

// accept checks a piece of a rank's result, and keeps it if the job has an output.
func (g *group) accept(rank int, p piece, from int) {
	j := g.job
	place := p.offset - j.wanted(rank).offset
	if j.Op == AllToAll {
		place += units.Bytes(from) * j.share(rank).size
		g.wrong = g.wrong || !bytes.Equal(p.data, g.scratchInput(from, p.span, 0))
	} else {
		g.check(origin{p.span, j.Members[rank].madeBy}, p.data)
	}
	if j.KeepOutput {
		copy(j.outputs[rank][place:], p.data)
	}
}

// check compares a piece with the right bytes, or leaves that to a group that is working them out right now.
func (g *group) check(s origin, data []byte) {
	j, x := g.job, &g.job.expected
	x.mutex.Lock()
	e, known := x.pieces[s]
	if !known {
		e = &expectation{left: len(j.Ranks)}
		if j.Op == Reduce || j.Op == ReduceScatter {
			e.left = 1
		}
		x.pieces[s] = e
	}
	e.left--
	if e.left == 0 {
		delete(x.pieces, s)
	}
	right := e.data
	if known && right == nil {
		e.parked = append(e.parked, data)
		x.mutex.Unlock()
		return
	}
	x.mutex.Unlock()

	if !known {
		right = g.compute(s.span, s.tree)
		x.mutex.Lock()
		parked := e.parked
		e.data, e.parked = right, nil
		x.mutex.Unlock()
		for _, theirs := range parked {
			g.wrong = g.wrong || !bytes.Equal(theirs, right)
		}
	}
	g.wrong = g.wrong || !bytes.Equal(data, right)
}
