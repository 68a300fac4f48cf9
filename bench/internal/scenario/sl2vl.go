package scenario

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// VLTable gives the VL of each SL.
type VLTable = [ServiceLevels]units.VL

// PairTable is an item of sl2vl_by_input: the table for packets from some inputs to some outputs.
type PairTable struct {
	In, Out []int // port numbers; nil for all
	Table   VLTable
	Where   schema.Value
}

// maxPairTables is enough for a table of its own for every pair of 64 ports.
const maxPairTables = 4096

var pairTables = schema.Custom(readPairTables, func(list []PairTable) any {
	objects := []schema.Object{}
	for _, t := range list {
		objects = append(objects, t.keys(new(bool)).Object(nil))
	}
	return objects
}, schema.ListOf(schema.Item(func() schema.Keys { return new(PairTable).keys(new(bool)) })))

func (t *PairTable) keys(hasTable *bool) schema.Keys {
	return schema.Keys{
		schema.Of("in", &t.In, portSet(0), "The inputs, as in `1-4,9`. Port 0 is the switch's own aggregation engine").Default("all"),
		schema.Of("out", &t.Out, portSet(1), "The outputs").Default("all"),
		schema.Of("sl2vl", &t.Table, sl2vl(hasTable), "Their table, written like `sl2vl`").Otherwise("Required"),
	}
}

// portSet returns the kind of a set of ports from the lowest on. It is nil for all.
func portSet(lowest int) schema.Kind[[]int] {
	return schema.Custom(func(v schema.Value) []int {
		if v.Is("all") {
			return nil
		}
		return readBits(v, "port", lowest, sim.MaxPorts)
	}, func(ports []int) any {
		if ports == nil {
			return "all"
		}
		return quantity.FormatHosts(ports)
	}, commaList...)
}

func readPairTables(v schema.Value) (list []PairTable) {
	const remedy = "write it like [{in: 1-2, out: 3, sl2vl: [1, 0]}]"
	if v.IsEmptyList() {
		return nil
	}
	v.Limit(maxPairTables, "give each item a set of ports")
	for _, item := range v.Items() {
		if !item.Has(document.Mapping) {
			item.Fail("expected keys with values, but found "+item.Describe(), remedy)
		}
		t, hasTable := PairTable{Where: item}, false
		t.keys(&hasTable).ReadItem(item)
		if !hasTable {
			item.Fail("an item has no sl2vl", remedy)
		}
		list = append(list, t)
	}
	return list
}
