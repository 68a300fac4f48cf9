package golden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// maxUnmatched bounds the packets that one trace has sent and the other not yet.
const maxUnmatched = 1 << 20

// DiffIgnoringTiming compares what leaves the switches' ports in two traces: the same packets
// must leave each port, with the same VL and header fields, and each flow in the same order.
// A field that either side omits is not compared, so a trace of another implementation's
// ports will do. Packets that are routed adaptively may take any way that the tables offer, in
// any order. It returns the number of departures compared, or a *Mismatch. A difference that
// losses or marks can explain is another error.
func DiffIgnoringTiming(ctx context.Context, expected, got string) (int64, error) {
	a, b, err := openBoth(expected, got)
	if err != nil {
		return 0, err
	}
	defer a.Close()
	defer b.Close()
	u := untimed{sides: [2]*trace.Reader{a, b}, last: map[flow][2]departure{}}
	u.hazards = hazardsOf(u.sides)
	matched, err := u.compare(ctx)
	if m, differ := errors.AsType[*Mismatch](err); differ {
		return 0, u.hazards.judge(m)
	}
	return matched, err
}

func (u *untimed) compare(ctx context.Context) (int64, error) {
	u.engines = [2]map[string]bool{{}, {}}
	u.waiting = [2]map[exit]departure{{}, {}}
	// The sides take turns, so that only packets that they order differently wait.
	for ended := [2]bool{}; !ended[0] || !ended[1]; {
		for side := range u.sides {
			if err := u.advance(ctx, side); errors.Is(err, io.EOF) {
				ended[side] = true
			} else if err != nil {
				return 0, err
			}
		}
	}
	if err := u.leftover(); err != nil {
		return 0, err
	}
	if u.matched == 0 {
		return 0, fmt.Errorf("no packet leaves a switch in %s or %s, so there is nothing to compare; compare them without --ignore-timing",
			u.sides[0].Name, u.sides[1].Name)
	}
	return u.matched, nil
}

// departure is a switch's transmit event.
type departure struct {
	trace.Event
	line int
}

type port struct {
	node   string
	number units.Port
}

// exit is a packet at an output, which it leaves at most once.
type exit struct {
	port
	packet trace.PacketID
	tree   int64 // see exitOf
}

// flow is the packets at an output whose order InfiniBand keeps.
type flow struct {
	port
	source   string
	vl       units.VL
	sl, dlid int64
	tree     int64 // as in exit
}

// untimed pairs the departures of two sides; 0 is the expected one.
type untimed struct {
	sides   [2]*trace.Reader
	waiting [2]map[exit]departure
	engines [2]map[string]bool // switches whose aggregation engine has made a packet
	last    map[flow][2]departure
	matched int64
	hazards *hazards
}

func (u *untimed) fromEngine(side int, d *departure) bool {
	way, _ := d.Get(trace.Way)
	return packet.Way(way) == packet.Down || u.engines[side][d.Packet.Source]
}

// exitOf identifies an aggregation engine's packet by its tree, counted from 1, and its segment,
// since the order in which an engine makes and numbers packets is a matter of timing.
func (u *untimed) exitOf(side int, d *departure) exit {
	key := exit{port: port{d.Node, d.Port}, packet: d.Packet}
	if segment, known := d.Get(trace.Segment); known && u.fromEngine(side, d) {
		tree, _ := d.Get(trace.Tree)
		key.packet.Seq, key.tree = segment, tree+1
	}
	return key
}

// advance takes the next departure of a side.
func (u *untimed) advance(ctx context.Context, side int) error {
	r, d := u.sides[side], departure{}
	for d.Kind != sim.Transmit || d.Node == d.Packet.Source && !u.fromEngine(side, &d) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.Next(&d.Event); err != nil {
			return err
		}
		u.hazards.noteLoss(&d.Event)
		if d.Kind == sim.Emit {
			u.engines[side][d.Node] = true
		}
	}
	d.line = r.Line()
	if u.hazards.isAdaptive(&d.Event) {
		if u.hazards.offTables(&d.Event) {
			return u.unmatched(side, d, "leaves by a port that the tables do not offer in "+r.Name)
		}
		if u.hazards.toSwitch[port{d.Node, d.Port}] {
			return nil
		}
	}
	key := u.exitOf(side, &d)
	if other, found := u.waiting[1-side][key]; found {
		delete(u.waiting[1-side], key)
		var pair [2]departure
		pair[side], pair[1-side] = d, other
		return u.match(pair)
	}
	if _, twice := u.waiting[side][key]; twice {
		return u.unmatched(side, d, "leaves a port twice in "+r.Name)
	}
	if len(u.waiting[side]) == maxUnmatched {
		m := u.leftover()
		m.notes = append(m.notes, fmt.Sprintf("The comparison stopped with %d packets waiting for their match.", maxUnmatched))
		return m
	}
	u.waiting[side][key] = d
	return nil
}

// match judges a packet that both sides have sent. If a flow's order is the same on
// both, its pairs are completed in that order, so it is enough to remember the last.
func (u *untimed) match(pair [2]departure) error {
	want, got := &pair[0], &pair[1]
	lines := [2]trace.Event{want.Event, got.Event}
	for side, r := range u.sides {
		if r.Header.Timing != 0 { // in the model's own trace, an omitted field has its default
			lines[side].Set(trace.PKey, int64(lines[side].PKey()))
			for _, f := range trace.Optional[sim.Transmit] {
				value, _ := lines[side].Get(f)
				lines[side].Set(f, value)
			}
		}
	}
	if parts := fieldDifferences(&lines[0], &lines[1], trace.Content, false); parts != nil {
		return u.mismatch(pair, strings.Join(parts, "; "))
	}
	either := func(f trace.Field) int64 {
		w, _ := want.Get(f)
		g, _ := got.Get(f)
		return max(w, g) // they are equal, or one is absent and 0
	}
	key := flow{port{want.Node, want.Port}, want.Packet.Source, want.VL, either(trace.SL), either(trace.DLID), u.exitOf(0, want).tree}
	if last := u.last[key]; (want.line < last[0].line || got.line < last[1].line) && !u.hazards.isAdaptive(&want.Event) {
		first := [2]departure{last[0], pair[1]}
		if want.line < last[0].line {
			first = [2]departure{pair[0], last[1]}
		}
		return u.mismatch(first, fmt.Sprintf("%s overtook %s of the same flow", first[1].Packet, first[0].Packet))
	}
	u.last[key] = pair
	u.matched++
	return nil
}

func (u *untimed) heading() string {
	return fmt.Sprintf("%s differs from %s", u.sides[1].Name, u.sides[0].Name)
}

func (u *untimed) mismatch(pair [2]departure, problem string) *Mismatch {
	m := &Mismatch{Cycle: pair[1].Cycle, Expected: pair[0].String(), Got: pair[1].String(), Problem: problem, heading: u.heading()}
	for side, r := range u.sides {
		m.addContext(r.Name, pair[side].line, side == 1, pair[0].Packet, pair[1].Packet)
	}
	return m
}

// leftover reports the earliest departure that only one side has, or nil.
func (u *untimed) leftover() *Mismatch {
	for side, waiting := range u.waiting {
		first := departure{line: math.MaxInt}
		for _, d := range waiting {
			if d.line < first.line {
				first = d
			}
		}
		if len(waiting) > 0 {
			m := u.unmatched(side, first, "leaves a port in "+u.sides[side].Name+" without a match in "+u.sides[1-side].Name)
			m.notes = append(m.notes, fmt.Sprintf("Departures without a match: %d expected, %d got. "+
				"Both runs must last until their traffic is done.", len(u.waiting[0]), len(u.waiting[1])))
			return m
		}
	}
	return nil
}

func (u *untimed) unmatched(side int, d departure, problem string) *Mismatch {
	lines := [2]string{"nothing", "nothing"}
	lines[side] = d.String()
	m := &Mismatch{Cycle: d.Cycle, Expected: lines[0], Got: lines[1], Problem: d.Packet.String() + " " + problem, heading: u.heading()}
	m.addContext(u.sides[side].Name, d.line, true, d.Packet)
	m.addContext(u.sides[1-side].Name, math.MaxInt, false, d.Packet)
	return m
}
