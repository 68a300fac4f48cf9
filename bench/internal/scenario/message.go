package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Op is the kind of message.
type Op string

// The operations.
const (
	UCSend    Op = "uc-send"
	UDSend    Op = "ud-send"
	SMP       Op = "smp" // a management datagram of SMPSize bytes on VL15
	Send      Op = "send"
	RDMAWrite Op = "rdma-write"
	RDMARead  Op = "rdma-read"
)

// SMPSize is the payload of a management datagram.
const SMPSize units.Bytes = 256

// MaxMessage is the largest payload of a message.
const MaxMessage = 2 * units.GiB

// Reliable reports whether the operation needs a reliable connection.
func (o Op) Reliable() bool { return o == Send || o == RDMAWrite || o == RDMARead }

// PacketLength returns the length, from LRH to VCRC, of a unicast packet with this payload and no RETH or AETH.
func (o Op) PacketLength(payload units.Bytes) units.Bytes {
	const lrh, bth, deth, crcs = 8, 12, 8, 6
	length := lrh + bth + (payload+3)&^3 + crcs
	if o == UDSend || o == SMP {
		length += deth
	}
	return length
}

// WeightedSize is one message size of a mix.
type WeightedSize struct {
	Size   units.Bytes
	Weight float64 // above 0; the weights of a mix need not add up to 1
}

var (
	messageSize = schema.Size(0, MaxMessage)
	weight      = schema.Kind[float64]{Read: readWeight, Print: func(w float64) any { return w }, Syntax: schema.Number(minWeight, 1/minWeight).Syntax}
	// sizeMix is one size, a mapping from sizes to weights, or a list of {size, weight}.
	sizeMix = schema.Kind[[]WeightedSize]{Read: readMix, Print: printMix, Syntax: messageSize.Accepting(
		schema.MappingOf(schema.Scalar), schema.ListOf(schema.Item(func() schema.Keys { return new(WeightedSize).keys() }))).Syntax}
)

const minWeight = 1e-12

func (w *WeightedSize) keys() schema.Keys {
	return schema.Keys{
		schema.Of("size", &w.Size, messageSize, "A size of the mix").Otherwise("Required"),
		schema.Of("weight", &w.Weight, weight, "Its weight").Default("1"),
	}
}

// sizeKind is sizeMix, or the name of a distribution's file.
func (t *Traffic) sizeKind() schema.Kind[[]WeightedSize] {
	file := func() schema.Keys {
		return schema.Keys{schema.Of("cdf", &t.SizeFile, schema.File("give the path of a distribution file"), "A file of sizes and cumulative shares").Otherwise("Required")}
	}
	return sizeMix.Accepting(schema.Item(file)).ReadBy(func(v schema.Value) []WeightedSize {
		if !v.Has(document.Mapping) || v.Node.Child("cdf") == nil {
			return readMix(v)
		}
		file().ReadItem(v)
		if t.SizeFile == "" {
			v.Fail("cdf names no file", "give the path of a distribution file")
		}
		return nil
	}).Printed(func(mix []WeightedSize) any {
		if t.SizeFile != "" {
			return file().Object(nil)
		}
		return printMix(mix)
	})
}

func readWeight(v schema.Value) float64 {
	if strings.HasSuffix(v.Text(), "%") {
		return schema.Share(minWeight).Read(v)
	}
	return schema.Number(minWeight, 1/minWeight).Read(v)
}

func readMix(v schema.Value) (mix []WeightedSize) {
	const most = 64
	if !v.Has(document.Mapping) && !v.Has(document.List) {
		return []WeightedSize{{messageSize.Read(v), 1}}
	}
	if v.Len() == 0 || v.Len() > most {
		v.Fail(fmt.Sprintf("the mix has %d sizes", v.Len()), fmt.Sprintf("give 1 to %d, as in {64B: 3, 4KiB: 1}", most))
	}
	for size, item := range v.Pairs() {
		w := WeightedSize{Weight: 1}
		if v.Has(document.List) {
			w.keys().ReadItem(item)
			size = item.Get("size")
			if !size.Given() {
				item.Fail("an item of the mix has no size key", "write [{size: 64B, weight: 3}, ...] or {64B: 3, 4KiB: 1}")
			}
		} else {
			w.Size = messageSize.Read(size)
			if item.Given() {
				w.Weight = readWeight(item)
			}
		}
		if slices.ContainsFunc(mix, func(other WeightedSize) bool { return other.Size == w.Size }) {
			size.Fail(quantity.FormatSize(w.Size)+" is in the mix twice", "add up its weights")
		}
		mix = append(mix, w)
	}
	if len(mix) == 1 {
		mix[0].Weight = 1
	}
	return mix
}

// printMix prints a list, which keeps its order through tools that sort keys. The order decides the draws.
func printMix(mix []WeightedSize) any {
	if len(mix) == 1 {
		return messageSize.Print(mix[0].Size)
	}
	var list []schema.Object
	for _, w := range mix {
		list = append(list, w.keys().Object(nil))
	}
	return list
}
