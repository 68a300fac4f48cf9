package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

type integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Measure returns the kind of a quantity from lo to hi that is written with its unit.
func Measure[T ~int64 | ~float64](lo, hi T, parse func(string) (T, error), format func(T) string) Kind[T] {
	return Kind[T]{
		Read: func(v Value) T {
			x, err := parse(v.Text())
			v.Check(err, "")
			if x < lo || x > hi {
				v.Fail(quantity.Quote(v.Text())+" is out of range", "use "+format(lo)+" to "+format(hi))
			}
			return x
		},
		Print: func(x T) any { return format(x) },
		Syntax: func() Syntax {
			return Syntax{Values: format(lo) + " to " + format(hi), Forms: []Form{Numeral, Between("number", 0, 0)}}
		},
	}
}

// bare lets a measure from lo to hi be written as a JSON number too.
func bare[T ~int64 | ~float64](k Kind[T], jsonType string, lo, hi T) Kind[T] {
	syntax := k.Syntax
	k.Syntax = func() Syntax {
		return Syntax{Values: syntax().Values, Forms: []Form{Between(jsonType, float64(lo), float64(hi)), Numeral}}
	}
	return k
}

// Count returns the kind of a whole number from lo to hi.
func Count[T integer](lo, hi T) Kind[T] {
	k := Measure(int64(lo), int64(hi), quantity.ParseCount, func(n int64) string { return strconv.FormatInt(n, 10) })
	k = bare(k, "integer", int64(lo), int64(hi))
	return Kind[T]{Read: func(v Value) T { return T(k.Read(v)) }, Print: func(n T) any { return int64(n) }, Syntax: k.Syntax}
}

// Number returns the kind of a real number from lo to hi.
func Number(lo, hi float64) Kind[float64] { return decimal(lo, hi, quantity.ParseNumber) }

// Share returns the kind of a number from lo to 1, which may be written as a percentage.
func Share(lo float64) Kind[float64] { return decimal(lo, 1, quantity.ParseShare) }

func decimal(lo, hi float64, parse func(string) (float64, error)) Kind[float64] {
	return bare(Measure(lo, hi, parse, quantity.FormatNumber), "number", lo, hi).Printed(func(x float64) any { return x })
}

// Time returns the kind of a duration from lo to hi.
func Time(lo, hi units.Duration) Kind[units.Duration] {
	return Measure(lo, hi, quantity.ParseDuration, quantity.FormatDuration)
}

// TimeOr returns the kind of a duration from 1ns to hi, or a word that stands for 0.
func TimeOr(word string, hi units.Duration) Kind[units.Duration] {
	return Or(Measure(units.Nanosecond, hi, func(text string) (units.Duration, error) {
		t, err := quantity.ParseDuration(text)
		if q, ok := errors.AsType[*quantity.Error](err); ok {
			q.Remedy += ", or write " + word
		} else if t == 0 {
			err = &quantity.Error{Problem: quantity.Quote(text) + " is no time at all", Remedy: "use 1ns or more, or write " + word}
		}
		return t, err
	}, quantity.FormatDuration), word)
}

// Size returns the kind of a number of bytes from lo to hi.
func Size(lo, hi units.Bytes) Kind[units.Bytes] {
	return bare(Measure(lo, hi, nil, quantity.FormatSize), "integer", lo, hi).
		ReadBy(func(v Value) units.Bytes { return Measure(lo, hi, v.parseSize, quantity.FormatSize).Read(v) })
}

// parseSize warns of KB and its like. In version 1 a small b stood for bytes; today it is refused as ambiguous.
func (v Value) parseSize(text string) (units.Bytes, error) {
	if number, small := strings.CutSuffix(text, "b"); small && v.Reading.Version == 1 {
		text = number + "B"
	}
	size, note, err := quantity.ParseSize(text)
	if problem, remedy, ok := strings.Cut(note, "; "); ok {
		v.Warn(problem, remedy)
	}
	return size, err
}

// PowerOfTwo returns the kind of a size that is a power of two from lo to hi.
func PowerOfTwo(lo, hi units.Bytes) Kind[units.Bytes] {
	return Size(lo, hi).Checked(func(v Value, size units.Bytes) {
		if size&(size-1) != 0 {
			below := lo
			for 2*below < size {
				below *= 2
			}
			v.Fail(fmt.Sprintf("%d bytes is not a power of two", size), fmt.Sprintf("use %s or %s", quantity.FormatSize(below), quantity.FormatSize(2*below)))
		}
	})
}
