package reference

import (
	"go/build"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

func TestImportsNothingOfTheFastEngine(t *testing.T) {
	const module = "github.com/ibchip/ibchip/"
	shared := []string{
		"asic/sim", "asic/sim/packet", "internal/units", "internal/draw", "internal/latency", "internal/frame", "packetfmt",
	}
	seen := map[string]bool{}
	var visit func(folder string)
	visit = func(folder string) {
		pkg, err := build.ImportDir(filepath.Join("..", "..", folder), 0)
		require.NoError(t, err)
		for _, path := range pkg.Imports {
			if inside, ours := strings.CutPrefix(path, module); ours && !seen[inside] {
				seen[inside] = true
				assert.Contains(t, shared, inside, "imported by %s", folder)
				if inside != "asic/sim" { // it imports buffers and crossbar only to name their settings
					visit(inside)
				}
			}
		}
	}
	visit("golden/reference")
	assert.True(t, seen["asic/sim"])
}

// twoSwitches is the least network that has a link.
func twoSwitches() *sim.Network {
	s := &sim.PortSettings{VLArb: sim.VLArb{Low: []sim.VLWeight{{VL: 0, Weight: 1}}}}
	s.Input[0], s.Egress[0] = 8*units.KiB, 8*units.KiB
	chip := sim.Switch{
		Name: "chip", Datapath: 64, Allocator: sim.ISLIP, Iterations: 1, ReadPorts: 1, Ports: []*sim.PortSettings{s, s},
	}
	return &sim.Network{
		Clock: units.GHz, Switches: []sim.Switch{chip, chip},
		Links: []sim.Link{{
			Ends: [2]sim.End{{Node: 0, Port: 1}, {Node: 1, Port: 1}}, Rate: units.Rate{Bits: 400e9, Seconds: 1},
			VLs: 1, MTU: 4096, CreditBlock: 64, UpdateBlocks: 4,
		}},
	}
}

func TestRefusesByNameWhatItLacks(t *testing.T) {
	net := twoSwitches()
	net.Switches[1].Allocator = "lottery"
	_, err := NewEngine(sim.Setup{Network: net})
	require.ErrorContains(t, err, `lacks the allocator "lottery"`)
	net.Switches[1].Model = "theirs"
	require.ErrorContains(t, refuseUnknown(net), `lacks the switch model "theirs"`)
	net.Switches[1].Model = ""

	known := maps.Clone(modelled)
	known[reflect.TypeFor[sim.VLArb]()] = "High Low"
	assert.Empty(t, unknownSetting(reflect.ValueOf(net), known), "a setting that is not used is no obstacle")
	net.Switches[0].Ports[1].VLArb.HighLimit = 3
	assert.Equal(t, "the setting Tables.HighLimit", unknownSetting(reflect.ValueOf(net), known))
}

func TestAStageCannotOvertakeItsBytes(t *testing.T) {
	for want, fault := range map[string]func(*output, *flight){
		"the LRH is read with 0 bytes in": func(_ *output, f *flight) { f.in.start.whole += 5000 },
		"leaves the buffer with":          func(_ *output, f *flight) { f.tail -= 20_000 },
		"has moved 0 of 4000 bytes": func(o *output, f *flight) {
			o.chip.transfers = []*transfer{{resident: &resident{flight: f, from: o.chip.inputs[0]}}}
		},
		"50 bytes have left on the wire, and only 0 have crossed": func(o *output, f *flight) {
			o.sending = []*packetCopy{{queue: o.queue(0), last: &transfer{}, out: stream{size: f.packet.Length}}}
		},
	} {
		made, err := NewEngine(sim.Setup{Network: twoSwitches()})
		require.NoError(t, err)
		o := made.(*engine).chips[0].outputs[0]
		o.launch(packet.Packet{Length: 4000, DLID: 1})
		fault(o, o.peer.unseen[0])
		func() {
			defer func() { assert.Contains(t, recover(), want) }()
			made.RunTo(200)
		}()
	}
}

// crowdedCrosspoint returns a chip with 64-byte words and 256-byte cells, and a full buffer that holds one packet.
func crowdedCrosspoint(t *testing.T) (*chip, *buffer, *packetCopy) {
	t.Helper()
	net := twoSwitches()
	s := &net.Switches[0]
	s.Organisation, s.Cell, s.Crosspoint = sim.BufferedCrosspoints, 256, sim.Sizes{1024}
	made, err := NewEngine(sim.Setup{Network: net})
	require.NoError(t, err)
	c := made.(*engine).chips[0]
	b, long := c.core.(crosspoints).feeders[0].lines[0][0].buffer, arrived(c, 1024)
	b.store(c.startTransfer(long.resident, nil), long)
	return c, b, long
}

// arrived returns a packet that is wholly in the first input's buffer.
func arrived(c *chip, length units.Bytes) *packetCopy {
	f := &flight{packet: packet.Packet{Length: length}, in: stream{passed: length, size: length}}
	return &packetCopy{resident: &resident{flight: f, from: c.inputs[0]}, queue: c.outputs[0].queue(0)}
}

// moveFor runs only the bytes of a chip, for some cycles.
func moveFor(c *chip, cycles int) {
	for range cycles {
		c.moveBytes()
		c.core.endCycle()
		c.e.now++
		c.endTransfers()
	}
}

func TestABufferIsNotReadBeforeItIsWritten(t *testing.T) {
	c, b, long := crowdedCrosspoint(t)
	b.take(long).done = 16 // as soon as the write
	assert.PanicsWithValue(t,
		"reference model: cycle 16, chip port 1, VL0: a transfer due in cycle 16 has moved 960 of 1024 bytes, and 0 cells wait for a bank",
		func() { moveFor(c, 16) })
}

func TestAWriteCannotOvertakeARead(t *testing.T) {
	c, b, long := crowdedCrosspoint(t)
	moveFor(c, 16)
	b.take(long)
	storeShort := func() {
		short := arrived(c, 26)
		require.True(t, b.fits(short.resident))
		b.store(c.startTransfer(short.resident, nil), short)
		moveFor(c, 1)
	}
	storeShort()
	require.True(t, b.caughtUp())
	assert.PanicsWithValue(t, "reference model: cycle 17, chip port 1, VL0: a write overtakes the read of a crosspoint buffer by 154 bytes", storeShort)
}

func TestAWriteWaitsForItsBanks(t *testing.T) {
	net := twoSwitches()
	s := &net.Switches[0]
	s.Organisation, s.Cell, s.Banks = sim.SharedMemory, 16, 1
	made, err := NewEngine(sim.Setup{Network: net})
	require.NoError(t, err)
	c := made.(*engine).chips[0]
	pc := arrived(c, 128)
	pc.queue.waiting = append(pc.queue.waiting, pc)
	c.core.request(pc)
	c.core.allocate()
	require.EqualValues(t, 8, pc.last.done)
	pc.last.done = 2 // all that the bus takes
	assert.PanicsWithValue(t,
		"reference model: cycle 2, chip port 1, VL0: a transfer due in cycle 2 has moved 128 of 128 bytes, and 6 cells wait for a bank",
		func() { moveFor(c, 2) })
}
