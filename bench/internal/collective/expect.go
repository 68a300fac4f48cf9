package collective

import (
	"bytes"
	"sync"

	"github.com/ibchip/ibchip/internal/units"
)

// expectations holds the right bytes of each piece until every rank that gets it has.
// A piece costs as much to work out as all its contributions, so crews share them.
type expectations struct {
	shared bool // by several crews; one alone takes no lock
	mutex  sync.Mutex
	pieces map[span]*expectation
}

type expectation struct {
	data   []byte   // nil while the crew that came first works it out
	parked [][]byte // what other crews got meanwhile: that crew checks it, so that none waits
	left   int
}

func (x *expectations) lock() {
	if x.shared {
		x.mutex.Lock()
	}
}

func (x *expectations) unlock() {
	if x.shared {
		x.mutex.Unlock()
	}
}

// accept takes a piece of the rank's result, which is not empty and never changes again.
func (m *Member) accept(s span, data []byte) {
	j := m.job
	m.crew.check(s, data)
	m.got += units.Bytes(len(data))
	if j.KeepOutput {
		copy(j.outputs[m.rank][s.offset-j.wanted(m.rank).offset:], data)
	}
}

// check compares a piece with the right bytes, or leaves that to a crew that is within a call of its own.
func (c *crew) check(s span, data []byte) {
	j, x := c.job, &c.job.expected
	x.lock()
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
		x.unlock()
		return
	}
	x.unlock()

	if !known {
		right = c.compute(s)
		x.lock()
		parked := e.parked
		e.data, e.parked = right, nil
		x.unlock()
		for _, theirs := range parked {
			c.wrong = c.wrong || !bytes.Equal(theirs, right)
		}
	}
	c.wrong = c.wrong || !bytes.Equal(data, right)
}
