package lockstep

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/tables"
	"github.com/ibchip/ibchip/internal/units"
)

// protocol is the version of the exchange, as bench_lockstep.sv states it.
const protocol = 1

// orders is what the bench is told to do in one turn. It runs the clock up to the cycle of each order, and then obeys it.
type orders []byte

type orderKind uint8

const (
	tableOrder orderKind = iota + 1
	beatOrder
	updateOrder
	runOrder
	skipOrder
)

func (o *orders) add(kind orderKind, port uint8, fields uint64, cycle units.Cycle) {
	*o = binary.BigEndian.AppendUint64(*o, uint64(kind)<<56|uint64(port)<<48|fields)
	*o = binary.BigEndian.AppendUint64(*o, uint64(cycle))
}

// configure gives the design each word of its tables.
func (o *orders) configure(c *fate.Chip) error {
	const digits = 64
	for _, table := range tables.Of(c) {
		var text bytes.Buffer
		table.Write(&text, c)
		for index, word := range bytes.Fields(bytes.ReplaceAll(text.Bytes(), []byte("_"), nil)) {
			o.add(tableOrder, table.Number, uint64(index), 0)
			var err error
			if *o, err = hex.AppendDecode(*o, append(bytes.Repeat([]byte("0"), digits-len(word)), word...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// beat drives data on pins of some width. The bench reads the most significant byte first.
func (o *orders) beat(now units.Cycle, port units.Port, data []byte, width units.Bytes, last, bad bool) {
	fields := uint64(len(data))
	if last {
		fields |= 1 << 16
	}
	if bad {
		fields |= 1 << 17
	}
	o.add(beatOrder, uint8(port), fields, now)
	*o = append(append(*o, make([]byte, int(width)-len(data))...), data...)
	slices.Reverse((*o)[len(*o)-len(data):])
}

func (o *orders) update(now units.Cycle, at fate.Lane, fccl, fctbs uint16) {
	o.add(updateOrder, uint8(at.Port), uint64(at.VL)<<32|uint64(fccl)<<16|uint64(fctbs), now)
}

// run ends the turn, before a cycle.
func (o *orders) run(until units.Cycle) { o.add(runOrder, 0, 0, until) }

// skip moves on to a cycle with the clock stopped.
func (o *orders) skip(to units.Cycle) { o.add(skipOrder, 0, 0, to) }
