// Package sharp is the arithmetic of a SHARP-style aggregation engine, and what
// each chip generation's engine can do. docs/reference/aggregation.md describes the trees.
package sharp

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// Operator is a reduction. The values stand in the aggregation header.
type Operator uint8

// The operators. MinLoc and MaxLoc work on pairs of a value and a location.
const (
	Sum Operator = iota + 1
	Min
	Max
	MinLoc
	MaxLoc
	And
	Or
	Xor
)

// Type is the type of a vector's values, which are little-endian. The values stand in the aggregation header.
type Type uint8

// The types.
const (
	Int8 Type = iota + 1
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
)

var (
	operatorNames = []string{"sum", "min", "max", "minloc", "maxloc", "and", "or", "xor"}
	typeNames     = []string{
		"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "bfloat16", "float32", "float64",
	}
	typeSizes = [...]int{0, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8}
)

func (o Operator) String() string { return nameOf(operatorNames, uint8(o)) }
func (t Type) String() string     { return nameOf(typeNames, uint8(t)) }

func nameOf(names []string, code uint8) string {
	if code < 1 || int(code) > len(names) {
		return fmt.Sprint(code)
	}
	return names[code-1]
}

// Operators lists every operator.
func Operators() []Operator { return []Operator{Sum, Min, Max, MinLoc, MaxLoc, And, Or, Xor} }

// Types lists every type.
func Types() []Type {
	return []Type{Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float16, BFloat16, Float32, Float64}
}

// Size returns the bytes of one value.
func (t Type) Size() int { return typeSizes[t] }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return t >= Float16 }

// Located reports whether the operator's elements carry a location.
func (o Operator) Located() bool { return o == MinLoc || o == MaxLoc }

// Defined reports whether the operator has a meaning for the type: bitwise ones need integers.
func (o Operator) Defined(t Type) bool { return o < And || !t.Float() }

// ElementSize returns the bytes of one element. With a location it is laid out as
// C's struct { T value; int32_t location; }, and the location starts at its middle.
func ElementSize(o Operator, t Type) int {
	if o.Located() {
		return 2 * max(t.Size(), 4)
	}
	return t.Size()
}

// Config describes an aggregation engine.
type Config struct {
	Memory         units.Bytes // shared equally by the ports
	Width          units.Bytes // of each child's vector that it combines per cycle
	Latency        units.Cycle // of its arithmetic
	Outstanding    int         // operations in flight, over all low-latency trees
	Payload        units.Bytes // of one such operation
	StreamingTrees int         // that run at once
	Types          []Type
	RetryDelay     units.Duration // from the loss of a segment until its tree resumes
}

// Preset returns the engine of the chip that asic.Preset calls name, if that has one.
func Preset(name string) (c Config, found bool) {
	older := slices.DeleteFunc(Types(), func(t Type) bool { return t == BFloat16 || t.Size() == 1 })
	switch name {
	case "edr36":
		return Config{Memory: units.MiB, Width: 16, Latency: 50, Outstanding: 64, Payload: 256, Types: older}, true
	case "hdr40":
		return Config{Memory: 4 * units.MiB, Width: 32, Latency: 50, Outstanding: 128, Payload: 1024, StreamingTrees: 2, Types: older}, true
	case "ndr64":
		return Config{Memory: 4 * units.MiB, Width: 64, Latency: 50, Outstanding: 128, Payload: 1024, StreamingTrees: 64, Types: Types()}, true
	case "xdr144":
		return Config{Memory: 9 * units.MiB, Width: 32, Latency: 50, Outstanding: 128, Payload: 1024, StreamingTrees: 144, Types: Types()}, true
	}
	return Config{}, false
}
