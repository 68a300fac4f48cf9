package bench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/packetfmt"
)

func loadFlows(t *testing.T, rows string, sets ...string) *bench.Scenario {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f.csv"), []byte(rows), 0o600))
	s, err := bench.ParseAt(filepath.Join(dir, "s.yaml"), []byte("{chip: {ports: 4}, link: {framing: 0B}, traffic: [{name: w, flows: f.csv}]}"), sets...)
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(dir, "f.csv")}, s.Files())
	return s
}

func flowsOf(t *testing.T, rows string, sets ...string) *bench.FlowsResult {
	r, err := bench.Run(t.Context(), loadFlows(t, rows, sets...), bench.Options{Check: true})
	require.NoError(t, err)
	return r.Traffic[0].Flows
}

func TestFlowTimesFollowArithmetic(t *testing.T) {
	const (
		packetNS = (4096 + 26) * 8 / 400.0
		two      = "0,0,1,400KiB\n0,0,2,400KiB" // of 100 packets each
	)
	base := flowsOf(t, "0,0,1,4KiB").Each[0].CompletionNS - packetNS
	for name, c := range map[string]struct {
		flows   *bench.FlowsResult
		packets []float64
	}{
		"shared":    {flowsOf(t, two), []float64{199, 200}},
		"in order":  {flowsOf(t, two, "traffic.w.qps=1"), []float64{100, 200}},
		"unsorted":  {flowsOf(t, "1s,0,1,40KiB\n0,0,1,400KiB"), []float64{10, 100}},
		"overtaken": {flowsOf(t, "0,0,1,400KiB\n0,0,2,8KiB"), []float64{102, 4}},
	} {
		for i, n := range c.packets {
			assert.InDelta(t, base+n*packetNS, c.flows.Each[i].CompletionNS, 1, name) // a cycle
		}
	}
	incast := flowsOf(t, "0,0,3,400KiB\n0,1,3,400KiB\n0,2,3,400KiB")
	assert.InDelta(t, base+300*packetNS, incast.Completion.Max, 1)
	assert.InDelta(t, base+299*packetNS, incast.Completion.P50, 1)
}

func TestALoneFlowTakesItsIdealTime(t *testing.T) {
	for _, set := range []string{
		"host.latency=1us", "chip.forwarding=store-and-forward", "links=[{hosts: 0, speed: EDR}]", "links=[{hosts: 1, speed: EDR}]",
	} {
		for _, f := range flowsOf(t, "0,0,1,0\n1ms,0,1,4096\n2ms,0,1,4097\n3ms,0,1,100001", set).Each {
			// It is rounded to a cycle when it starts and when it is seen, and is never early.
			assert.InDelta(t, f.IdealNS+1, f.CompletionNS, 1, "%s, %d B", set, f.Size)
		}
	}
}

func TestUnfinishedFlowsAreCounted(t *testing.T) {
	f := flowsOf(t, "0,0,1,64\n0,2,3,16MiB\n1ms,0,1,64", "run.duration=20us")
	assert.Equal(t, []int64{1, 2, 1}, []int64{f.Finished, f.Unfinished, f.Completion.Samples})
	require.Len(t, f.BySize, 2)
	assert.Equal(t, []int64{1, 0}, []int64{f.BySize[0].Finished, f.BySize[1].Finished})
}

type sentPackets map[uint32][]packet.Packet

func (s sentPackets) Observe(e *sim.Event) {
	if e.Kind == sim.Transmit && e.Node == 0 {
		s[e.Packet.QP] = append(s[e.Packet.QP], e.Packet)
	}
}

func TestFlowsAreUCMessagesAndRunAgain(t *testing.T) {
	sent := sentPackets{}
	first, err := bench.Run(t.Context(), loadFlows(t, "0,0,1,9000,2\n0,0,1,9000,2\n0,0,1,5,", "traffic.w.sl=1"), bench.Options{Probe: sent})
	require.NoError(t, err)
	long := []packetfmt.Opcode{packetfmt.UCSendFirst, packetfmt.UCSendMiddle, packetfmt.UCSendLast}
	for i, opcodes := range [][]packetfmt.Opcode{long, long, {packetfmt.UCSendOnly}} {
		packets := sent[uint32(2+i)]
		require.Len(t, packets, len(opcodes))
		for psn, p := range packets {
			assert.Equal(t, []int{int(opcodes[psn]), psn, 2 - i/2}, []int{int(p.Opcode), int(p.PSN), int(p.SL)})
		}
	}
	resolved, err := bench.Parse("resolved", first.Scenario)
	require.NoError(t, err)
	again, err := bench.Run(t.Context(), resolved, bench.Options{})
	require.NoError(t, err)
	assert.Equal(t, first.Traffic, again.Traffic)
}

func TestFlowsFindHostsByName(t *testing.T) {
	const header, named = "start,src,dst,size\n", "fabric.switches=[{name: s, hosts: [host1, store, login]}]"
	s := loadFlows(t, header+"0,host1,login,64\n0,store,host2,64", named)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	var senders []int
	for _, source := range r.Traffic[0].Sources {
		senders = append(senders, source.Host)
	}
	assert.Equal(t, []int{0, 1}, senders)
	_, err = s.With("fabric.switches=[{name: s, hosts: [host1, store, gate]}]")
	require.ErrorContains(t, err, `line 2: no host is named "login"`)
	_, err = s.With("fabric.switches=[{name: s, hosts: [host1, login, store]}]")
	require.ErrorContains(t, err, "line 3: host 2 sends to itself")
}
