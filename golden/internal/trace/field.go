package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
)

// Field is the key of a key=value on an event's line.
type Field uint8

// The fields, in the order in which they are written.
const (
	Reason Field = iota // a packet.Drop
	In
	Memory // a sim.MemoryKind
	Out
	OutVL
	Done
	Head
	Tail
	Level
	FCTBS
	FCCL
	Len
	SLID
	DLID
	SL
	Op
	QP
	PSN
	Pad
	AckReq // the model writes this and the next two unless they are 0
	Syndrome
	Count
	PKey  // the model leaves out DefaultPKey
	Flags // packet.Flags
	Raw   // the CRC-32 of a packet that was given as bytes
	Way   // a packet.Way; this and the fields up to Data are a collective's
	Tree
	Segment
	Offset
	Target // the model leaves out packet.Everyone
	Reduce // a sharp.Operator
	DType  // a sharp.Type
	Data   // the CRC-32 of the segment's data
	Flow
	Created
	Sent
	Sum      // a test bench's checksum of a packet; the model never writes this or what follows
	VCRC     // its high byte is the first on the wire
	Start    // the cycle in which a packet began to leave
	Underrun // 1 if the design had no bytes when the wire needed them
	numFields
)

// DefaultPKey is the P_Key of a packet for which the model writes none.
const DefaultPKey = 0xffff

const unbounded = math.MaxInt64

var fields = [numFields]struct {
	name string
	most int64
}{
	Reason: {"reason", 0}, In: {"in", 255}, Memory: {"memory", 0}, Out: {"out", 255}, OutVL: {"outvl", 15}, Done: {"done", unbounded},
	Head: {"head", unbounded}, Tail: {"tail", unbounded}, Level: {"level", unbounded},
	FCTBS: {"fctbs", 4095}, FCCL: {"fccl", 4095}, Len: {"len", math.MaxInt32},
	SLID: {"slid", 0xffff}, DLID: {"dlid", 0xffff}, SL: {"sl", 15}, Op: {"op", 255},
	QP: {"qp", math.MaxUint32}, PSN: {"psn", math.MaxUint32}, Pad: {"pad", 3}, Flags: {"flags", 0},
	Raw: {"raw", math.MaxUint32}, Flow: {"flow", 0xffff}, Created: {"created", unbounded}, Sent: {"sent", unbounded},
	Sum: {"sum", unbounded}, VCRC: {"vcrc", 0xffff}, Start: {"start", unbounded}, Underrun: {"underrun", 1}, PKey: {"pkey", 0xffff},
	AckReq: {"ackreq", 1}, Syndrome: {"syndrome", 255}, Count: {"count", math.MaxUint32},
	Way: {"way", 255}, Tree: {"tree", 0xffff}, Segment: {"segment", unbounded}, Offset: {"offset", unbounded},
	Target: {"target", math.MaxInt32}, Reduce: {"reduce", 255}, DType: {"dtype", 255}, Data: {"data", math.MaxUint32},
}

// Content lists the fields that say what a packet is, whenever it travels.
var Content = []Field{Len, SLID, DLID, SL, Op, QP, PSN, Pad, AckReq, Syndrome, Count, PKey, Flags, Raw, Way, Tree, Segment, Offset, Target, Reduce, DType, Data}

// fieldsOf is what the model writes for each kind. Changing a row makes a new Version.
var fieldsOf = [...][]Field{
	sim.Receive:   {Head, Tail, Level, Len},
	sim.CreditIn:  {FCCL},
	sim.Release:   {Level},
	sim.Deliver:   {Tail, Level, Created, Sent},
	sim.Drop:      {Reason, Level},
	sim.Request:   {Out, OutVL},
	sim.Grant:     {Out, OutVL, Done, Level},
	sim.Transmit:  {Head, Tail, FCTBS, FCCL, Len, SLID, DLID, SL, Op, QP, PSN, Pad, Flags, Flow},
	sim.CreditOut: {Head, Tail, FCTBS, FCCL},
	sim.Vacate:    {Level},
	sim.Absorb:    {Level},
	sim.Emit:      {Level},
	sim.Discard:   {Reason, Level, Len},
	sim.Store:     {In, Memory, Level},
	sim.Free:      {In, Memory, Level},
	sim.Reset:     {Tree, Segment},
}

// Optional is what the model writes for a kind unless it is 0.
var Optional = [len(fieldsOf)][]Field{
	sim.CreditIn: {Reason, Level},
	sim.Transmit: {AckReq, Syndrome, Count},
	sim.Store:    {Done},
}

// flagNames is by bit of packet.Flags.
var flagNames = []string{
	"grh", "no-bth", "last", "reply", "fecn", "becn", "ignore-credit", "bad-crc", "bad-end", "bad-lver", "bad-length",
	"collective", "bad-header", "cut", "in-order",
}

const noFlags = "none"

var (
	fieldByName = byName(numFields - 1)
	kindByName  = byName(sim.Kind(len(fieldsOf) - 1))

	// wordsOf lists, by value, the words of the fields that are written as one.
	wordsOf = [numFields][]string{
		Reason: words(packet.DropVLStalled), Way: words(packet.Across), Reduce: words(sharp.Xor), DType: words(sharp.Float64),
		Memory: words(sim.CentralMemory),
	}
)

type enum interface {
	~uint8
	fmt.Stringer
}

func words[T enum](last T) (all []string) {
	for v := range last + 1 {
		all = append(all, v.String())
	}
	return all
}

func byName[T enum](last T) map[string]T {
	names := map[string]T{}
	for v := range last + 1 {
		names[v.String()] = v
	}
	return names
}

func (f Field) String() string { return fields[f].name }

// Format returns a value of the field as a trace spells it.
func (f Field) Format(value int64) string { return string(f.appendValue(nil, value)) }

func (f Field) appendValue(b []byte, value int64) []byte {
	switch f {
	case Reason:
		return append(b, packet.Drop(value).String()...)
	case Memory:
		return append(b, sim.MemoryKind(value).String()...)
	case Way:
		return append(b, packet.Way(value).String()...)
	case Reduce:
		return append(b, sharp.Operator(value).String()...)
	case DType:
		return append(b, sharp.Type(value).String()...)
	case Op, Syndrome, PKey, Raw, Data, VCRC:
		return strconv.AppendInt(append(b, "0x"...), value, 16)
	case Flags:
		if value == 0 {
			return append(b, noFlags...)
		}
		for bit, name := range flagNames {
			if value>>bit&1 != 0 {
				b = append(append(b, name...), ',')
			}
		}
		return b[:len(b)-1]
	}
	return strconv.AppendInt(b, value, 10)
}

func (f Field) parse(text string) (int64, error) {
	switch {
	case f == Flags:
		return parseFlags(text)
	case wordsOf[f] != nil:
		if value := slices.Index(wordsOf[f], text); value >= 0 && text != "" {
			return int64(value), nil
		}
		return 0, fmt.Errorf("%.40q is not a value of %s; docs/reference/traces.md lists them", text, f)
	}
	return parseNumber(f.String(), text, fields[f].most)
}

func parseFlags(text string) (flags int64, err error) {
	if text == noFlags {
		return 0, nil
	}
	for name := range strings.SplitSeq(text, ",") {
		bit := slices.Index(flagNames, name)
		if bit < 0 {
			return 0, fmt.Errorf("%.40q is not a flag; the flags are %s", name, strings.Join(flagNames, ", "))
		}
		flags |= 1 << bit
	}
	return flags, nil
}

// parseNumber reads decimal, or hexadecimal after 0x. A leading zero does not mean octal.
func parseNumber(what, text string, most int64) (int64, error) {
	digits, base := text, 10
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 63)
	if err != nil || int64(n) > most {
		if most == unbounded {
			return 0, fmt.Errorf("%s is %.40q, which is not a whole number from 0 up", what, text)
		}
		return 0, fmt.Errorf("%s is %.40q, which is not a number from 0 to %d", what, text, most)
	}
	return int64(n), nil
}

// Fields yields every field.
func Fields(yield func(Field) bool) {
	for f := Field(0); f < numFields && yield(f); f++ {
	}
}
