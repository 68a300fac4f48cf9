package check_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// crowded has a multicast packet on an idle chip, and then three senders for host 3, which fill what lies between.
const crowded = `
chip: {preset: qdr36, ports: 4, vls: 2, mtu: 256, datapath: 8B, pipeline: 3, %s}
fabric: {groups: {0xC000: 0-3}}
packets:
  - {from: 0, dlid: 0xC000, size: 36B}
  - {at: 200ns, from: 0, to: 3, size: 100B, count: 8}
  - {at: 200ns, from: 1, to: 3, size: 100B, count: 8}
  - {at: 200ns, from: 2, to: 3, size: 100B, count: 8}
  - {at: 200ns, from: 0, dlid: 0xC000, size: 36B, count: 2}
  - {at: 200ns, from: 0, to: 1, size: 100B, count: 2}`

const (
	fanOut     = "buffer: {egress: 400B}"
	crosspoint = "organisation: crosspoint, buffer: {egress: 400B, crosspoint: 400B}"
	tiled      = "organisation: tiled, buffer: {egress: 400B}, tiles: {size: 2, row_buffer: 400B, column_buffer: 400B}"
	memory     = "organisation: shared-memory, buffer: {memory: 2KiB, cell: 32B, banks: 1}"
)

// spoiler breaks a rule in a sound run, or changes the network that it is judged by.
type spoiler func(events, *sim.Switch) events

// kind picks the switch's events of a kind. Those of stores and frees must be of a memory, if one is given.
func kind(k sim.Kind, memory ...sim.MemoryKind) func(sim.Event) bool {
	return func(e sim.Event) bool { return e.Node == 0 && e.Kind == k && (memory == nil || e.Memory == memory[0]) }
}

func (es events) index(n int, pick func(sim.Event) bool) int {
	return slices.IndexFunc(es, func(e sim.Event) bool {
		if pick(e) {
			n--
		}
		return n < 0
	})
}

func edited(n int, pick func(sim.Event) bool, change func(*sim.Event)) spoiler {
	return func(es events, _ *sim.Switch) events {
		change(&es[es.index(n, pick)])
		return es
	}
}

func omitted(n int, pick func(sim.Event) bool) spoiler {
	return func(es events, _ *sim.Switch) events {
		es.remove(es.index(n, pick))
		return es
	}
}

func repeated(n int, pick func(sim.Event) bool) spoiler {
	return func(es events, _ *sim.Switch) events {
		i := es.index(n, pick)
		return slices.Insert(es, i, es[i])
	}
}

// hurried moves an event, and the free before it, to the cycle of an earlier one. The run ends there.
func hurried(n int, pick func(sim.Event) bool, m int, earlier func(sim.Event) bool) spoiler {
	return func(es events, _ *sim.Switch) events {
		from, to := es.index(n, pick), es.index(m, earlier)
		moved := slices.Clone(es[from-1 : from+1])
		if moved[0].Kind != sim.Free {
			moved = moved[1:]
		}
		for i := range moved {
			moved[i].Cycle = es[to].Cycle
		}
		return append(es[:to+1], moved...)
	}
}

func rebuilt(change func(*sim.Switch)) spoiler {
	return func(es events, s *sim.Switch) events {
		change(s)
		return es
	}
}

func both(a, b spoiler) spoiler {
	return func(es events, s *sim.Switch) events { return b(a(es, s), s) }
}

func expectAlarms(t *testing.T, text string, alarms map[string]spoiler) {
	t.Helper()
	n, good := sound(t, text, nil)
	for want, spoil := range alarms {
		other := *n
		other.Switches = slices.Clone(n.Switches)
		assert.ErrorContains(t, judge(&other, spoil(slices.Clone(good), &other.Switches[0])), want)
	}
}

var (
	grants   = kind(sim.Grant)
	stores   = kind(sim.Store)
	frees    = kind(sim.Free)
	inColumn = kind(sim.Store, sim.ColumnBuffer)
)

func TestAnyEventOfACoreThatIsMissingOrRepeatedIsNoticed(t *testing.T) {
	for _, chip := range []string{fanOut, crosspoint, tiled, memory} {
		n, good := sound(t, fmt.Sprintf(crowded, chip), nil)
		tried := 0
		for i, e := range good {
			if slices.Contains([]sim.Kind{sim.Request, sim.Store, sim.Free, sim.Grant}, e.Kind) {
				tried++
				assert.Error(t, judge(n, slices.Delete(slices.Clone(good), i, i+1)), "%s: without %s in cycle %d", chip, e.Kind, e.Cycle)
				assert.Error(t, judge(n, slices.Insert(slices.Clone(good), i, e)), "%s: %s twice in cycle %d", chip, e.Kind, e.Cycle)
			}
		}
		assert.GreaterOrEqual(t, tried, 2*35, chip)
	}
}

func TestOnlyCopiesThatStartAndEndTogetherShareARead(t *testing.T) {
	expectAlarms(t, fmt.Sprintf(crowded, fanOut), map[string]spoiler{
		"input 1 makes 2 transfers with 1 read": rebuilt(func(s *sim.Switch) { s.FanOut = false }),
		"makes 2 transfers":                     edited(1, grants, func(e *sim.Event) { e.Done++ }),
		"2 transfers":                           edited(2, grants, func(e *sim.Event) { e.Cycle++ }),
		"with 2 of 3 copies read": both(omitted(2, grants), func(es events, _ *sim.Switch) events {
			return slices.DeleteFunc(es, func(e sim.Event) bool { return e.Port == 4 })
		}),
		"crossbar has no event store": edited(0, grants, func(e *sim.Event) { e.Kind = sim.Store }),
	})
}

func TestEachRuleOfCrosspointsCanFail(t *testing.T) {
	expectAlarms(t, fmt.Sprintf(crowded, crosspoint), map[string]spoiler{
		`crosspoint has no memory "row"`:           edited(0, stores, func(e *sim.Event) { e.Memory = sim.RowBuffer }),
		"port 9 has no link":                       edited(0, stores, func(e *sim.Event) { e.In = 9 }),
		"stored without a request":                 edited(0, stores, func(e *sim.Event) { e.In = 3 }),
		"ahead of an earlier one for this buffer":  edited(3, stores, func(e *sim.Event) { e.Packet.Seq++ }),
		"faster than the datapath":                 edited(0, stores, func(e *sim.Event) { e.Done = e.Cycle + 13 }),
		"its tail reaches the start of that":       edited(0, stores, func(e *sim.Event) { e.Done-- }),
		"reaches the start of that transfer in":    edited(0, grants, func(e *sim.Event) { e.Done-- }),
		"input 1 makes 2 transfers":                edited(1, stores, func(e *sim.Event) { e.Done++ }),
		"holds 112 of 400 bytes, and is said":      edited(0, stores, func(e *sim.Event) { e.Level = e.Packet.Length }),
		"holds 0 of 400 bytes, and is said":        edited(0, frees, func(e *sim.Event) { e.Level++ }),
		"crosspoint buffer holds 384 of 376 bytes": rebuilt(func(s *sim.Switch) { s.Crosspoint = sim.Sizes{383} }),
		"gives its cells back twice":               repeated(0, frees),
		"does not give its cells back":             omitted(0, frees),
		"not at the front of the buffer":           both(omitted(0, stores), omitted(0, frees)),
		"in the cycle in which it was stored":      hurried(0, grants, 2, stores),
		"output 4 carries another packet":          hurried(4, grants, 3, grants),
		"the last done in cycle":                   edited(0, kind(sim.Release), func(e *sim.Event) { e.Cycle-- }),
	})
}

func TestAWriteMayNotOvertakeARead(t *testing.T) {
	// golden/corpus/crosspoint-caught-up.trace derives why the last packet waits after its request.
	expectAlarms(t, `
chip: {preset: qdr36, ports: 4, mtu: 256, datapath: 8B, pipeline: 3, organisation: crosspoint, buffer: {crosspoint: 256B, cell: 128B}}
packets: [{from: 0, to: 3, size: 228B}, {from: 1, to: 3, size: 228B}, {from: 1, to: 3, size: 0B, count: 2}]`,
		map[string]spoiler{"128 bytes are free, and 136 are still to be read": edited(3, stores, func(e *sim.Event) { e.Cycle-- })})
}

func TestEachRuleOfTilesCanFail(t *testing.T) {
	inRow := kind(sim.Store, sim.RowBuffer)
	expectAlarms(t, fmt.Sprintf(crowded, tiled), map[string]spoiler{
		`tiled has no memory "crosspoint"`:          edited(0, stores, func(e *sim.Event) { e.Memory = sim.CrosspointBuffer }),
		"holds 112 of 400 bytes, and is said":       edited(2, inRow, func(e *sim.Event) { e.Level *= 2 }),
		"row buffer holds 384 of 376 bytes":         rebuilt(func(s *sim.Switch) { s.Tiles.Row = sim.Sizes{383} }),
		"column buffer holds 384 of 376 bytes":      rebuilt(func(s *sim.Switch) { s.Tiles.Column = sim.Sizes{383} }),
		"reaches the start of that transfer":        edited(0, inColumn, func(e *sim.Event) { e.Done-- }),
		"in the cycle in which it was stored":       hurried(0, inColumn, 2, inRow),
		"its buffer's read port is busy":            edited(2, inColumn, func(e *sim.Event) { e.Done++ }),
		"its row's merge carries another packet":    hurried(5, inColumn, 3, inColumn),
		"is not the last copy of the buffer's":      edited(1, kind(sim.Free, sim.RowBuffer), func(e *sim.Event) { e.Port = 3 }),
		"not at the front of the buffer":            edited(1, inColumn, func(e *sim.Event) { e.Packet.Seq++ }),
		"other copies of its bundle were stored":    edited(2, inRow, func(e *sim.Event) { e.Cycle++ }),
		"it is not at the front of the buffer that": hurried(1, inColumn, 1, inRow),
	})
}

func TestEachRuleOfASharedMemoryCanFail(t *testing.T) {
	expectAlarms(t, fmt.Sprintf(crowded, memory), map[string]spoiler{
		`shared-memory has no memory "row"`:    edited(0, stores, func(e *sim.Event) { e.Memory = sim.RowBuffer }),
		"stored without a request":             edited(0, stores, func(e *sim.Event) { e.In = 3 }),
		"cells hold 128 bytes, and are said":   edited(0, stores, func(e *sim.Event) { e.Level = e.Packet.Length }),
		"cells hold 0 bytes, and are said":     edited(0, frees, func(e *sim.Event) { e.Level++ }),
		"its limit of 1392 leaves no room":     rebuilt(func(s *sim.Switch) { s.Memory.Size -= s.Cell }),
		"its limit of 1066 leaves no room":     rebuilt(func(s *sim.Switch) { s.Memory.Alpha /= 2 }),
		"its limit of 896 leaves no room":      rebuilt(func(s *sim.Switch) { s.Memory.Cap = 512 }),
		"written without having been admitted": omitted(0, stores),
		"egress queue of port 2 holds 110":     edited(0, grants, func(e *sim.Event) { e.Level = 128 }),
		"faster than the datapath":             edited(0, grants, func(e *sim.Event) { e.Done = e.Cycle + 13 }),
		"its tail reaches the start":           edited(0, grants, func(e *sim.Event) { e.Done-- }),
		"input 1 makes 2 transfers":            edited(1, grants, func(e *sim.Event) { e.Done++ }),
		"has not given its cells back":         omitted(0, frees),
		"leaves the queue has not given":       edited(0, frees, func(e *sim.Event) { e.Packet.Seq++ }),
		"has not left the queue":               repeated(0, frees),
		"the wire is ahead of its transfer":    edited(0, kind(sim.Transmit), func(e *sim.Event) { e.Cycle-- }),
	})
}

func TestTheBanksServeOneCellASlot(t *testing.T) {
	// Each packet takes 16 cells, and the banks serve 3 cells a cycle for 4 links that bring 2 together.
	const busy = `
chip: {preset: qdr36, ports: 4, mtu: 256, organisation: shared-memory, forwarding: store-and-forward, buffer: {cell: 8B, banks: %d}}
traffic: [{pattern: shift, size: 100B, messages: 6}]`
	fewer := rebuilt(func(s *sim.Switch) { s.Banks-- })
	expectAlarms(t, fmt.Sprintf(busy, 3), map[string]spoiler{"and the banks are busy until slot": fewer})

	// One write feeds three reads.
	expectAlarms(t, `
chip: {preset: qdr36, ports: 4, mtu: 256, organisation: shared-memory, buffer: {cell: 8B, banks: 2}}
traffic: [{pattern: multicast, op: ud-send, from: 0, size: 100B, messages: 6}]`,
		map[string]spoiler{"while the banks read the port's last packet": fewer})
}

func TestOnlyTheEngineStoresWithoutARequest(t *testing.T) {
	const tree = `
chip: {preset: hdr40, ports: 4, %s}
collectives: [{hosts: 0-3, size: 32KiB, algorithm: sharp-sat}]
traffic: [{messages: 6}]`
	local := func(e sim.Event) bool { return e.Kind == sim.Store && e.In == units.ManagementPort }
	expectAlarms(t, fmt.Sprintf(tree, "organisation: shared-memory"), map[string]spoiler{
		"written without having been admitted": omitted(0, local),
		"stored without a request":             edited(0, local, func(e *sim.Event) { e.In = 2 }),
		"and is said to hold":                  edited(0, kind(sim.Emit), func(e *sim.Event) { e.Level++ }),
	})
	expectAlarms(t, fmt.Sprintf(tree, "organisation: tiled"), map[string]spoiler{
		"port 0 has no link":  edited(0, stores, func(e *sim.Event) { e.In = units.ManagementPort }),
		"and is said to hold": edited(0, kind(sim.Emit), func(e *sim.Event) { e.Level++ }),
	})
}

func TestLifetimesAndMarksHoldInEachOrganisation(t *testing.T) {
	for _, chip := range []string{crosspoint, tiled, memory} {
		text := fmt.Sprintf(crowded, chip)
		n, es := sound(t, text, outputs(func(p *sim.PortSettings) { p.Lifetimes.Switch = 150 * units.Nanosecond }))
		assert.ErrorContains(t, judge(n, spoiled(t, es, kind(sim.Discard), func(e *sim.Event) { e.Reason = packet.DropHOQLifetime })), "is discarded for hoq-lifetime", chip)
		if chip == memory {
			i := slices.IndexFunc(es, kind(sim.Discard))
			require.Equal(t, sim.Free, es[i-1].Kind)
			assert.ErrorContains(t, judge(n, slices.Delete(slices.Clone(es), i-1, i)), "has not given its cells back")
		}

		// The egress queues of the first two hold less than the threshold, so the other memories must count.
		n, es = sound(t, text, marking(sim.Marking{Threshold: 1000}))
		marking(sim.Marking{Threshold: 1300})(n)
		assert.ErrorContains(t, judge(n, es), "under the threshold", chip)
	}
}
