package scenario

import (
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// maxDelay bounds the times of credit updates and of hosts.
const maxDelay = units.Second

// Link is a cable, its PHYs and its flow control.
type Link struct {
	serdes.Link
	Sim sim.Link // goes to the engine as it is, once a plan has added its rate, delays, VLs and errors

	BER            float64 // before FEC
	Retransmission bool
	KeepAlive      units.Duration // 0 is auto
}

// Codes lists the values of link.fec.
var Codes = []serdes.FEC{serdes.AutoFEC, serdes.NoFEC, serdes.Fire, serdes.RS528, serdes.RS544, serdes.RS271, serdes.RS272}

// keys is the keys of link. Tiers, chips, links and explicit cables take them too.
func (l *Link) keys() schema.Keys {
	const bitErrors = "bit errors"
	return schema.Keys{
		schema.Of("speed", &l.Speed, schema.Choices(serdes.Speeds), "The generation"),
		schema.Of("width", &l.Width, width(), "Physical lanes"),
		schema.Of("length", &l.Length, schema.Measure(0, serdes.MaxLength, quantity.ParseLength, quantity.FormatLength), "The cable's length"),
		schema.Of("medium", &l.Medium, schema.Choice(serdes.Copper, serdes.Fibre).Also("fiber", serdes.Fibre), "What the cable is made of"),
		schema.Of("fec", &l.FEC, schema.Choice(Codes...), "A code that the speed has; `auto` is its usual one"),
		schema.Of("phy_latency", &l.PHYLatency, schema.Time(0, serdes.MaxPHYLatency), "Transmit plus receive, without FEC"),
		schema.Of("framing", &l.Sim.Framing, schema.Size(0, sim.MaxFraming), "Wire bytes that a packet takes beyond its length"),
		schema.Of("packet_spacing", &l.PacketSpacing, packetSpacing, "The least [from one data packet's start to the next](../timing.md#links). "+
			"`auto` goes by each link's [speed](presets.md#links)").Default(auto).Version1(none).Optional(),
		schema.Of("credit_block", &l.Sim.CreditBlock, schema.PowerOfTwo(sim.MinCreditBlock, sim.MaxCreditBlock),
			"The unit of credit, a power of two. A VL has at most 2048 outstanding"),
		schema.Of("credit_update.blocks", &l.Sim.UpdateBlocks, schema.Count(sim.MinUpdateBlocks, sim.CreditLimit), "New credit that makes an update due"),
		schema.Of("credit_update.timeout", &l.Sim.UpdateTimeout, schema.Time(0, maxDelay), "After this time, less credit is sent anyway"),
		schema.Of("credit_update.keep_alive", &l.KeepAlive, schema.TimeOr(auto, maxDelay),
			"The period of the updates that repair lost credit; `auto` is 65,536 symbol times").Optional().Feature(bitErrors),
		schema.Of("ber", &l.BER, schema.Number(0, 1), "The [bit error rate](errors.md) before FEC").Feature(bitErrors),
		schema.Of("retransmission", &l.Retransmission, schema.Flag,
			"Send spoiled codewords again. Each switch port's SRAM gains a replay buffer").Optional().Feature(bitErrors),
	}
}

// packetSpacing is a size, none, or auto.
var packetSpacing = func() schema.Kind[units.Bytes] {
	size := schema.Or(schema.Size(0, serdes.MaxPacketSpacing), none)
	return size.Also(auto, serdes.AutoSpacing).Printed(func(spacing units.Bytes) any {
		if spacing == serdes.AutoSpacing {
			return auto
		}
		return size.Print(spacing)
	})
}()

// Overlay changes the link by the keys that a section gives.
func (l *Link) Overlay(section schema.Value) { l.keys().Overlay(section) }

// width reads 4x, and also 4, x4 and "4 x".
func width() schema.Kind[serdes.Width] {
	k := schema.Labelled(serdes.Widths, serdes.Width.String).Accepting(schema.Between("integer", 1, 12), schema.Form{Type: "string", Pattern: `^[xX]?[0-9]+ ?[xX]?$`})
	return k.ReadBy(func(v schema.Value) serdes.Width {
		var words []string
		for _, w := range serdes.Widths() {
			lanes := strings.TrimSuffix(w.String(), "x")
			if slices.Contains([]string{lanes, lanes + "x", lanes + " x", "x" + lanes}, strings.ToLower(strings.TrimSpace(v.Text()))) {
				return w
			}
			words = append(words, w.String())
		}
		v.Fail(quantity.Quote(v.Text())+" is not a link width", "use one of "+strings.Join(words, ", "))
		return 0
	})
}
