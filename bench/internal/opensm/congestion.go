package opensm

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// The bits of cc_sw_cong_setting_control_map. A switch takes only the settings whose bit is set.
const (
	victimMaskBit = iota
	_             // the credit mask
	thresholdBit  // with the packet size
	starvationBit
	markingRateBit
)

const (
	switchKey, adapterKey = "cc_sw_cong_setting_", "cc_ca_cong_setting_"

	maxTableEntries = 128
)

// Congestion is what OpenSM programs for congestion control. All of it is 0 where the file is silent.
type Congestion struct {
	Line int // of congestion_control

	Threshold, MarkingRate Setting[int]
	PacketSize             Setting[int]    // in blocks of 64 bytes
	VictimMask             Setting[string] // in hexadecimal with its 0x, and bit n for port n

	PerSL      Setting[bool]     // an adapter has an index for each SL, not for each queue pair
	ControlMap Setting[int]      // bit n says that an adapter takes the reaction of SL n
	Reactions  [sls]Reaction     // by SL
	Table      Setting[[]string] // one or more entries of shift:multiplier, in decimal
}

// Reaction is how an adapter moves its index into the table.
type Reaction struct{ Timer, Increase, Min Setting[int] }

func (cr *confReader) congestion() *Congestion {
	on := take(cr, "congestion_control", false, flag)
	before := len(cr.changed)
	c := &Congestion{Line: on.Line, Table: take(cr, "cc_cct", []string{"0:0"}, delays)}
	cr.marking(c)
	control := take(cr, adapterKey+"port_control", 0, upTo(math.MaxUint16))
	c.PerSL = Setting[bool]{control.Key, control.Value&1 != 0, control.Line}
	c.ControlMap = take(cr, adapterKey+"control_map", 0, upTo(math.MaxUint16))
	timers, increases, mins := cr.bySL("ccti_timer", math.MaxUint16), cr.bySL("ccti_increase", math.MaxUint8), cr.bySL("ccti_min", math.MaxUint8)
	for sl := range c.Reactions {
		c.Reactions[sl] = Reaction{timers[sl], increases[sl], mins[sl]}
	}
	if on.Value {
		return c
	}
	if len(cr.changed) > before {
		cr.WarnAt(on.Line, "congestion control is off, so OpenSM uses no cc_ key; write \"congestion_control TRUE\"")
	}
	return nil
}

// marking reads the settings of switches.
func (cr *confReader) marking(c *Congestion) {
	valid := take(cr, switchKey+"control_map", 0, upTo(math.MaxInt32)).Value
	c.VictimMask = ifValid(cr, valid, victimMaskBit, "victim_mask", "0x0", portMask)
	c.Threshold = ifValid(cr, valid, thresholdBit, "threshold", 0, field(4))
	c.PacketSize = ifValid(cr, valid, thresholdBit, "packet_size", 0, upTo(math.MaxUint8))
	c.MarkingRate = ifValid(cr, valid, markingRateBit, "marking_rate", 0, upTo(math.MaxUint16))
	if s := ifValid(cr, valid, starvationBit, "credit_starvation_threshold", 0, field(4)); s.Value != 0 && c.Line != 0 {
		cr.WarnAt(s.Line, "%s is not modelled, so switches return their credits without delay", s.Key)
	}
}

// ifValid reads a setting of switches, which stays at zero unless its bit of the control map is set.
func ifValid[T comparable](cr *confReader, controlMap, bit int, name string, zero T, parse parser[T]) Setting[T] {
	s := take(cr, switchKey+name, zero, parse)
	if s.Value != zero && controlMap>>bit&1 == 0 {
		cr.WarnAt(s.Line, "switches ignore %s, because bit %d of %scontrol_map is not set", s.Key, bit, switchKey)
		s.Value = zero
	}
	return s
}

var hexMask = regexp.MustCompile(`^(?:0[xX])?([[:xdigit:]]{1,64})[[:xdigit:]]*$`)

func portMask(cr *confReader, e entry) (string, bool) {
	m := hexMask.FindStringSubmatch(e.value)
	if m == nil {
		cr.WarnAt(e.line, "%s must be in hexadecimal, so OpenSM ignores %s", e.key, quantity.Quote(e.value))
		return "", false
	}
	digits := strings.TrimLeft(m[1], "0")
	if digits == "" {
		digits = "0"
	}
	return "0x" + digits, true
}

// bySL reads a key that has a line for each SL, such as "cc_ca_cong_setting_ccti_timer 0 150".
func (cr *confReader) bySL(name string, most int) (settings [sls]Setting[int]) {
	key := adapterKey + name
	var entries [sls][]entry
	for _, e := range cr.take(key) {
		words := strings.Fields(e.value)
		if sl, _ := number(e.value); len(words) < 2 || sl >= sls {
			cr.WarnAt(e.line, "%s takes an SL and a value, so OpenSM ignores %s", key, quantity.Quote(e.value))
		} else {
			entries[sl] = append(entries[sl], entry{key, strings.Join(words[1:], " "), e.line})
		}
	}
	for sl := range settings {
		settings[sl] = settle(cr, key, entries[sl], 0, upTo(most))
	}
	return settings
}

// delays reads cc_cct.
func delays(cr *confReader, e entry) (table []string, ok bool) {
	const shiftAt = 14 // an entry is sent as 16 bits, with the shift in the top two
	texts := strings.FieldsFunc(strings.TrimPrefix(e.value, unset), func(c rune) bool { return c == ',' })
	if len(texts) == 0 {
		return []string{"0:0"}, true
	}
	if len(texts) > maxTableEntries {
		cr.WarnAt(e.line, "OpenSM cuts cc_cct to %d entries", maxTableEntries)
		texts = texts[:maxTableEntries]
	}
	warned := false
	for _, text := range texts {
		first, second, paired := strings.Cut(text, ":")
		if !paired {
			cr.WarnAt(e.line, "%s is not shift:multiplier, so OpenSM ignores all of cc_cct", quantity.Quote(text))
			return nil, false
		}
		shift, _ := number(first)
		multiplier, _ := number(second)
		sent := uint16(shift<<shiftAt | multiplier)
		read := fmt.Sprintf("%d:%d", sent>>shiftAt, sent&(1<<shiftAt-1))
		if (shift > 3 || multiplier >= 1<<shiftAt || !tidy.MatchString(strings.TrimSpace(text))) && !warned {
			cr.WarnAt(e.line, "OpenSM reads %s in cc_cct as %s", quantity.Quote(text), read)
			warned = true
		}
		table = append(table, read)
	}
	return table, true
}
