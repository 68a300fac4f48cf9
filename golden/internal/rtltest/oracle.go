package rtltest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// A Place is where a verdict may rightly put a bug: at a port, in a span of cycles. Most spans are one cycle.
type Place struct {
	Port        sim.Port
	First, Last sim.Cycle
}

// An Oracle says where a bug shows, without the judge's help.
type Oracle interface {
	// Probes returns the edits that the faulty design needs for Places. They change none of its pins.
	Probes() []Edit
	// Places compares the runs of one export. It returns none if the bug does not show.
	Places(tb testing.TB, sound, faulty Run) []Place
}

// wrongPacket finds the first packet that leaves the faulty switch and is not the one that left the sound switch.
// The two may interleave their flows differently, so each flow is compared by itself.
type wrongPacket struct{}

func (wrongPacket) Probes() []Edit { return nil }

func (wrongPacket) Places(tb testing.TB, sound, faulty Run) []Place {
	tb.Helper()
	type flow struct {
		in, out     sim.Port
		inVL, outVL sim.VL
	}
	arrivals := map[int64]trace.Event{}
	for _, e := range lines(tb, sound, sim.Receive) {
		arrivals[field(e, trace.Sum)] = *e
	}
	type content struct{ length, sum, vcrc, flags int64 }
	describe := func(e *trace.Event) (flow, content) {
		from := arrivals[field(e, trace.Sum)]
		return flow{from.Port, e.Port, from.VL, e.VL},
			content{field(e, trace.Len), field(e, trace.Sum), field(e, trace.VCRC), field(e, trace.Flags)}
	}
	due := map[flow][]content{}
	for _, e := range lines(tb, sound, sim.Transmit) {
		f, c := describe(e)
		due[f] = append(due[f], c)
	}
	for _, e := range lines(tb, faulty, sim.Transmit) {
		f, c := describe(e)
		if len(due[f]) == 0 || due[f][0] != c {
			return []Place{{e.Port, e.Cycle, e.Cycle}}
		}
		due[f] = due[f][1:]
	}
	return nil
}

// missingPacket finds the arrival of the first good packet of which the faulty switch sends fewer copies than the sound one.
type missingPacket struct{}

func (missingPacket) Probes() []Edit { return nil }

func (missingPacket) Places(tb testing.TB, sound, faulty Run) []Place {
	tb.Helper()
	count := func(r Run, kind sim.Kind) map[int64]int {
		bySum := map[int64]int{}
		for _, e := range lines(tb, r, kind) {
			if kind == sim.Receive || field(e, trace.Flags) == 0 {
				bySum[field(e, trace.Sum)]++
			}
		}
		return bySum
	}
	in, out, left := count(sound, sim.Receive), count(sound, sim.Transmit), count(faulty, sim.Transmit)
	for _, e := range lines(tb, faulty, sim.Receive) {
		sum := field(e, trace.Sum)
		if left[sum] -= out[sum] / in[sum]; left[sum] < 0 {
			return []Place{{e.Port, e.Cycle, e.Cycle}}
		}
	}
	return nil
}

func field(e *trace.Event, f trace.Field) int64 {
	value, _ := e.Get(f)
	return value
}

func lines(tb testing.TB, run Run, kind sim.Kind) (events []*trace.Event) {
	tb.Helper()
	r, err := trace.Open(run.Trace)
	require.NoError(tb, err)
	defer r.Close()
	for {
		e := new(trace.Event)
		err := r.Next(e)
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(tb, err)
		if e.Kind == kind {
			events = append(events, e)
		}
	}
}

// A witness has the faulty design print the cycles in which its bug takes effect. The first of them is the place.
type witness struct {
	file string // of the block that it watches
	when string // a Verilog condition
	// since is for a bug that the pins cannot date exactly. The place then starts in the last cycle in which this held.
	since string
	// lasts is for a bug that takes time to prove. The place then runs on to the last such cycle at its port.
	lasts bool
}

func (w witness) Probes() []Edit {
	return []Edit{{w.file, "endmodule", fmt.Sprintf(`
  longint witness_since = 0;
  always @(posedge clk) if (ib_bench.link_up) begin
    if (%s) witness_since = ib_bench.cycle;
    if (%s) $display("witness %%0d %%0d %%m", witness_since, ib_bench.cycle);
  end
endmodule`, cmp.Or(w.since, "1"), w.when)}}
}

func (w witness) Places(tb testing.TB, _, faulty Run) (places []Place) {
	tb.Helper()
	for line := range strings.Lines(faulty.Printed) {
		if !strings.HasPrefix(line, "witness ") {
			continue
		}
		var p Place
		_, err := fmt.Sscanf(line, "witness %d %d ib_bench.dut.chip.port[%d]", &p.First, &p.Last, &p.Port)
		require.NoError(tb, err, line)
		p.Port++
		earlier := slices.IndexFunc(places, func(q Place) bool { return q.Port == p.Port })
		switch {
		case w.lasts && earlier >= 0:
			places[earlier].Last = p.Last
		case w.lasts || places == nil || p.First <= places[0].Last:
			places = append(places, p)
		}
	}
	return places
}
