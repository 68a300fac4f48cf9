package collective

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/internal/units"
)

// Ranks that get a piece at once often find another still working it out. One wrong byte must show all the same.
func TestWorkersMissNoWrongPiece(t *testing.T) {
	const ranks, pieces, size = 4, 3, units.Bytes(16 << 10)
	spec := &Spec{Call: Call{Op: Allreduce, Operator: sharp.Sum, Type: sharp.Float32, Size: pieces * size, Hosts: ranks}, Repeat: 1}
	for host := range ranks {
		spec.Ranks = append(spec.Ranks, Rank{Host: host})
	}
	var right [pieces][]byte
	for i := range units.Bytes(pieces) {
		right[i] = newJob(spec, nil).groups[0].compute(span{i * size, size}, nil)
	}
	for spoilt := range ranks*pieces + 1 { // the last spoils none
		j := newJob(spec, []int{0, 1, 2, 3})
		var wg sync.WaitGroup
		for rank, m := range j.Members {
			m.Call = &spec.Call
			wg.Go(func() {
				for i, data := range right {
					if rank*pieces+i == spoilt {
						data = append([]byte{^data[0]}, data[1:]...)
					}
					m.accept(piece{span{units.Bytes(i) * size, size}, data}, nobody)
				}
				j.repeats[rank], j.ends[rank] = 1, units.Tick(ranks-rank)
			})
		}
		wg.Wait()
		at, done := j.Finished()
		assert.True(t, done)
		assert.EqualValues(t, ranks, at)
		assert.Equal(t, spoilt == ranks*pieces, j.Correct(), spoilt)
		assert.Empty(t, j.expected.pieces)
	}
}
