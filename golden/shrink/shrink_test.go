package shrink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// A bug sees the events of the switches in one run, and returns the rule that it breaks at one, or "".
type bug func(*sim.Event) string

// testOf runs the model with a new bug in it, and fails as golden verify does.
func testOf(t *testing.T, newBug func() bug) Test {
	return func(ctx context.Context, text []byte) (outcome Outcome, err error) {
		s := parse(t, string(text))
		net, breaks := s.Network(), newBug()
		_, err = bench.Run(ctx, s, bench.Options{Probe: probe(func(e *sim.Event) {
			if outcome.Status != 0 || !net.IsSwitch(e.Node) {
				return
			}
			if rule := breaks(e); rule != "" {
				outcome = Outcome{1, fmt.Sprintf("line 9, cycle %d, %s port %d, VL %d: %s: host%d:%d",
					e.Cycle, net.Name(e.Node), e.Port, e.VL, rule, e.Packet.Source, e.Packet.Seq)}
			}
		})})
		return outcome, err
	}
}

func when(rule string, broken func(*sim.Event) bool) func() bug {
	return func() bug {
		return func(e *sim.Event) string {
			if broken(e) {
				return rule
			}
			return ""
		}
	}
}

// shrunk checks what holds for every result.
func shrunk(t *testing.T, s *bench.Scenario, test Test) Result {
	t.Helper()
	tested := map[string]bool{}
	r, err := Shrink(t.Context(), s, func(ctx context.Context, text []byte) (Outcome, error) {
		assert.False(t, tested[string(text)], "tested twice:\n%s", text)
		tested[string(text)] = true
		return test(ctx, text)
	}, nil)
	require.NoError(t, err)
	t.Logf("%d packets to %d in %d runs\n%s", r.Before, r.Packets, r.Runs, r.Scenario)
	assert.Len(t, tested, r.Runs)
	again, err := test(t.Context(), r.Scenario)
	require.NoError(t, err)
	assert.Equal(t, r.Failure, again)
	assert.NotZero(t, again.Status)
	return r
}

const busy = `chip: {ports: 6, mtu: 2048, sl2vl: "0,1,3,2"}
links:
  - {hosts: 1, length: 20m, host: {withhold: [{from: 1us, until: 2us}]}}
  - {hosts: 5, length: 9m, buffer: {per_vl: 32KiB}}
events: [{at: 1us, host_stall: 2}, {at: 2us, host_resume: 2}]
traffic:
  - {load: 0.4, size: {64B: 2, 300B: 1, 1KiB: 1}}
  - {load: 0.2, size: 512B, sl: 2}
  - {pattern: multicast, load: 0.01, size: 256B, from: 0, to: 2-4, sl: 1}
run: {warmup: 1us, duration: 4us, seed: 5}
`

const busySilicon = "chip: {ports: 6, mtu: 2048}\nlinks:\n  - {hosts: 5, buffer: {per_vl: 32KiB}}\n"

func TestOnlyWhatTheFailureNeedsIsLeft(t *testing.T) {
	r := shrunk(t, parse(t, busy), testOf(t, when("wrong-vl", func(e *sim.Event) bool {
		return e.Kind == sim.Transmit && e.Port == 4 && e.Packet.SL == 2 && e.Packet.Source == 1
	})))
	assert.Equal(t, busySilicon+"packets:\n  - {from: 1, to: 3, sl: 2, size: 64B}\n", string(r.Scenario))
	assert.Greater(t, r.Before, 1024)
	assert.Equal(t, 1, r.Packets)
	assert.True(t, r.Listed)
	assert.LessOrEqual(t, r.Runs, 15)
}

func TestMulticastKeepsItsGroup(t *testing.T) {
	r := shrunk(t, parse(t, busy), testOf(t, when("lost", func(e *sim.Event) bool {
		return e.Kind == sim.Transmit && e.Packet.DLID.Multicast()
	})))
	assert.Equal(t, busySilicon+"fabric: {groups: {0xc000: 2-4}}\npackets:\n  - {from: 0, dlid: 0xc000, size: 64B}\n", string(r.Scenario))
}

// race needs packets for one output to come in within a cycle, from three ports.
func race() bug {
	type meeting struct {
		cycle sim.Cycle
		dlid  sim.LID
	}
	met := map[meeting]int{}
	return when("content-changed", func(e *sim.Event) bool {
		if e.Kind == sim.Receive && e.Cycle > 500 {
			met[meeting{e.Cycle / 2, e.Packet.DLID}]++
		}
		return met[meeting{e.Cycle / 2, e.Packet.DLID}] == 3
	})()
}

func TestARaceKeepsItsTimes(t *testing.T) {
	r := shrunk(t, parse(t, busy), testOf(t, race))
	assert.Equal(t, 3, r.Packets)
	assert.Less(t, r.Runs, 100)
}

func TestAWrapNeedsOneTrainOfLargePackets(t *testing.T) {
	wrap := func() bug {
		blocks := map[[2]int]sim.Bytes{}
		return when("credit-withdrawn", func(e *sim.Event) bool {
			lane := [2]int{int(e.Port), int(e.VL)}
			if e.Kind == sim.Transmit {
				blocks[lane] += (e.Packet.Length + 63) / 64
			}
			return blocks[lane] >= 1024
		})()
	}
	r := shrunk(t, parse(t, busy), testOf(t, wrap))
	assert.Equal(t, 32, r.Packets) // of 33 blocks each
	assert.Contains(t, string(r.Scenario), "size: 2KiB, count: 32}")
	assert.Less(t, r.Runs, 50)
}

func TestCreditRunsOutSoonerAtAStarvedHost(t *testing.T) {
	r := shrunk(t, parse(t, "chip: {ports: 4}\nhost: {drain: 10Gb/s}\ntraffic: [{pattern: incast, size: 1KiB, messages: 100}]"),
		testOf(t, when("credit-overdrawn", func(e *sim.Event) bool {
			return e.Kind == sim.Transmit && sim.Bytes((e.FCCL-e.FCTBS)&0xfff)*64 < e.Packet.Length
		})))
	assert.Equal(t, 1, r.Packets)
}

func TestAnotherFailureDoesNotCount(t *testing.T) {
	// Three packets break one rule, and fewer break another, or the same with another status.
	for _, other := range []Outcome{{1, "port 1, VL 0: lost: x"}, {2, "port 1, VL 0: invented: x"}, {1, "no rule"}} {
		r := shrunk(t, parse(t, "chip: {ports: 2}\ntraffic: [{messages: 6}]"), func(ctx context.Context, text []byte) (Outcome, error) {
			sent, err := capture(ctx, parse(t, string(text)), noLimit)
			if err != nil || sent.count < 3 {
				return other, err
			}
			return Outcome{1, "port 2, VL 1: invented: y"}, nil
		})
		assert.Equal(t, 3, r.Packets)
	}
}

func TestTrafficThatNoListCanReplaceIsStillCut(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f.csv"), []byte("0us,1,0,9000\n"), 0o600))
	s, err := bench.ParseAt(filepath.Join(dir, "s.yaml"), []byte(`chip: {ports: 8, sl2vl: 0}
traffic: [{load: 0.5, messages: 90}, {flows: f.csv, op: send}, {op: rdma-read, messages: 50, size: 64KiB}]
collectives: [{algorithm: ring, size: 1KiB, output: sum.bin}]`))
	require.NoError(t, err)
	for _, op := range []string{"rdma-read", "f.csv"} {
		r := shrunk(t, s, testOf(t, when("lost", func(e *sim.Event) bool { // a list gives no RETH's length, and asks for no ACK
			return op == "rdma-read" && e.Packet.Opcode == 0x0c && e.Packet.Count > 0 || op == "f.csv" && e.Packet.Opcode == 0x02 && e.Packet.AckReq
		})))
		assert.False(t, r.Listed)
		assert.LessOrEqual(t, r.Packets, 4)
		assert.Contains(t, string(r.Scenario), op)
		assert.NotContains(t, string(r.Scenario), "collectives")
	}
}

func TestAFabricShrinksToAPacketThroughOneSwitch(t *testing.T) {
	const fabric = "chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8}\n"
	r := shrunk(t, parse(t, fabric+"run: {warmup: 0, duration: 5us}"), testOf(t, when("wrong-port", func(e *sim.Event) bool {
		return e.Kind == sim.Transmit && e.Node == 4 && e.Packet.Source == 6 && e.Packet.Length > 1000
	})))
	assert.Regexp(t, "^"+fabric+`packets:\n  - {from: 6, to: \d, size: 4KiB}\n$`, string(r.Scenario))
}

func TestNothingToShrink(t *testing.T) {
	for want, outcome := range map[error]Outcome{ErrPasses: {}, ErrAlwaysFails: {2, "no such file"}} {
		r, err := Shrink(t.Context(), parse(t, busy), func(context.Context, []byte) (Outcome, error) { return outcome, nil }, nil)
		assert.ErrorIs(t, err, want)
		assert.Nil(t, r.Scenario)
	}
}

func TestAnEndedSearchGivesTheSmallestSoFar(t *testing.T) {
	broken := errors.New("the disk is full")
	for _, want := range []error{context.Canceled, broken} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		test, runs := testOf(t, race), 0
		r, err := Shrink(ctx, parse(t, busy), func(ctx context.Context, text []byte) (Outcome, error) {
			runs++
			switch {
			case runs < 9:
				return test(ctx, text)
			case errors.Is(want, broken):
				return Outcome{}, broken
			}
			cancel()
			return Outcome{1, "port 1, VL 0: content-changed: killed half-way"}, nil
		}, nil)
		require.ErrorIs(t, err, want)
		assert.Equal(t, 9, runs)
		assert.Less(t, r.Packets, r.Before)
		again, err := test(t.Context(), r.Scenario)
		require.NoError(t, err)
		assert.Equal(t, r.Failure, again)
	}
}
