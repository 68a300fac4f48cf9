package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	minMTU    units.Bytes = 256
	maxMTU                = 4 * units.KiB
	minBuffer             = sim.MinCreditBlock
	maxDelay              = units.Second // of a credit update or a host
	minDrain              = 1e6          // bits per second, like maxDrain
	maxDrain              = 100e12
	linkDrain             = "link"
)

// A portKey is a key that an entry of links can set for some ports. It is read
// once, into a change that is then made to each of them.
type portKey struct {
	name string
	read func(value) func(*draft)
}

func keyOf[T any](name string, read func(value) T, field func(*draft) *T) portKey {
	return portKey{name, func(v value) func(*draft) {
		x := read(v)
		return func(d *draft) { *field(d) = x }
	}}
}

func namesOf(keys []portKey) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

func sizeIn(lo, hi units.Bytes) func(value) units.Bytes {
	return func(v value) units.Bytes { return v.size(lo, lo, hi) }
}

func timeUpTo(hi units.Duration) func(value) units.Duration {
	return func(v value) units.Duration { return v.time(0, 0, hi) }
}

var linkKeys = append([]portKey{
	keyOf("speed", readSpeed, func(d *draft) *serdes.Speed { return &d.Link.Speed }),
	keyOf("width", readWidth, func(d *draft) *serdes.Width { return &d.Link.Width }),
	keyOf("length", readLength, func(d *draft) *units.Length { return &d.Link.Length }),
	keyOf("medium", readMedium, func(d *draft) *serdes.Medium { return &d.Link.Medium }),
	keyOf("fec", readFEC, func(d *draft) *serdes.FEC { return &d.Link.FEC }),
	keyOf("phy_latency", timeUpTo(serdes.MaxPHYLatency), func(d *draft) *units.Duration { return &d.Link.PHYLatency }),
	keyOf("framing", sizeIn(0, sim.MaxFraming), func(d *draft) *units.Bytes { return &d.Link.Framing }),
	keyOf("credit_block", readCreditBlock, func(d *draft) *units.Bytes { return &d.Link.CreditBlock }),
	keyOf("credit_update.blocks", readUpdateBlocks, func(d *draft) *units.Blocks { return &d.Link.UpdateBlocks }),
	keyOf("credit_update.timeout", timeUpTo(maxDelay), func(d *draft) *units.Duration { return &d.Link.UpdateTimeout }),
}, bitErrorKeys...)

var laneKeys = append([]portKey{
	keyOf("vls", readVLs, func(d *draft) *int { return &d.Lanes.VLs }),
	keyOf("mtu", readMTU, func(d *draft) *units.Bytes { return &d.Lanes.MTU }),
	keyOf("buffer.per_vl", readSizesByVL, func(d *draft) *[]units.Bytes { return &d.Lanes.Input }),
	keyOf("buffer.egress", readSizesByVL, func(d *draft) *[]units.Bytes { return &d.Lanes.Egress }),
	keyOf("buffer.vl15", sizeIn(minBuffer, sim.MaxBuffer), func(d *draft) *units.Bytes { return &d.Lanes.VL15 }),
	keyOf("sl2vl", readSL2VL, func(d *draft) *[]units.VL { return &d.sl2vl }),
	keyOf("vlarb.high", readVLArb, func(d *draft) *[]sim.VLWeight { return &d.Lanes.VLArb.High }),
	keyOf("vlarb.low", readVLArb, func(d *draft) *[]sim.VLWeight { return &d.Lanes.VLArb.Low }),
	keyOf("vlarb.high_limit", readHighLimit, func(d *draft) *uint8 { return &d.Lanes.VLArb.HighLimit }),
}, slices.Concat(portPoolKeys, lifetimeKeys)...)

var hostKeys = []portKey{
	keyOf("host.latency", timeUpTo(maxDelay), func(d *draft) *units.Duration { return &d.Host.Latency }),
	keyOf("host.buffer", sizeIn(minBuffer, sim.MaxBuffer), func(d *draft) *units.Bytes { return &d.Host.Buffer }),
	keyOf("host.drain", readDrain, func(d *draft) *units.Rate { return &d.Host.Drain }),
	keyOf("host.withhold", readWithholds, func(d *draft) *[]Withhold { return &d.Host.Withhold }),
}

var codes = []serdes.FEC{serdes.AutoFEC, serdes.NoFEC, serdes.Fire, serdes.RS528, serdes.RS544, serdes.RS271, serdes.RS272}

func readSpeed(v value) serdes.Speed { return choose(v, serdes.NDR, serdes.Speeds()...) }

func readFEC(v value) serdes.FEC { return choose(v, serdes.AutoFEC, codes...) }

func readVLs(v value) int { return v.count(1, 1, sim.MaxDataVLs) }

func readMTU(v value) units.Bytes { return v.powerOfTwo(minMTU, maxMTU) }

func readCreditBlock(v value) units.Bytes {
	return v.powerOfTwo(sim.MinCreditBlock, sim.MaxCreditBlock)
}

func readUpdateBlocks(v value) units.Blocks {
	return units.Blocks(v.count(0, int(sim.MinUpdateBlocks), int(sim.CreditLimit)))
}

func readLength(v value) units.Length {
	return bounded(v, 0, 0, serdes.MaxLength, quantity.ParseLength, quantity.FormatLength)
}

func readMedium(v value) serdes.Medium {
	if v.is("fiber") {
		return serdes.Fibre
	}
	return choose(v, serdes.Copper, serdes.Copper, serdes.Fibre)
}

func readWidth(v value) serdes.Width {
	text, _ := v.text()
	var words []string
	for _, w := range serdes.Widths() {
		lanes := strings.TrimSuffix(w.String(), "x")
		if slices.Contains([]string{lanes, lanes + "x", lanes + " x", "x" + lanes}, strings.ToLower(strings.TrimSpace(text))) {
			return w
		}
		words = append(words, w.String())
	}
	v.fail(quantity.Quote(text)+" is not a link width", "use one of "+strings.Join(words, ", "))
	return 0
}

func readDrain(v value) units.Rate {
	if v.is(linkDrain) {
		return units.Rate{}
	}
	bits := bounded(v, minDrain, minDrain, maxDrain, func(text string) (int64, error) {
		rate, err := quantity.ParseRate(text)
		return rate.Bits, err
	}, func(bits int64) string { return quantity.FormatRate(units.Rate{Bits: bits, Seconds: 1}) })
	return units.Rate{Bits: bits, Seconds: 1}
}

// readSizesByVL reads one size for every VL, or a list of them.
func readSizesByVL(v value) []units.Bytes {
	items := v.items()
	if len(items) > sim.MaxDataVLs {
		v.fail(fmt.Sprintf("it lists %d sizes, and there are at most %d data VLs", len(items), sim.MaxDataVLs), "give one size for each VL")
		return nil
	}
	for i := 1; i < len(items); i++ {
		if before, n := items[i-1].node, items[i].node; n.Glued && bareNumber(before) && !bareNumber(n) {
			v.fail(quantity.Quote(before.Text+","+n.Text)+" could be one size or two", "use a point for decimals, or a space after the comma")
		}
	}
	sizes := make([]units.Bytes, len(items))
	for i, item := range items {
		sizes[i] = item.size(minBuffer, minBuffer, sim.MaxBuffer)
	}
	return sizes
}

func bareNumber(n *document.Node) bool { return strings.Trim(n.Text, "0123456789") == "" }
