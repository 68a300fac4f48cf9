package shrink

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	simpacket "github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

const (
	noLimit  = math.MaxInt
	mostKept = 100_000 // packets of a run; the rest are only counted
)

var errTooMany = errors.New("too many packets")

// captured is a probe that keeps what the model's hosts send.
type captured struct {
	net   *sim.Network
	first []sentPacket
	count int
	end   units.Duration // of the run

	limit int
	stop  context.CancelCauseFunc
}

type sentPacket struct {
	simpacket.Packet
	host  int
	cycle sim.Cycle
}

// capture runs a scenario. It fails with errTooMany as soon as the hosts have sent more than limit.
func capture(ctx context.Context, s *bench.Scenario, limit int) (*captured, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &captured{net: s.Network(), limit: limit, stop: stop}
	result, err := bench.Run(ctx, s, bench.Options{Probe: c})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	c.end = c.net.Clock.Duration(result.Cycles.Tick())
	return c, nil
}

// Observe implements sim.Probe.
func (c *captured) Observe(e *sim.Event) {
	if e.Kind != sim.Transmit || c.net.IsSwitch(e.Node) {
		return
	}
	c.count++
	if c.count <= mostKept {
		c.first = append(c.first, sentPacket{e.Packet, int(e.Node - c.net.HostNode(0)), e.Cycle})
	}
	if c.count > c.limit {
		c.stop(errTooMany)
	}
}

// list returns the packets that were kept, each at the time when it was sent.
func (c *captured) list() []packet {
	ports, hostOf := portmap.Of(c.net), map[sim.LID]int{}
	for h := range c.net.Hosts {
		hostOf[c.net.Hosts[h].LID] = h
	}
	list := make([]packet, len(c.first))
	for i := range c.first {
		sent := &c.first[i]
		p := listed(&sent.Packet, &c.net.Hosts[sent.host], ports[c.net.HostNode(sent.host)][1].Link)
		p.at, p.from = c.net.Clock.Duration(sent.cycle.Tick()), sent.host
		if to, isHost := hostOf[sent.DLID]; isHost {
			p.keys[keyTo], p.keys[keyDLID] = strconv.Itoa(to), ""
		}
		list[i] = p
	}
	return list
}

const badEnd = "bad-end"

// listed returns the keys that make a host send a packet. It leaves out those that have their defaults.
func listed(p *simpacket.Packet, from *sim.Host, link *sim.Link) packet {
	const firstDataQP, multicastQP, defaultPKey = 2, 1<<24 - 1, 0xffff
	vl := from.Port.SL2VL[p.SL]
	if int(vl) >= link.VLs {
		vl = 0
	}
	opcode, qp, grh := packetfmt.UCSendOnly, uint32(firstDataQP), false
	switch {
	case p.VL == units.VL15:
		opcode, qp = packetfmt.UDSendOnly, 0
	case p.DLID.Multicast():
		opcode, qp, grh = packetfmt.UDSendOnly, multicastQP, true
	}
	k := keys{
		keyDLID: lidText(p.DLID), keySLID: unless(from.LID, p.SLID), keySL: unless(0, p.SL), keyVL: unless(vl, p.VL),
		keyOpcode: unless(uint8(opcode), p.Opcode), keyQP: unless(qp, p.QP),
	}
	hasGRH := p.Flags&simpacket.GRH != 0
	if hasGRH != grh {
		k[keyGRH] = strconv.FormatBool(hasGRH)
	}
	if pkey := p.Partition.PKey(); pkey != defaultPKey || from.Port.PKeys != nil {
		k[keyPKey] = fmt.Sprintf("%#x", pkey)
	}
	if p.Flags&simpacket.IgnoreCredit != 0 {
		k[keyIgnoreCredit] = "true"
	}
	var damage []string
	for flag, word := range map[simpacket.Flags]string{
		simpacket.BadEnd: badEnd, simpacket.BadCRC: "bad-crc", simpacket.BadLVer: "bad-lver", simpacket.BadLength: "bad-length",
	} {
		if p.Flags&flag != 0 {
			damage = append(damage, word)
		}
	}
	slices.Sort(damage)
	k[keyDamage] = strings.Join(damage, ",")
	if p.Given() {
		k[keyHex] = hex.EncodeToString(p.Raw.Bytes)
	}
	overhead := units.Bytes(packetfmt.Length(packetfmt.Opcode(p.Opcode), hasGRH, 0)) + units.Bytes(p.Pad)
	return packet{size: max(p.Length-overhead, 0), psn: p.PSN, keys: k}
}

func lidText(lid sim.LID) string {
	if lid > units.MaxUnicastLID {
		return fmt.Sprintf("%#x", uint16(lid))
	}
	return strconv.Itoa(int(lid))
}

// withTables gives a document the groups and routes that the packets used and that bare, the network
// of that document, lacks: multicast entries and replays bring their own.
func (c *captured) withTables(d document, bare *sim.Network) document {
	used := map[sim.LID]bool{}
	for i := range c.first {
		used[c.first[i].DLID] = true
	}
	for _, lid := range slices.Sorted(maps.Keys(used)) {
		switch hosts, port := members(c.net, lid), route(c.net, lid); {
		case len(hosts) > 0 && len(members(bare, lid)) == 0:
			d = d.with(scalar(quantity.FormatHosts(hosts)), "fabric", "groups", lidText(lid))
		case len(bare.Switches) > 1 || port == route(bare, lid):
		case port == units.NoPort:
			d = d.with(scalar("none"), "fabric", "routes", lidText(lid))
		default:
			d = d.with(scalar(strconv.Itoa(int(port))), "fabric", "routes", lidText(lid))
		}
	}
	return d
}

// members returns the hosts of a multicast LID.
func members(net *sim.Network, lid sim.LID) (hosts []int) {
	for host, at := range attachments(net) {
		if slices.Contains(net.Switches[at.Node].MFT[lid], at.Port) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// route returns the first switch's port for a LID.
func route(net *sim.Network, lid sim.LID) sim.Port {
	if lft := net.Switches[0].LFT; int(lid) < len(lft) {
		return lft[lid]
	}
	return units.NoPort
}

// attachments returns the switch port of each host.
func attachments(net *sim.Network) []sim.End {
	ends := make([]sim.End, len(net.Hosts))
	for _, link := range net.Links {
		for i, end := range link.Ends {
			if !net.IsSwitch(end.Node) {
				ends[end.Node-net.HostNode(0)] = link.Ends[1-i]
			}
		}
	}
	return ends
}
