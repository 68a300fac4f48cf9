package trace

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// word splits off the first word. Any run of spaces and tabs separates, as Verilog pads its numbers.
func word(s string) (first, rest string) {
	s = trimLeft(s)
	i := 0
	for i < len(s) && s[i] != ' ' && s[i] != '\t' {
		i++
	}
	return s[:i], trimLeft(s[i:])
}

// name splits off a name, bare or quoted, and leaves what follows it untouched.
func name(s string) (name, rest string, ok bool) {
	if strings.HasPrefix(s, `"`) {
		quoted, err := strconv.QuotedPrefix(s)
		if err == nil {
			name, err = strconv.Unquote(quoted)
		}
		return name, s[len(quoted):], err == nil && name != ""
	}
	i := 0
	for i < len(s) && s[i] != ' ' && s[i] != '\t' && s[i] != ':' {
		i++
	}
	return s[:i], s[i:], i > 0
}

var errColumns = errors.New("this is no event; write \"" + columns + "\", as in \"12 host3 1 0 transmit host3:17\"")

// Parse reads the line of an event.
func (e *Event) Parse(line string) error {
	cycleText, rest := word(line)
	node, rest, ok := name(rest)
	if !ok || rest == trimLeft(rest) {
		return errColumns
	}
	portText, rest := word(rest)
	vlText, rest := word(rest)
	kindText, rest := word(rest)
	if rest == "" {
		return errColumns
	}
	cycle, err := parseNumber("the cycle", cycleText, unbounded)
	if err != nil {
		return err
	}
	port, err := parseNumber("the port", portText, 255)
	if err != nil {
		return err
	}
	vl, err := parseNumber("the VL", vlText, 15)
	if err != nil {
		return err
	}
	kind, ok := kindByName[kindText]
	if !ok {
		return fmt.Errorf("%.40q is not an event; docs/reference/traces.md lists them", kindText)
	}
	*e = Event{Cycle: units.Cycle(cycle), Node: node, Port: units.Port(port), VL: units.VL(vl), Kind: kind}
	rest, err = e.parsePacket(rest)
	if err != nil {
		return err
	}
	return e.parseFields(rest)
}

func (e *Event) parsePacket(text string) (rest string, err error) {
	if !hasPacket(e.Kind) {
		dash, rest := word(text)
		if dash != "-" {
			return "", fmt.Errorf("%s has no packet; write - in its place", e.Kind)
		}
		return rest, nil
	}
	if dash, rest := word(text); dash == "-" && e.Kind == sim.Transmit {
		return rest, nil // a test bench may leave it to the judge to find the packet
	}
	source, rest, ok := name(text)
	if !ok || !strings.HasPrefix(rest, ":") {
		return "", fmt.Errorf("%s needs a packet, as in host3:17", e.Kind)
	}
	seq, rest := word(rest[1:])
	e.Packet.Source = source
	e.Packet.Seq, err = parseNumber("the packet's number", seq, unbounded)
	return rest, err
}

// pair splits off a key=value, whose value may be padded.
func pair(s string) (key, value, rest string) {
	first, rest := word(s)
	key, value, found := strings.Cut(first, "=")
	if found && value == "" {
		value, rest = word(rest)
	}
	return key, value, rest
}

func (e *Event) parseFields(text string) error {
	for text != "" {
		key, valueText, rest := pair(text)
		f, ok := fieldByName[key]
		if !ok {
			return fmt.Errorf("%.40q is not a field; docs/reference/traces.md lists them", key)
		}
		if _, twice := e.Get(f); twice {
			return fmt.Errorf("%s is there twice; keep one", f)
		}
		value, err := f.parse(valueText)
		if err != nil {
			return err
		}
		e.Set(f, value)
		text = rest
	}
	return nil
}

// parseEnd wants the status last, so that no part of an end line is an end line.
func parseEnd(text string) (end End, err error) {
	malformed := errors.New(`the end line is damaged or cut short; it should be like "end events=12 status=ok"`)
	key, value, text := pair(text)
	if key != "events" {
		return end, malformed
	}
	if end.Events, err = parseNumber(key, value, unbounded); err != nil {
		return end, malformed
	}
	key, value, text = pair(text)
	if key == "cycles" {
		cycles, err := parseNumber(key, value, unbounded)
		if err != nil {
			return end, malformed
		}
		end.Cycles = units.Cycle(cycles)
		key, value, text = pair(text)
	}
	end.Status = Status(value)
	if key != "status" || text != "" || end.Status != OK && end.Status != Deadlock && end.Status != Interrupted {
		return end, malformed
	}
	return end, nil
}
