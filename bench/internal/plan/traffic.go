package plan

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// Lengths of headers that only some packets have.
const (
	grh  units.Bytes = 40
	reth units.Bytes = 16
	aeth units.Bytes = 4
)

// Traffic is an entry of the traffic list, with what the fabric and its files add.
type Traffic struct {
	scenario.Traffic

	MTU units.Bytes // at which messages are cut: the least on the links of From and To
	LID units.LID   // multicast: the group

	// With a List, To is the hosts that its packets may reach, Load their mean, and
	// Messages the most of one sender. Nothing else that shapes generated traffic is set.
	List *List
	// A FlowFile has a List whose scripts sum its flows up and hold no packets.
	FlowFile *FlowFile

	recording *recording        // of a replay
	placed    map[units.LID]int // of a replay: the host, or NoHost, of each source LID and unicast destination LID
}

// planTraffic gives generated entries and flows their MTU, and the defaults that follow from it.
func planTraffic(traffic []Traffic, ports *portMap, names *scenario.Names) {
	for i := range traffic {
		t := &traffic[i]
		if t.Pattern == scenario.Replayed {
			continue
		}
		if t.FlowFile != nil {
			dealFlows(t, names.Hosts, ports.fabric.Hosts)
		}
		t.MTU = ports.pathMTU(t.From, t.To)
		if slices.ContainsFunc(ports.of(t.From), (*port).runsMPI) {
			t.UseMPI()
		}
		adaptable := t.Pattern != scenario.Multicast && t.Op != scenario.SMP && ports.fabric.Adapts && ports.fabric.AdaptiveSLs&t.serviceLevels() != 0
		t.Adapt(adaptable, adaptable && t.largestMessage() > t.MTU)
		if t.FlowFile != nil {
			sumFlows(t, ports)
		}
	}
}

// reliableIfUsed returns nil unless some entry or job needs reliable connections. v is their section.
func reliableIfUsed(settings *scenario.Reliable, v schema.Value, traffic []Traffic, forJobs bool) *scenario.Reliable {
	if forJobs || slices.ContainsFunc(traffic, func(t Traffic) bool { return t.Op.Reliable() }) {
		return settings
	}
	if v.Given() {
		v.Warn("it has no effect: no traffic entry is reliable", fmt.Sprintf("give an entry op %s, %s or %s", scenario.Send, scenario.RDMAWrite, scenario.RDMARead))
	}
	return nil
}

// PacketLength returns the length, from LRH to VCRC, of the entry's packet with this payload.
// It leaves out Extensions, which only some packets of a message have.
func (t *Traffic) PacketLength(payload units.Bytes) units.Bytes {
	if t.Pattern == scenario.Multicast {
		return t.Op.PacketLength(payload) + grh
	}
	return t.Op.PacketLength(payload)
}

// Extensions returns the bytes of RETH or AETH in the packets that carry a message's payload.
func (t *Traffic) Extensions(size units.Bytes) units.Bytes {
	switch {
	case t.Op == scenario.RDMAWrite:
		return reth
	case t.Op != scenario.RDMARead:
		return 0
	case size > t.MTU:
		return 2 * aeth
	}
	return aeth
}

// LastPacket returns the length of a message's last packet, which is the only one that can be shorter than a packet spacing.
func (t *Traffic) LastPacket(size units.Bytes) units.Bytes {
	full := max(0, size-1) / t.MTU
	length := t.PacketLength(size - full*t.MTU)
	if full == 0 || t.Op == scenario.RDMARead {
		length += t.Extensions(0)
	}
	return length
}

// MessageWireBytes returns what a message takes of the capacity of a link with some framing and packet spacing.
func (t *Traffic) MessageWireBytes(size, framing, spacing units.Bytes) units.Bytes {
	full := max(0, size-1) / t.MTU
	bytes := full*(t.PacketLength(t.MTU)+framing) + t.PacketLength(size-full*t.MTU) + framing + t.Extensions(size)
	if spacing != 0 {
		bytes += max(0, spacing-framing-t.LastPacket(size))
	}
	return bytes
}

// Data returns the hosts from which and to which the payload of a sender's message goes.
func (t *Traffic) Data(sender, destination int) (from, to int) {
	if t.Op == scenario.RDMARead {
		return destination, sender
	}
	return sender, destination
}

// VL returns the lane that the entry's packets take as they leave a switch by a port.
// For anything but an SMP, VL15 means that they are dropped.
func (t *Traffic) VL(p *scenario.Port) units.VL {
	if t.Op == scenario.SMP {
		return units.VL15
	}
	return p.Lanes.SL2VL[t.SL]
}

// SendingVL returns the lane on which a host sends the entry's packets.
func (t *Traffic) SendingVL(p *scenario.Port) units.VL {
	if t.Op == scenario.SMP {
		return units.VL15
	}
	return p.SendingVL(t.SL)
}

// SLOf returns the service level of one of the entry's flows.
func (t *Traffic) SLOf(f *flowfile.Flow) units.SL {
	if f.HasSL {
		return f.SL
	}
	return t.SL
}

// Paced reports whether congestion control may hold the entry back. Packets that are given
// one by one keep their times, and management has no congestion control.
func (t *Traffic) Paced() bool { return t.Op != scenario.SMP && (t.List == nil || t.FlowFile != nil) }

// serviceLevels returns the SLs of a generated entry, or of flows. Bit n is SL n.
func (t *Traffic) serviceLevels() (sls uint16) {
	if t.FlowFile == nil {
		return 1 << t.SL
	}
	for i := range t.FlowFile.Flows {
		sls |= 1 << t.SLOf(&t.FlowFile.Flows[i])
	}
	return sls
}

func (t *Traffic) largestMessage() (size units.Bytes) {
	for _, w := range t.Sizes {
		size = max(size, w.Size)
	}
	if t.FlowFile != nil {
		for i := range t.FlowFile.Flows {
			size = max(size, t.FlowFile.Flows[i].Size)
		}
	}
	return size
}

// pairs yields senders with hosts that they may send to. Where all may send to
// all, the first two senders of each kind stand for the rest.
func (t *Traffic) pairs(kind func(host int) int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		taken := map[int]int{}
		for position, from := range t.From {
			var to []int
			switch {
			case t.List != nil:
				for path := range t.List.Scripts[position].Paths {
					to = append(to, path.Host)
				}
				slices.Sort(to)
			case t.Partnered():
				to = []int{t.Partner(from)}
				if t.Pattern == scenario.PingPong && !yield(to[0], from) {
					return
				}
			case taken[kind(from)] < 2:
				taken[kind(from)]++
				to = t.To
			}
			for _, h := range to {
				if h != from && (!yield(from, h) || t.Op.Reliable() && !yield(h, from)) {
					return
				}
			}
		}
	}
}

// The estimates below are in picoseconds, as floats because they may be absurdly long.

func transferTime(n units.Bytes, gbps float64) float64 {
	return 8 * float64(n) / gbps * float64(units.Nanosecond)
}

// wireTime returns the time that a message of the entry takes on a port's link.
func (t *Traffic) wireTime(size units.Bytes, p *port) float64 {
	return transferTime(t.MessageWireBytes(size, p.Link.Sim.Framing, p.Link.Sim.PacketSpacing), p.gbps)
}

// lastMessage returns when a generated entry's slowest sender makes its last message, if nothing holds it up.
func (t *Traffic) lastMessage(ports *portMap) float64 {
	var interval float64
	for _, p := range ports.of(t.From) {
		var sum, weights float64
		for _, w := range t.Sizes {
			sum, weights = sum+w.Weight*t.wireTime(w.Size, p), weights+w.Weight
		}
		interval = max(interval, sum/weights/min(t.Load, t.Ceiling(&p.Port, ports.common.chip.Clock)))
	}
	if t.Period != 0 {
		interval *= float64(t.Period) / float64(t.Burst)
	}
	end := math.Inf(1)
	if t.Stop != 0 {
		end = float64(t.Stop)
	}
	if t.Messages != 0 {
		end = min(end, float64(t.Start)+float64(t.Messages)*interval)
	}
	return end
}
