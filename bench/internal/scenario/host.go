package scenario

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Host is an adapter and its software.
type Host struct {
	Adapter  Adapter  // see Port.Adapter
	Software Software // "" for the adapter's
	Latency  units.Duration
	Buffer   units.Bytes // 0 until a plan gives it its default
	Drain    units.Rate  // the zero value keeps up with the link
	Withhold []Withhold
	Tables   *Lanes // its own VLs and tables, if opensm.conf gives them; see Port.Sending
}

func (h *Host) section() *schema.Key {
	return schema.Section("host", "Each host's adapter and software.", schema.Keys{
		h.Adapter.section(),
		schema.Of("software", &h.Software, schema.Choice(Verbs, MPI), "The [library](adapters.md#software) that programs send through").Otherwise("`verbs`, or the adapter's").Optional(),
		schema.Of("latency", &h.Latency, schema.Time(0, maxDelay), "Added to the delivery of each message"),
		schema.Of("buffer", &h.Buffer, bufferSize, "The receive buffer per VL, VL15 included").Otherwise("2048 credit blocks"),
		schema.Of("drain", &h.Drain, schema.Or(drainRate(), "link"), "The rate at which the host empties it"),
		schema.Of("withhold", &h.Withhold, schema.Custom(readWithholds, printWithholds, withholdForm, schema.ListOf(withholdForm)),
			"Up to 64 times in which the host returns no credit. It still takes and delivers packets").Otherwise("None"),
	})
}

func drainRate() schema.Kind[units.Rate] {
	perSecond := func(bits int64) units.Rate { return units.Rate{Bits: bits, Seconds: 1} }
	bits := schema.Measure(1e6, 100e12, func(text string) (int64, error) {
		rate, err := quantity.ParseRate(text)
		return rate.Bits, err
	}, func(bits int64) string { return quantity.FormatRate(perSecond(bits)) })
	return schema.Kind[units.Rate]{
		Read:   func(v schema.Value) units.Rate { return perSecond(bits.Read(v)) },
		Print:  func(r units.Rate) any { return quantity.FormatRate(r) },
		Syntax: bits.Syntax,
	}
}

// Withhold is a time in which a host sends no credit updates for some VLs.
type Withhold struct {
	VLs   units.VLMask
	From  units.Duration
	Until units.Duration // after From; 0 is never
}

var withholdForm = schema.Item(func() schema.Keys { return new(Withhold).keys() })

func (w *Withhold) keys() schema.Keys {
	until := anyTime.Checked(func(v schema.Value, until units.Duration) {
		if until <= w.From {
			v.Fail("it would end before it starts", "give a time after "+quantity.FormatDuration(w.From)+", or never")
		}
	})
	return schema.Keys{
		schema.Of("vls", &w.VLs, bitSet[units.VLMask](sim.MaxDataVLs, "data VLs", "use VLs from 0 to 14, as in 0-2,5, or all; VL15 has no credits"),
			"The data VLs, as in `0-1`").Default("all"),
		schema.Of("from", &w.From, anyTime, "When it starts"),
		schema.Of("until", &w.Until, schema.Or(until, never), "When it ends"),
	}
}

func readWithholds(v schema.Value) (list []Withhold) {
	if v.IsEmptyList() {
		return nil
	}
	v.Limit(64, "give fewer")
	for _, item := range v.Items() {
		if !item.Has(document.Mapping) {
			item.Fail("expected keys with values, but found "+item.Describe(), "write it like [{vls: 0, from: 1us, until: 2us}]")
		}
		var w Withhold
		keys := w.keys()
		for _, other := range keys.Others(item) {
			other.Fail("unknown key", schema.OneOf(other.Node.Key, keys.Names()))
		}
		keys.Read(item)
		list = append(list, w)
	}
	return list
}

func printWithholds(list []Withhold) any {
	objects := []schema.Object{}
	for _, w := range list {
		objects = append(objects, w.keys().Object(nil))
	}
	return objects
}
