package random

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// counterSpan is the blocks after which FCCL and FCTBS wrap.
	counterSpan = 4096
	// The most that one scenario sends to fill buffers, which is well within the limits of an export.
	maxFillBytes   = 96 * units.MiB
	maxFillPackets = 200_000
)

// wrap sends more blocks on one way than the credit counters count, beside a little other traffic.
func (t *traffic) wrap() bool {
	w := t.anyWay()
	block := max(t.ports[w.from].Link.CreditBlock, t.ports[w.to].Link.CreditBlock)
	var took units.Duration
	for range 3 {
		// A packet that just reaches into its last block takes the most credit for its bytes.
		blocks := int(units.BlocksOf(t.longest(w), block))
		blocks = t.between((blocks+1)/2, blocks)
		length := max(sendOverhead, units.Bytes(blocks-1)*block+2)
		count := counterSpan*3/8/blocks + 1
		t.send(train{way: w, comment: "the stream", size: length - sendOverhead, count: count})
		took += t.wireTime(w.from, count, length)
	}
	t.sprinkle(t.between(5, 12), took)
	return true
}

// fill backs packets up from a host that gives no credit, until the sender has none either.
func (t *traffic) fill() bool { return t.backUp(false) }

// overrun does the same from a sender that ignores credit. It also floods an output with VL15, which has none.
func (t *traffic) overrun() bool {
	if !t.backUp(true) {
		return false
	}
	to := pick(t.dice, t.hosts...)
	for _, from := range t.some(without(t.hosts, to), 3, 3) {
		w := way{from: from, to: to, in: units.VL15, out: units.VL15}
		size := min(smpPayload, t.longest(w)-datagramOverhead)
		t.send(train{way: w, comment: "a flood on VL15", size: size, count: min(12+4*int(t.holds(from, units.VL15)/size), 1000)})
	}
	return true
}

func (t *traffic) backUp(ignoreCredit bool) bool {
	w := t.anyWay()
	in, out := t.ports[w.from], t.ports[w.to]

	// Packets of a whole fraction of the buffer fill it to its last block.
	blocks := max(1, int64(t.longest(w)/in.Link.CreditBlock)>>t.below(2))
	for in.Reserve(w.in)%blocks != 0 {
		blocks--
	}
	length := min(wholeWords(units.Bytes(blocks)*in.Link.CreditBlock), t.longest(w))

	// The host's first credit is for a few such packets exactly, or is one block short of that.
	each := out.Blocks(w.out, length)
	first := (out.Blocks(w.out, out.Longest(w.out))/each+int64(t.between(2, 3)))*each - int64(t.below(2))
	count := int(first/each+in.Reserve(w.in)/blocks+int64(t.beyondReserve(w)/length)) + t.between(4, 12)
	if count > maxFillPackets || units.Bytes(count)*length > maxFillBytes {
		return false
	}

	// The sender may have to wait a round trip for each buffer that it fills.
	chip := &t.net.Switches[0]
	crossing := t.net.Clock.Duration((chip.HeaderToRequest() + units.Cycle(length/chip.Datapath) + 64).Tick())
	roundTrip := 2*in.Link.Delay() + in.Link.UpdateTimeout + crossing
	rounds := 2 + int64(count)*blocks/in.FirstCredit(w.in)
	until := t.wireTime(w.from, count, length) + units.Duration(rounds)*roundTrip
	t.text.links = append(t.text.links, fmt.Sprintf("{hosts: %d, host: {buffer: %s, withhold: [{vls: %d, until: %s}]}} # it stops the stream",
		w.to, quantity.FormatSize(units.Bytes(first)*out.Link.CreditBlock), w.out, nanoseconds(until)))

	stream := train{way: w, comment: "more than the switch holds", size: length - sendOverhead, count: count}
	if ignoreCredit {
		stream.keys = []string{"ignore_credit: true"}
		t.text.links = append(t.text.links, fmt.Sprintf("{hosts: %d, credit_update: {keep_alive: %s}} # its updates return the credit of overruns", w.from, nanoseconds(until/2)))
	}
	t.send(stream)
	t.send(train{way: w, comment: "once there is room again", at: 2 * until, size: stream.size, count: t.between(2, 6)})
	t.sprinkle(t.between(5, 12), 2*until)
	return true
}

// beyondReserve returns the most bytes that the switch holds on a way, apart from the input's own buffer.
func (t *traffic) beyondReserve(w way) units.Bytes {
	chip := &t.net.Switches[0]
	bytes := t.ports[w.to].Settings.Egress[w.out] + t.ports[w.from].Settings.Shared.Size + chip.Shared.Size
	for _, m := range chip.Memories() {
		if m.VL == w.out || m.Kind == sim.CentralMemory {
			bytes += m.Size
		}
	}
	return bytes
}
