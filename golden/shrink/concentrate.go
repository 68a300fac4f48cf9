package shrink

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A strain makes each packet do more towards a failure that needs volume, such as credit at zero or a counter that wraps.
type strain func(doc document, list []packet) (document, []packet)

// concentrate tries each strain, and keeps it if fewer packets then fail, or as many in fewer entries.
func (s *search) concentrate() {
	const enough = 2
	strains := []strain{s.enlarged, s.starved, hurried, alike}
	for gained := true; gained; {
		gained = false
		for _, strain := range strains {
			before := s.best
			if before.packets <= enough || !s.tryList(strain(before.doc, before.list)) || slices.Equal(s.best.text, before.text) {
				continue
			}
			s.shortenFlows()
			reduce(s.best.list, s.tryPackets)
			switch {
			case s.best.packets < before.packets:
				gained = true
			case len(trainsOf(s.best.list)) >= len(trainsOf(before.list)):
				s.best = before
			}
		}
	}
}

// shortenFlows finds how many packets of each long flow are needed.
func (s *search) shortenFlows() {
	const long = 8
	for _, f := range distinct(s.best.list, packet.flow) {
		list := s.best.list
		count := len(filtered(list, func(p packet) bool { return p.flow() == f }))
		failsWith := func(left int64) bool {
			return s.tryPackets(filtered(list, func(p packet) bool {
				if p.flow() != f {
					return true
				}
				left--
				return left >= 0
			}))
		}
		if count >= long && failsWith(int64(count-1)) { // one run shows a flow that is needed whole
			bisect(int64(count-1), 0, failsWith)
		}
	}
}

// hurried sends everything at once.
func hurried(doc document, list []packet) (document, []packet) {
	return shifted(doc, list[0].at), changed(list, func(p *packet) { p.at, p.psn = 0, 0 })
}

// enlarged gives each data packet the largest payload that its way allows.
func (s *search) enlarged(doc document, list []packet) (document, []packet) {
	ports := portmap.Of(s.net)
	mtuOf := func(host int) units.Bytes { return ports[s.net.HostNode(host)][1].Link.MTU }
	least := mtuOf(0)
	for host := range s.net.Hosts {
		least = min(least, mtuOf(host))
	}
	list = changed(list, func(p *packet) {
		largest := least
		if to, err := strconv.Atoi(p.keys[keyTo]); err == nil {
			largest = min(mtuOf(p.from), mtuOf(to))
		}
		if p.keys[keyVL] != unless(0, units.VL15) {
			p.size = max(p.size, largest)
		}
	})
	room, e := s.roomForOne(list), edits{}
	for _, n := range doc.find("host.buffer", "links.*.host.buffer") {
		if size, _, err := quantity.ParseSize(n.Value); err == nil && size < room {
			e[n] = scalar(quantity.FormatSize(room))
		}
	}
	return doc.edited(e), list
}

// roomForOne returns a host buffer that holds any one packet of a list.
func (s *search) roomForOne(list []packet) units.Bytes {
	largest := slices.MaxFunc(list, func(a, b packet) int { return cmp.Compare(a.size, b.size) })
	block := s.net.Links[0].CreditBlock
	return units.Bytes(units.BlocksOf(largest.size+sim.MaxOverhead, block)) * block
}

// starved gives the hosts room for one packet, and has them keep their credit until all packets have been sent.
func (s *search) starved(doc document, list []packet) (document, []packet) {
	const margin = 2 * units.Microsecond
	ports := portmap.Of(s.net)
	var busy units.Tick
	for _, p := range list {
		busy += ports[s.net.HostNode(p.from)][1].WireTime(p.size + sim.MaxOverhead)
	}
	until := (list[len(list)-1].at + 2*s.net.Clock.Duration(busy) + margin) / units.Microsecond * units.Microsecond
	doc = doc.without(doc.find("links.*.host.buffer", "links.*.host.withhold")...)
	doc = doc.with(scalar(quantity.FormatSize(s.roomForOne(list))), "host", "buffer")
	return doc.with(sequence(mapping("until", quantity.FormatDuration(until))), "host", "withhold"), list
}

// alike makes one entry of all packets: copies of the one that has most of the bytes.
func alike(doc document, list []packet) (document, []packet) {
	bytes := map[flow]units.Bytes{}
	for _, p := range list {
		bytes[p.flow()] += p.size
	}
	model := slices.MaxFunc(list, func(a, b packet) int { return cmp.Compare(bytes[a.flow()], bytes[b.flow()]) })
	return hurried(doc, changed(list, func(p *packet) { p.from, p.size, p.keys = model.from, model.size, model.keys }))
}
