package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// An object is a JSON object that keeps its keys in order.
type object []member

type member struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, m := range o {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(strconv.AppendQuote(out, m.key), ':'), value...)
	}
	return append(out, '}'), nil
}

// MarshalJSON writes a scenario with every default filled in, which resolves to
// the same again. Each exception has all its keys, because the defaults that
// followed from its own are no longer defaults.
func (s *Scenario) MarshalJSON() ([]byte, error) {
	links, traffic, packets := []object{}, []object{}, []object{}
	for _, e := range s.Links {
		o := object{{"name", e.Name}, {"hosts", quantity.FormatHosts(e.Hosts)}}
		o = append(append(o, e.Port.Link.object()...), e.Port.Lanes.object()...)
		o = s.withLifetimes(s.withBitErrors(o, "", e.Port.Link.BitErrors), "", e.Port.Lanes.Lifetimes)
		links = append(links, append(o, member{"host", e.Port.Host.object()}))
	}
	for i := range s.Traffic {
		if s.Traffic[i].Pattern != Directed {
			o := s.Traffic[i].object()
			if key := s.Traffic[i].Partition; key != 0 {
				o = append(o, member{"partition", fmt.Sprintf("%#x", key)})
			}
			if s.mayAdapt(&s.Traffic[i]) {
				o = append(o, member{"adaptive", !s.Traffic[i].ByTable})
			}
			traffic = append(traffic, o)
		}
	}
	for i := range s.Packets {
		packets = append(packets, s.Packets[i].object(&s.Fabric))
	}
	o := object{
		{"version", version},
		{"chip", s.Chip.object()},
		{"link", s.Link.object()},
		{"links", links},
		{"host", s.Host.object()},
		{"fabric", s.Fabric.object()},
		{"traffic", traffic},
		{directedName, packets},
		{"run", s.Run.object()},
	}
	o = s.withLifetimes(s.withBitErrors(o, "link.", s.Link.BitErrors), "chip.", s.Chip.Lanes.Lifetimes)
	if s.Sharp != nil {
		o = o.with(member{"chip.sharp", sharpObject(s.Sharp)})
	}
	if s.Reliable != nil {
		o = slices.Insert(o, len(o)-1, member{reliableName, s.Reliable.object()})
	}
	if len(s.Collectives) > 0 {
		jobs := make([]object, len(s.Collectives))
		for i := range jobs {
			jobs[i] = s.Collectives[i].keys
		}
		o = slices.Insert(o, len(o)-1, member{collectivesName, jobs})
	}
	if s.Congestion != nil {
		o = slices.Insert(o, len(o)-1, member{congestionName, s.Congestion.object()})
	}
	o = slices.Insert(o, len(o)-1, s.Failures.written...)
	for _, m := range s.written {
		o = o.with(m)
	}
	return o.MarshalJSON()
}

func (c *Chip) object() object {
	return append(object{
		{"preset", c.Preset},
		{"ports", c.Ports},
		{"clock", quantity.FormatFrequency(c.Clock)},
		{"datapath", quantity.FormatSize(c.Datapath)},
		{"forwarding", c.Forwarding},
		{"queueing", c.Queueing},
		{"allocator", c.Allocator},
		{"iterations", c.Iterations},
		{"read_ports", c.ReadPorts},
		{"pipeline", c.Pipeline},
	}, c.Lanes.object(poolMembers(chipPool, c.Shared)...)...)
}

func (l *Lanes) object(pools ...member) object {
	return object{
		{"vls", l.VLs},
		{"mtu", l.MTU},
		{"buffer", slices.Concat(object{
			sizesByVL("per_vl", l.Input), sizesByVL("egress", l.Egress), {"vl15", quantity.FormatSize(l.VL15)},
		}, poolMembers(portPool, l.Shared), pools)},
		{"sl2vl", l.SL2VL},
		{"vlarb", object{{"high", formatVLArb(l.VLArb.High)}, {"low", formatVLArb(l.VLArb.Low)}, {"high_limit", l.VLArb.HighLimit}}},
	}
}

func sizesByVL(key string, sizes []units.Bytes) member {
	texts, same := make([]string, len(sizes)), true
	for vl, size := range sizes {
		texts[vl], same = quantity.FormatSize(size), same && size == sizes[0]
	}
	if same {
		return member{key, texts[0]}
	}
	return member{key, texts}
}

func (l *Link) object() object {
	return object{
		{"speed", l.Speed},
		{"width", l.Width.String()},
		{"length", quantity.FormatLength(l.Length)},
		{"medium", l.Medium},
		{"fec", l.FEC},
		{"phy_latency", quantity.FormatDuration(l.PHYLatency)},
		{"framing", quantity.FormatSize(l.Framing)},
		{"credit_block", quantity.FormatSize(l.CreditBlock)},
		{"credit_update", object{{"blocks", l.UpdateBlocks}, {"timeout", quantity.FormatDuration(l.UpdateTimeout)}}},
		{"ber", 0},
	}
}

func (h *Host) object() object {
	drain := linkDrain
	if h.Drain != (units.Rate{}) {
		drain = quantity.FormatRate(h.Drain)
	}
	return object{
		{"latency", quantity.FormatDuration(h.Latency)}, {"buffer", quantity.FormatSize(h.Buffer)}, {"drain", drain},
		{"withhold", withholdObjects(h.Withhold)},
	}
}

func (t *Traffic) object() object {
	if t.Replay != nil {
		return t.replayObject()
	}
	if t.Workload != nil {
		return t.workloadObject()
	}
	o := object{{"name", t.Name}, {"pattern", t.Pattern}, {"from", quantity.FormatHosts(t.From)}, {"to", quantity.FormatHosts(t.To)}}
	if t.partnered() {
		o = append(o, member{"offset", t.Offset})
	}
	if t.Pattern == Hotspot {
		o = append(o, member{"hot", quantity.FormatHosts(t.Hot)}, member{"hot_share", t.HotShare})
	}
	size := member{"size", quantity.FormatSize(t.Sizes[0].Size)}
	if len(t.Sizes) > 1 {
		// A list keeps its order through tools that sort keys, and the order decides the draws.
		mix := make([]object, len(t.Sizes))
		for i, w := range t.Sizes {
			mix[i] = object{{"size", quantity.FormatSize(w.Size)}, {"weight", w.Weight}}
		}
		size.value = mix
	}
	o = append(o, object{{"load", t.Load}, size, {"qps", t.QPs}, {"sl", t.SL}, {"op", t.Op}, {"arrivals", t.Arrivals}}...)
	if t.Arrivals == Bursty {
		o = append(o, member{"burst_messages", t.BurstMessages})
	}
	if t.hasSteps() {
		o = append(o, member{"in_step", t.InStep})
	}
	messages, stop := member{"messages", unlimited}, member{"stop", never}
	if t.Messages != 0 {
		messages.value = t.Messages
	}
	if t.Stop != 0 {
		stop.value = quantity.FormatDuration(t.Stop)
	}
	o = append(o, messages, member{"start", quantity.FormatDuration(t.Start)}, stop)
	if t.Period != 0 {
		o = append(o, member{"period", quantity.FormatDuration(t.Period)}, member{"burst", quantity.FormatDuration(t.Burst)})
	}
	return o
}
