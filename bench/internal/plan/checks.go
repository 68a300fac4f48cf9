package plan

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// checkTraffic refuses traffic that could never get through, or never end. The lanes of listed traffic were checked with its list.
func checkTraffic(traffic []Traffic, ports *portMap, lids *lidMap, run *scenario.Run) {
	f := ports.fabric
	for i := range traffic {
		t := &traffic[i]
		if t.List == nil {
			checkLanes(t, ports)
		}
		if !f.complete && t.Pattern != scenario.Multicast && t.FlowFile == nil { // routeMulticast and sumFlows see to those
			checkPaths(t, f)
		}
		switch {
		case f.PKeys == nil:
		case t.Pattern == scenario.Replayed:
			checkRecordedKeys(t, lids)
		case t.Op != scenario.SMP && t.Pattern != scenario.Directed:
			checkPartition(t, f)
		}
		if run.UntilDone && t.List == nil && t.Finite() && t.lastMessage(ports) > float64(scenario.MaxTime) {
			t.Where.Get("messages").Fail(fmt.Sprintf("sending them would take about %s of simulated time, and %s", roughly(t.lastMessage(ports)), timeLimit()),
				"send fewer, raise the load, or give run.duration a time")
		}
	}
}

// checkPaths refuses traffic that the tables would lose. Packets given one by one may be meant to be dropped, so they get a warning.
func checkPaths(t *Traffic, f *Fabric) {
	for from, to := range t.pairs(f.switchOf) {
		if f.joins(from, to) {
			continue
		}
		if t.List == nil {
			t.Where.Fail(f.noWay(from, to), noWayRemedy)
		}
		t.Where.Warn(f.noWay(from, to)+", so such packets do not arrive", noWayRemedy)
		return
	}
}

// A cargo is the largest packet that something sends on an SL.
type cargo struct {
	owner  string // such as traffic.bulk, for messages
	sl     units.SL
	smp    bool
	length units.Bytes
}

// cargo returns the largest packet of a message of this size.
func (t *Traffic) cargo(sl units.SL, size units.Bytes) cargo {
	return cargo{t.Where.Key, sl, t.Op == scenario.SMP, t.PacketLength(min(size, t.MTU)) + t.Extensions(0)}
}

func checkLanes(t *Traffic, ports *portMap) {
	data, answered := t.cargo(t.SL, t.largestMessage()), t.Pattern == scenario.PingPong
	if !t.Op.Reliable() {
		ports.checkWay(data, t.From, t.To, answered)
		return
	}
	out, back := data, data
	back.length = scenario.Send.PacketLength(aeth)
	if t.overMPI() && slices.ContainsFunc(ports.of(t.From), (*port).runsMPI) {
		back.length = scenario.Send.PacketLength(process.HandshakeSize)
		out.length = max(out.length, back.length)
	}
	switch {
	case t.Op == scenario.RDMARead:
		out.length, back = scenario.Send.PacketLength(reth), data
	case answered:
		ports.checkWay(back, t.From, t.To, false)
		ports.checkWay(out, t.To, t.From, false)
	}
	ports.checkWay(out, t.From, t.To, false)
	ports.checkWay(back, t.To, t.From, false)
}

// checkWay checks every port from some hosts to others, and with bothWays also back.
func (m *portMap) checkWay(c cargo, from, to []int, bothWays bool) {
	for _, p := range m.of(from) {
		p.check(c, true, bothWays)
	}
	for _, p := range m.of(to) {
		p.check(c, bothWays, true)
	}
	for _, p := range m.between(from, to) {
		p.check(c, true, true)
	}
}

// check refuses a cargo that could never pass the port. sends and receives say what the host on the port does with it.
func (p *port) check(c cargo, sends, receives bool) {
	if receives {
		p.checkPairs(c)
	}
	if p.Host.Tables == nil || !sends {
		p.checkLane(c, &p.Lanes, sends, receives)
		return
	}
	own := p.Lanes
	own.SL2VL, own.VLArb = p.Host.Tables.SL2VL, p.Host.Tables.VLArb
	host := *p
	if p.hostTable != nil {
		host.tableOrigin = p.hostTable.where
	}
	host.checkLane(c, &own, true, false)
	if receives {
		p.checkLane(c, &p.Lanes, false, true)
	}
}

func (p *port) checkLane(c cargo, l *scenario.Lanes, sends, receives bool) {
	vl := l.SL2VL[c.sl]
	switch {
	case c.smp:
		vl = units.VL15
		p.checkRoom(c, "chip.buffer.vl15", vl, l.VL15)
	case vl == units.VL15:
		p.origin("chip.sl2vl").Warn(fmt.Sprintf("it maps SL %d to VL 15, so packets of %s are dropped", c.sl, c.owner), "map that SL to a data VL if they should arrive")
		return
	case int(vl) >= l.VLs:
		p.origin("chip.sl2vl").Fail(fmt.Sprintf("%s uses SL %d, which maps to VL %d, but %s only %d VLs", c.owner, c.sl, vl, p.linksHave(), l.VLs),
			fmt.Sprintf("map that SL to a VL below %d, or raise vls", l.VLs))
	case !l.Serves(vl):
		table, place := p.origin("chip.vlarb.low"), "a table"
		if table.Key == "fabric.opensm" {
			place = fmt.Sprintf("the first %d entries of a table, which are all that the port holds (chip.vlarb.capacity)", capacity(&p.Lanes))
		}
		table.Fail(fmt.Sprintf("%s uses SL %d on VL %d, which has no weight in either arbitration table and would never be sent", c.owner, c.sl, vl),
			fmt.Sprintf("add %d:%d to %s, or use another SL", vl, defaultWeight, place))
	default:
		if p.peer != nil { // what leaves by this port waits at the far end
			p.peer.checkRoom(c, "chip.buffer.per_vl", vl, p.peer.Lanes.Input[vl])
		} else if sends {
			p.checkRoom(c, "chip.buffer.per_vl", vl, l.Input[vl])
		}
		if receives && l.Egress[vl] < c.length { // an egress queue counts bytes, not blocks
			p.origin("chip.buffer.egress").Fail(tooSmall(c, vl, l.Egress[vl], p.halfMemory), "use at least "+quantity.FormatSize(c.length)+", or a smaller mtu or message")
		}
		if receives {
			p.checkCoreRoom(c, vl)
		}
	}
	if receives && p.peer == nil {
		p.checkRoom(c, "host.buffer", vl, p.Host.Buffer)
	}
}

// checkRoom refuses a buffer that has too few blocks for the cargo.
func (p *port) checkRoom(c cargo, key string, vl units.VL, size units.Bytes) {
	block := p.Link.Sim.CreditBlock
	if c.smp {
		block = sim.MinCreditBlock // VL15 has no credits, so the link's block does not matter
	}
	need := units.Bytes(units.BlocksOf(c.length, block)) * block
	if size >= need {
		return
	}
	at := p.origin(key)
	if !at.Given() { // the default is too small only for a large credit block
		at.At = p.origin("link.credit_block").At
	}
	remedy := "use at least " + quantity.FormatSize(need)
	if !c.smp && c.length > block {
		remedy += ", or a smaller mtu or message"
	}
	if key == "chip.buffer.per_vl" && p.Lanes.Shared.Size+p.chip.Core.Shared.Size > 0 {
		remedy += "; a pool may be empty, so the reserve must hold a packet alone"
	}
	at.Fail(fmt.Sprintf("%s, whose %d bytes take %s in blocks of %s",
		tooSmall(c, vl, size, p.halfMemory && key != "host.buffer"), c.length, quantity.FormatSize(need), quantity.FormatSize(block)), remedy)
}

func tooSmall(c cargo, vl units.VL, size units.Bytes, halved bool) string {
	has := quantity.FormatSize(size)
	if halved {
		has = "a split port's half, " + has + ","
	}
	return fmt.Sprintf("%s on VL %d cannot hold a packet of %s", has, vl, c.owner)
}
