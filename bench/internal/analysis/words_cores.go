package analysis

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// key names a key of the switch. In a fabric it may stand under chip, tiers or chips.
func (e limited) key(name string) string { return when(!e.at.Net.IsFabric(), "chip.") + name }

// raise returns a remedy.
func (e limited) raise(keys ...string) string {
	return "raise " + e.key(strings.Join(keys, " or "+e.key("")))
}

// inCore words a limit inside a switch: its title, what was measured, how the traffic fares, and the remedy.
func (e limited) inCore(title, facts, remedy string) string {
	return fmt.Sprintf("%s%s: %s, and %s; %s", title, when(e.at.Net.IsFabric(), " in "+e.at.Node.Name), facts, gets(e.sender.Entry), remedy)
}

// waitBehind words the waiting of the packets that come in with the sender's, for one cause.
func (e limited) waitBehind(cause sim.Cause, what string) string {
	behind := queuesBehind(e.figures, e.from)
	who, wait := quoted(e.from, behind)
	return fmt.Sprintf("%s wait %s %s while their outputs are %s full", who, duration(byCause(wait)[cause]), what, percent(behind.busy))
}

// bufferKey returns the key of the memory into which packets move from the input buffer. A flat crossbar has none.
func bufferKey(s *sim.Switch) string {
	return [...]string{sim.Tiled: scenario.RowBuffer, sim.BufferedCrosspoints: scenario.CrosspointBuffer, sim.SharedMemory: scenario.CentralMemory}[s.Organisation]
}

func (e slowBus) words() string {
	l, why := limited(e), whyDatapathIsSlow(e.sender, e.from)
	return l.inCore("A full bus", l.waitBehind(sim.Crossbar, "for a bus"+why), l.raise("datapath", "clock"))
}

func (e readAgain) words() string {
	l, remedy := limited(e), []string{"datapath"}
	switch s := e.at.Node.Switch; s.Organisation {
	case sim.FlatCrossbar:
		remedy = append(remedy, "read_ports")
	case sim.BufferedCrosspoints, sim.SharedMemory:
		remedy = append(remedy, bufferKey(s))
	case sim.Tiled:
	}
	return l.inCore("Multicast needs several reads", "a packet is read again for the outputs that were not free, so "+l.waitBehind(sim.Crossbar, "for the datapath"), l.raise(remedy...))
}

func (e fifoRemedy) words() string {
	l := limited(e)
	return fmt.Sprintf("set %s to voq, or %s", l.key("queueing"), l.raise(bufferKey(e.at.Node.Switch)))
}

func (e blockedRow) words() string {
	l, w := limited(e), queuesBehind(e.figures, e.from).wait
	what := fmt.Sprintf("behind one for another of the %d outputs in their column of tiles", e.at.Node.Switch.Tiles.Size)
	key := scenario.ColumnBuffer
	if headWaitsForBus(w) {
		key = "datapath"
	}
	return l.inCore("Row blocking", l.waitBehind(sim.RowBlocking, what), fmt.Sprintf("lower %s, or %s", l.key(scenario.TileSize), l.raise(key)))
}

func (e blockedColumn) words() string {
	return fmt.Sprintf("packets for %s, in the same column of tiles, wait %s behind its packets, as they would not on another VL",
		portName(e.Port), duration(queuesAt(e.Lane).wait.RowBlocking))
}

// meeting words the contention for outputs that a larger buffer would ride out.
func (e limited) meeting() string {
	behind := queuesBehind(e.figures, e.from)
	who, wait := quoted(e.from, behind)
	return fmt.Sprintf("%s that meet by chance wait %s and hold back their senders while their outputs are %s full", who, duration(wait.Total()), percent(behind.busy))
}

func (e smallBuffers) words() string {
	keys := map[sim.MemoryKind][]string{
		sim.CrosspointBuffer: {scenario.CrosspointBuffer, "buffer.per_vl"},
		sim.ColumnBuffer:     {scenario.ColumnBuffer, scenario.RowBuffer},
		sim.RowBuffer:        {scenario.RowBuffer, "buffer.per_vl"},
	}[e.memory.Kind]
	holds := int(e.memory.Size / e.at.Node.Switch.InCells(e.at.MeanLength()))
	return e.inCore(fmt.Sprintf("Small %s buffers", e.memory.Kind),
		fmt.Sprintf("each has %s, for %s, so %s", text.ExactSize(e.memory.Size), counted(holds, "packet"), e.meeting()), e.raise(keys...))
}

// bankUse says how busy the banks of a port's switch were.
func bankUse(p *measure.Port) string {
	banks, cell, doing := p.Net.Banks(p.Node), p.Node.Switch.Cell, "writing"
	if banks.ReadUtilization > banks.WriteUtilization+tolerance {
		doing = "reading"
	}
	gbps := 8 * float64(cell) * float64(banks.Count) / p.Net.Window.CyclesNS(1)
	return fmt.Sprintf("%s takes %s of the %s that %s of %s cells can move", doing, percent(banks.Utilization()), text.Rate(gbps), counted(banks.Count, "bank"), text.ExactSize(cell))
}

func (e fewBanks) words() string {
	const wasteful = 0.75 // the share of its cells that a packet fills
	l, node := limited(e), e.at.Node
	if filled := ratio(float64(packetBytesSent(node)), float64(node.Memories[0].Read)); filled < wasteful {
		return l.inCore("Wasted cells", fmt.Sprintf("%s, as packets fill only %s of their cells", bankUse(e.at.Port), percent(filled)),
			l.raise("buffer.banks")+", and make the cells smaller in proportion")
	}
	return l.inCore("Too few banks", bankUse(e.at.Port), l.raise("buffer.banks", "buffer.cell"))
}

func (e busyBanks) words() string {
	return fmt.Sprintf("in %s, %s; raise its buffer.banks", e.Node.Name, bankUse(e.Port))
}

// packetBytesSent adds up the lengths of the packets that a switch sent.
func packetBytesSent(n *measure.Node) (sent units.Bytes) {
	for p := range n.Ports {
		for l := range p.Lanes {
			s := l.Stats()
			sent += s.Sent - s.Idles - units.Bytes(s.SentPackets)*p.Link.Framing
		}
	}
	return sent
}

func (e shortOfMemory) words() string {
	const exhausted = 0.75 // the share of the pool that was lent at its peak
	l, pool, memory := limited(e), e.at.Node.Switch.Memory, e.at.Node.Memories[0]
	lent := fmt.Sprintf("the queues borrow up to %s of its %s", text.RoughSize(memory.Peak), text.ExactSize(memory.Size))
	if memory.Size == 0 {
		lent = "the queues have only their reserves"
	}
	if float64(memory.Peak) >= exhausted*float64(memory.Size) {
		return l.inCore("The shared memory runs out", lent+", so "+l.meeting(), l.raise(scenario.CentralMemory))
	}
	remedy := l.raise(scenario.CentralMemory+scenario.AlphaSuffix, scenario.CentralMemory)
	if pool.Alpha == 0 {
		remedy = l.raise(scenario.CentralMemory + scenario.CapSuffix)
	}
	return l.inCore("The shared memory's threshold is tight", fmt.Sprintf("%s, but none may hold over %s, so %s", lent, text.RoughSize(e.at.MostEgress()), l.meeting()), remedy)
}

func (e longQueue) words() string {
	return fmt.Sprintf("its queue holds up to %s of the shared memory", text.RoughSize(e.Stats().Egress.Peak))
}
