package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/packetfmt"
)

// The times in this file follow from docs/timing-hosts.md and these costs. A cycle is 1 ns, or 1000 ticks.
// A byte takes 1 ns to fetch, 0.5 to copy, and to reduce 2 under MPI and 0.25 under the verbs.
const costlyHosts = `
chip: {ports: 4, clock: 1GHz}
host:
  latency: 7ns
  adapter: {preset: ideal, post: 30ns, latency: 100ns, fetch: 200ns, inline: 64B, fragment: 1KiB, fragment_rate: 8Gb/s,
    eager: 2KiB, copy: 16Gb/s, reduce: {mpi: 4Gb/s, verbs: 32Gb/s}, collective_start: 500ns}
`

const (
	underMPI = "host.software=mpi"

	tickNS     sim.Tick = 1000
	toWire              = (30 + 100) * tickNS // of a message that is inline
	toSoftware          = (100 + 7) * tickNS
)

// atHosts is what each host sent and got in a run.
type atHosts struct {
	*bench.Result
	first                 sim.NodeID
	sent, got, acks, oked [4][]sim.Event // acks are those that it sent, and oked those that it got
}

func (h *atHosts) Observe(e *sim.Event) {
	if e.Node < h.first {
		return
	}
	sent, got := &h.sent, &h.got
	if packetfmt.Opcode(e.Packet.Opcode) == packetfmt.RCAcknowledge {
		sent, got = &h.acks, &h.oked
	}
	if host := e.Node - h.first; e.Kind == sim.Transmit {
		sent[host] = append(sent[host], *e)
	} else if e.Kind == sim.Deliver {
		got[host] = append(got[host], *e)
	}
}

func watchHosts(t *testing.T, work string, sets ...string) *atHosts {
	t.Helper()
	s := benchtest.Parse(t, costlyHosts+work, sets...)
	h := &atHosts{first: s.Network().HostNode(0)}
	h.Result = benchtest.Run(t.Context(), t, s, bench.Options{Probe: h, Check: true})
	return h
}

func each[T any](events []sim.Event, of func(e sim.Event) T) (all []T) {
	for _, e := range events {
		all = append(all, of(e))
	}
	return all
}

func cyclesOf(events []sim.Event) []sim.Cycle {
	return each(events, func(e sim.Event) sim.Cycle { return e.Cycle })
}

func saved(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func flowsEntry(t *testing.T, rows string) string {
	t.Helper()
	return fmt.Sprintf("traffic: [{flows: %q}]", saved(t, "f.csv", "start_ns,source,destination,size\n"+rows))
}

func assertTime(t *testing.T, want sim.Tick, gotNS float64, what string) {
	t.Helper()
	assert.InDelta(t, float64(want)/1000, gotNS, 1e-4, what)
}

func TestPostingAndTheBusSayWhenAPacketLeaves(t *testing.T) {
	const free = "host.adapter.post=0ns"
	for _, c := range []struct {
		keys string
		sets []string
		want []sim.Cycle
	}{
		{"size: 64B, messages: 3", nil, []sim.Cycle{130, 160, 190}},
		{"size: 65B, messages: 2", nil, []sim.Cycle{330 + 65, 360 + 65}},
		{"size: 4KiB, messages: 1", nil, []sim.Cycle{330 + 1024}},
		{"size: 8B, messages: 1, op: rdma-read", nil, []sim.Cycle{330 + 8}},
		{"size: 64B, messages: 2", []string{"host.adapter.post=30.001ns"}, []sim.Cycle{131, 161}},

		{"size: 64B, messages: 2, op: send", []string{underMPI}, []sim.Cycle{62 + 100 + 32, 2*62 + 100 + 32}},
		{"size: 2KiB, messages: 1, op: rdma-write", []string{underMPI}, []sim.Cycle{330 + 3*1024}},
		{"size: 64B, messages: 2, op: uc-send", []string{underMPI, "host.adapter.mpi_post=50ns"}, []sim.Cycle{150, 200}},
		{"size: 64B, messages: 2, op: send", []string{"host.adapter.mpi_post=50ns"}, []sim.Cycle{130, 160}},

		// 64 bytes take 21333 ticks.
		{"size: 64B, messages: 5", []string{free, "host.adapter.pcie=24Gb/s"}, []sim.Cycle{100, 121, 142, 163, 185}},
		{"size: 64B, messages: 3", []string{free, "host.adapter.pcie=24Gb/s", "host.adapter.message_rate=2e7"}, []sim.Cycle{100, 150, 200}},
		{"size: 8B, messages: 2, op: rdma-read", []string{free, "host.adapter.message_rate=2e7"}, []sim.Cycle{308, 358}},
		{"size: 5KiB, messages: 2", []string{free, "host.adapter.pcie=64Gb/s", "host.adapter.message_rate=1e6"}, []sim.Cycle{1324, 1836, 2836, 3348}},
	} {
		h := watchHosts(t, "traffic: [{from: 0, to: 1, load: 1, "+c.keys+"}]", c.sets...)
		assert.Equal(t, c.want, cyclesOf(h.sent[0]), "%s %v", c.keys, c.sets)
	}
}

func TestAllButACKsShareTheBus(t *testing.T) {
	const slow = "links=[{hosts: 0, host: {adapter: {preset: ideal, pcie: 1Gb/s}}}]"
	h := watchHosts(t, `
traffic:
  - {from: 0, to: 1, size: 200B, load: 1, messages: 1}
  - {from: 0, to: 2, size: 200B, load: 1, messages: 1, sl: 1}
  - {from: 3, to: 0, size: 0B, load: 1, messages: 1, op: send}
packets: [{from: 0, to: 1, size: 200B, at: 2us}]`, slow)
	assert.Equal(t, []sim.Cycle{0, 1600, 3200}, cyclesOf(h.sent[0]))
	assert.Equal(t, h.got[0][0].Cycle, h.acks[0][0].Cycle)
	assert.Less(t, h.acks[0][0].Cycle, sim.Cycle(1600))
}

func TestTheBusDrainsTheHost(t *testing.T) {
	h := watchHosts(t, "traffic: [{from: 0, to: 1, size: 1000B, load: 1, messages: 2}]", "links=[{hosts: 1, host: {adapter: {preset: ideal, pcie: 8Gb/s}}}]", "link.framing=2B")
	assert.Equal(t, sim.Tick(h.got[1][1].Packet.Length+2)*tickNS, h.got[1][1].Tail-h.got[1][0].Tail)
}

func TestSoftwareHasAMessageAfterBothLatencies(t *testing.T) {
	h := watchHosts(t, flowsEntry(t, "0,0,1,8"))
	assertTime(t, h.got[1][0].Tail+toSoftware, h.Traffic[0].Flows.Each[0].CompletionNS, "the flow")
}

func TestMessagesKeepTheirOrderAndTakeTurns(t *testing.T) {
	destinations := func(h *atHosts) []sim.LID { return each(h.sent[0], func(e sim.Event) sim.LID { return e.Packet.DLID }) }
	h := watchHosts(t, flowsEntry(t, "0,0,1,1000\n0,0,2,8"))
	assert.Equal(t, []sim.LID{2, 3}, destinations(h), "an inline message waits for one that is fetched")
	assert.EqualValues(t, 1330, h.sent[0][0].Cycle)
	assert.Equal(t, h.sent[0][0].Tail, h.sent[0][1].Head)

	assert.Equal(t, []sim.LID{2, 3, 2, 3}, destinations(watchHosts(t, flowsEntry(t, "0,0,1,8KiB\n0,0,2,8KiB"), "host.adapter.post=0ns")))
	const pattern = "traffic: [{pattern: all-to-all, from: 0, to: 1-2, size: 8KiB, load: 1, messages: 2}]"
	assert.Len(t, slices.Compact(destinations(watchHosts(t, pattern))), 2, "one queue pair")
}

func TestAPatternHasOnlySoManyMessagesUnsent(t *testing.T) {
	for size, most := range map[string]int{"64B": 128, "256KiB": 4, "1MiB": 2} {
		h := watchHosts(t, fmt.Sprintf("traffic: [{from: 0, to: 1, size: %s, load: 1, messages: %d}]", size, most+2), "host.adapter.latency=10us")
		ends := slices.DeleteFunc(h.sent[0], func(e sim.Event) bool { return e.Packet.Flags&packet.EndOfMessage == 0 })
		assert.Equal(t, sim.Tick(most-1)*30*tickNS, ends[most].Packet.Created, "as the CPU turns to the last for which there is room")
		assert.Equal(t, ends[0].Head, ends[most+1].Packet.Created, "as it turns to the one that waited")
	}
}

// The second flow is created while the wire is busy, in the cycle in which the first one's last packet starts.
func TestAMessageIsPostedWhenItIsCreated(t *testing.T) {
	h := watchHosts(t, flowsEntry(t, "0,0,1,8KiB"))
	last := h.sent[0][1]
	require.Greater(t, last.Head, last.Cycle.Tick()+2)
	h = watchHosts(t, flowsEntry(t, fmt.Sprintf("0,0,1,8KiB\n%d.001,0,2,8", last.Cycle)), "host.adapter.post=29.999ns")
	assert.Equal(t, last.Cycle+130, h.sent[0][2].Cycle)
}

func TestALongMessageWaitsForItsHandshake(t *testing.T) {
	h := watchHosts(t, "traffic: [{from: 0, to: 1, size: 2049B, load: 1, messages: 1, op: rdma-write}]", underMPI)
	require.Len(t, h.sent[0], 2)
	request, answer, data := h.sent[0][0], h.sent[1][0], h.sent[0][1]
	assert.EqualValues(t, 130, request.Cycle)
	assert.Equal(t, (h.got[1][0].Tail + toSoftware + toWire).Edge(), answer.Cycle)
	assert.Equal(t, (h.got[0][0].Tail + toSoftware + toWire + (200+1024)*tickNS).Edge(), data.Cycle)
	for _, p := range []packet.Packet{request.Packet, answer.Packet} {
		assert.Equal(t, packetfmt.RCSendOnly, packetfmt.Opcode(p.Opcode))
		assert.EqualValues(t, packetfmt.Length(packetfmt.RCSendOnly, false, 32), p.Length)
		assert.NotEqual(t, data.Packet.QP, p.QP)
	}
	assert.EqualValues(t, 1, h.Traffic[0].MessagesCompleted)
}

func TestAStepOfARingWaitsForItsMessageAndItsWork(t *testing.T) {
	for software, c := range map[string]struct{ start, copy, reduce sim.Tick }{"verbs": {0, 0, 8}, "mpi": {500, 16, 64}} {
		h := watchHosts(t, "collectives: [{hosts: 0-1, algorithm: ring, size: 64B, overhead: 11ns}]", "host.software="+software)
		out, in := toWire+2*c.copy*tickNS, toSoftware+11*tickNS
		assert.Equal(t, []sim.Cycle{(c.start*tickNS + out).Edge(), (h.got[0][0].Tail + in + c.reduce*tickNS + out).Edge()}, cyclesOf(h.sent[0]), software)
		assertTime(t, max(h.got[0][1].Tail, h.got[1][1].Tail)+in, h.Collectives[0].TimeNS, software)
	}
}

func TestALongStepWaitsForItsACKAndItsReceiver(t *testing.T) {
	h := watchHosts(t, "collectives: [{hosts: 0-1, op: broadcast, algorithm: ring, size: 2052B}]")
	assertTime(t, h.oked[0][0].Tail+100*tickNS, h.Collectives[0].TimeNS, "the root has its ACK")

	h = watchHosts(t, "collectives: [{hosts: 0-1, op: broadcast, algorithm: ring, size: 2052B, stragglers: {hosts: 1, delay: 5us}}]", underMPI)
	assert.Equal(t, []sim.Cycle{5000 + 500 + 130}, cyclesOf(h.sent[1]), "the answer waits for the step")
}

func TestARankReducesOneMessageAtATime(t *testing.T) {
	h := watchHosts(t, "collectives: [{hosts: 0-1, op: reduce, algorithm: ring, size: 64KiB}]")
	require.Len(t, h.got[0], 16)
	ends := slices.DeleteFunc(h.got[0], func(e sim.Event) bool { return e.Packet.Flags&packet.EndOfMessage == 0 })
	assertTime(t, ends[0].Tail+toSoftware+2*8192*tickNS, h.Collectives[0].TimeNS, "two slices")
}

func TestStepsAreCutIntoSlices(t *testing.T) {
	const kiB = 1024
	for _, c := range []struct {
		software             string
		size, slices, atOnce int
	}{
		{"verbs", 63 * kiB, 1, 1}, {"verbs", 96 * kiB, 3, 3}, {"verbs", 2048 * kiB, 4, 4}, {"verbs", 2050 * kiB, 5, 4},
		{"mpi", 16384 * kiB, 1, 1}, {"mpi", 16386 * kiB, 2, 1},
	} {
		h := watchHosts(t, fmt.Sprintf("collectives: [{hosts: 0-1, op: broadcast, algorithm: ring, size: %d, data: none}]", c.size), "host.software="+c.software)
		firsts := slices.DeleteFunc(h.sent[0], func(e sim.Event) bool { return packetfmt.Opcode(e.Packet.Opcode) != packetfmt.RCWriteFirst })
		assert.Equal(t, slices.Repeat([]int{c.size / c.slices}, c.slices), each(firsts, func(e sim.Event) int { return int(e.Packet.Count) }), c)
		assert.Len(t, slices.DeleteFunc(firsts, func(e sim.Event) bool { return e.Packet.Created > 500*tickNS }), c.atOnce, c)
	}
}

func TestAnUnreliableStepIsPostedAsOneMessage(t *testing.T) {
	h := watchHosts(t, "collectives: [{hosts: 0-1, op: reduce, algorithm: ring, transport: unreliable, size: 6KiB, overhead: 11ns}]", underMPI)
	require.Len(t, h.sent[1], 2)
	assert.EqualValues(t, 500+330+1024, h.sent[1][0].Cycle)
	assert.Equal(t, h.sent[1][0].Tail, h.sent[1][1].Head)
	assertTime(t, h.got[0][1].Tail+toSoftware+(11+2*6144)*tickNS, h.Collectives[0].TimeNS, "the root")
}

func TestSegmentsOfATreeArePostedOrStreamed(t *testing.T) {
	const job = "collectives: [{hosts: 0-1, size: %s, overhead: 11ns, algorithm: %s}]"
	h := watchHosts(t, fmt.Sprintf(job, "192B", "sharp-llt"), "chip.sharp={payload: 64B, outstanding: 2}")
	assert.Equal(t, []sim.Cycle{130, 160, (h.got[0][0].Tail + 100*tickNS + toWire).Edge()}, cyclesOf(h.sent[0]))
	assertTime(t, max(h.got[0][2].Tail, h.got[1][2].Tail)+toSoftware+11*tickNS, h.Collectives[0].TimeNS, "the call")

	h = watchHosts(t, fmt.Sprintf(job, "6KiB", "sharp-sat"))
	assert.EqualValues(t, 330+1024, h.sent[0][0].Cycle)
	assert.Equal(t, h.sent[0][0].Tail, h.sent[0][1].Head)
}

// twoRanks runs a GOAL file.
func twoRanks(t *testing.T, first, second string, sets ...string) *atHosts {
	t.Helper()
	path := saved(t, "a.goal", fmt.Sprintf("num_ranks 2\nrank 0 {\n%s\n}\nrank 1 {\n%s\n}\n", first, second))
	return watchHosts(t, fmt.Sprintf("workloads: [{name: w, goal: %q}]", path), sets...)
}

func (h *atHosts) assertFinishes(t *testing.T, first, second sim.Tick, what string) {
	t.Helper()
	assertTime(t, first, h.Workloads[0].Ranks[0].FinishNS, what+": rank 0")
	assertTime(t, second, h.Workloads[0].Ranks[1].FinishNS, what+": rank 1")
}

func TestASendEndsByItsSizeAndSoftware(t *testing.T) {
	const short, long, late = "send 2048b to 1", "send 2049b to 1", "c: calc 9000\nr: recv 2049b from 0\nr requires c"
	h := twoRanks(t, short, "recv 2048b from 0")
	h.assertFinishes(t, 30*tickNS, h.got[1][0].Tail+toSoftware, "short")
	twoRanks(t, short, late, underMPI).assertFinishes(t, (30+1024)*tickNS, 9000*tickNS, "short, under MPI")

	h = twoRanks(t, long, late, underMPI)
	assert.Equal(t, []sim.Cycle{9130}, cyclesOf(h.sent[1]))
	h.assertFinishes(t, h.oked[0][1].Tail+100*tickNS, h.got[1][1].Tail+toSoftware, "long, under MPI")

	h = twoRanks(t, long, late)
	assert.Equal(t, [][]sim.Cycle{{330 + 1024}, {9130}}, [][]sim.Cycle{cyclesOf(h.sent[0]), cyclesOf(h.sent[1])})
	h.assertFinishes(t, h.got[0][0].Tail+toSoftware, 9000*tickNS, "long")
}

func TestAnACKTakesTheCPUUnderMPI(t *testing.T) {
	const sends, receives = "send 0b to 1\nc: calc 2000\ns: send 0b to 1\ns requires c", "recv 0b from 0\nrecv 0b from 0"
	h := twoRanks(t, sends, receives, underMPI, "host.adapter.complete=5us")
	assert.Equal(t, (h.oked[0][0].Tail + (100+5000)*tickNS + toWire).Edge(), h.sent[0][1].Cycle)
	assert.EqualValues(t, 2130, twoRanks(t, sends, receives, "host.adapter.complete=5us").sent[0][1].Cycle)
}

// The short message needs no handshake, and so is at the receiver first.
func TestMessagesAreMatchedInTheOrderOfSending(t *testing.T) {
	h := twoRanks(t, "send 4096b to 1\nsend 8b to 1", "a: recv 4096b from 0\nb: recv 8b from 0\nc: calc 50000\nc requires a", underMPI)
	assertTime(t, h.got[1][2].Tail+toSoftware+50000*tickNS, h.Workloads[0].Ranks[1].FinishNS, "the first receive takes the long one")

	h = twoRanks(t, "send 2048b to 1\nsend 4096b to 1", "a: recv 2048b from 0\nc: calc 50000\nb: recv 4096b from 0\nc requires a\nb requires c",
		underMPI, "host.adapter.pcie=unlimited", "host.adapter.fetch=0ns", "host.adapter.fragment=0B", "host.adapter.copy=unlimited", "host.adapter.post=0ns", "chip.mtu=256")
	require.Less(t, slices.IndexFunc(h.got[1], func(e sim.Event) bool { return packetfmt.Opcode(e.Packet.Opcode) == packetfmt.RCSendOnly }), 8, "the request overtakes")
	assert.Equal(t, (h.got[1][8].Tail + toSoftware + (50000+100)*tickNS).Edge(), h.sent[1][0].Cycle, "only the second receive answers it")
}

func TestAServersLinkCarriesOneMessageAtATime(t *testing.T) {
	const server = "workloads.w.server={ranks: 2, rate: 8Gb/s, latency: 1000.5ns}"
	h := twoRanks(t, "send 300b to 1\nsend 400b to 1", "recv 300b from 0\nrecv 400b from 0", server, underMPI)
	h.assertFinishes(t, 700*tickNS, 700*tickNS+1000500, "short")
	assert.Zero(t, h.Packets.Injected)
	twoRanks(t, "send 3000b to 1", "recv 3000b from 0", server, underMPI).assertFinishes(t, 3000*tickNS+2*1000500, 3000*tickNS+1000500, "long")
	twoRanks(t, "send 3000b to 0\nrecv 3000b from 0", "calc 5").assertFinishes(t, 0, 5*tickNS, "to itself")
}
