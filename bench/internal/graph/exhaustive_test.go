package graph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/graph"
)

type step struct {
	graph.Op
	rank  int32
	after []int // the steps whose ends it waits for
}

// canFinish reports whether some pairing of sends and receives lets all steps end. It tries them all.
// ended and taken have a bit for each step, and taken is of the sends that have been received.
func canFinish(steps []step, ended, taken uint, tried map[[2]uint]bool) bool {
	if ended == 1<<len(steps)-1 {
		return true
	}
	if tried[[2]uint{ended, taken}] {
		return false
	}
	tried[[2]uint{ended, taken}] = true
	for i, s := range steps {
		if ended>>i&1 == 1 || slices.ContainsFunc(s.after, func(j int) bool { return ended>>j&1 == 0 }) {
			continue
		}
		if s.Kind == graph.Send {
			return canFinish(steps, ended|1<<i, taken, tried)
		}
		for j, send := range steps {
			matches := send.Kind == graph.Send && send.Peer == s.rank && (s.Peer == graph.Any || s.Peer == send.rank) && (s.Tag == graph.Any || s.Tag == send.Tag)
			if matches && (ended&^taken)>>j&1 == 1 && canFinish(steps, ended|1<<i, taken|1<<j, tried) {
				return true
			}
		}
	}
	return false
}

// randomMessages returns a graph of three ranks with as many sends as receives, and its operations as steps.
func randomMessages(random *rand.Rand) (*graph.Graph, []step) {
	var steps []step
	for range 5 {
		from, to, tag := random.Int32N(3), random.Int32N(3), random.Int64N(2)
		steps = append(steps, step{Op: graph.Op{Kind: graph.Send, Peer: to, Tag: tag}, rank: from})
		switch random.IntN(12) {
		case 0:
			from = graph.Any
		case 1:
			tag = graph.Any
		case 2:
			from, tag = graph.Any, 1-tag
		}
		steps = append(steps, step{Op: graph.Op{Kind: graph.Receive, Peer: from, Tag: tag}, rank: to})
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	builder, index := graph.NewBuilder("line"), make([]int32, len(steps))
	for rank := range int32(3) {
		for i := range steps {
			if steps[i].rank != rank {
				continue
			}
			index[i] = builder.Add(steps[i].Op)
			for j := range i {
				if steps[j].rank == rank && random.IntN(3) == 0 {
					steps[i].after = append(steps[i].after, j)
					builder.Require(index[i], index[j], false)
				}
			}
		}
		builder.EndRank("")
	}
	return builder.Graph(), steps
}

func TestCheckRefusesOnlyWhatNoPairingCanRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	stuck, refused := 0, 0
	for range 5000 {
		g, steps := randomMessages(random)
		err := g.Check()
		if canFinish(steps, 0, 0, map[[2]uint]bool{}) {
			require.NoError(t, err, "%+v", steps)
			continue
		}
		if stuck++; err != nil {
			refused++
		}
	}
	t.Logf("%d of %d stuck graphs are refused", refused, stuck)
	assert.Greater(t, refused, stuck*3/4)
	assert.Greater(t, stuck, 1000)
}
