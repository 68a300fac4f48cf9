package share

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// form is how a bench writes a transmit line.
type form int

const (
	timed   form = iota // at the end, with head= and tail=
	atStart             // as the release documents it, like the next
	atEnd
	forms
)

// burst is packets that follow each other into a port, for port 1.
type burst struct {
	port, vl, at, count int
	lengths             []int // in turn
}

// design is a switch of one stage, whose inputs hold all that is sent to them. A link moves 50 bytes in a cycle.
type design struct {
	tables    settings
	arbiter   arbiter
	bursts    []burst
	form      form
	slow      int  // the bench takes this many times as long as the link; only without times
	depth     int  // from a packet's tail, and from an update, to the arbiter
	ahead     bool // it picks the next packet as the one before starts
	buffer    int  // of the host at port 1, in blocks
	egress    int  // of the scenario, in KiB; 0 for the default
	returnsIn func() int
}

type toyPacket struct {
	name               string
	vl, length, seenAt int
}

type line struct {
	cycle int
	text  string
}

const toyHeader = `ibchip-trace 1
scenario
  chip: {ports: 6, vls: 4, pipeline: 4, buffer: {per_vl: 8MiB, vl15: 1MiB, egress: %dKiB}, vlarb: %s}
  host: {buffer: %dB}
  traffic: []
cycle node port vl event packet
`

func (d *design) cycles(length int) int { return max(d.slow, 1) * ((length + 8 + 49) / 50) }

func (d *design) line(port int, kind string, p toyPacket, start int) line {
	end := start + d.cycles(p.length)
	l := line{start, fmt.Sprintf("%d %d %s %s len=%d dlid=1 sl=%d", port, p.vl, kind, p.name, p.length, p.vl)}
	if d.form == timed {
		l.text += fmt.Sprintf(" head=%d tail=%d", 1000*start, 1000*end)
	}
	if kind == "transmit" && d.form != atStart {
		l.cycle = end - 1
	}
	return l
}

// arrive returns the receive lines, and each VL's packets in the order in which the arbiter sees them.
func (d *design) arrive() (lines []line, queues [16][]toyPacket) {
	var free [7]int
	var blocks [7][16]int
	for i, b := range d.bursts {
		for n := range b.count {
			start, length := max(free[b.port], b.at), b.lengths[n%len(b.lengths)]
			free[b.port] = start + d.cycles(length)
			p := toyPacket{fmt.Sprintf("h%d:%d", i, n), b.vl, length, free[b.port] + d.depth}
			lines, queues[b.vl] = append(lines, d.line(b.port, "receive", p, start)), append(queues[b.vl], p)
			if blocks[b.port][b.vl] += (length + 63) / 64; b.vl != 15 {
				lines = append(lines, line{start, fmt.Sprintf("%d %d credit-out - fccl=%d", b.port, b.vl, (blocks[b.port][b.vl]+2048)%4096)})
			}
		}
	}
	for _, q := range queues {
		slices.SortStableFunc(q, func(a, b toyPacket) int { return a.seenAt - b.seenAt })
	}
	return lines, queues
}

// trace runs the design until it is empty.
func (d *design) trace() string {
	type update struct{ seenAt, limit int }
	var (
		lines, queues = d.arrive()
		buffer        = cmp.Or(d.buffer, 2048)
		updates       [16][]update
		spent, last   [16]int
		limits        = slices.Repeat([]int{buffer}, 16)
	)
	pick := func(now int) *toyPacket {
		var h heads
		for vl, q := range queues {
			for ; len(updates[vl]) > 0 && updates[vl][0].seenAt <= now; updates[vl] = updates[vl][1:] {
				limits[vl] = updates[vl][0].limit
			}
			if len(q) > 0 && q[0].seenAt <= now && (vl == 15 || spent[vl]+(q[0].length+63)/64 <= limits[vl]) {
				h[vl] = q[0].length
			}
		}
		if h == (heads{}) {
			return nil
		}
		vl := d.arbiter(&h)
		p := &queues[vl][0]
		queues[vl], spent[vl] = queues[vl][1:], spent[vl]+(p.length+63)/64
		return p
	}
	var next *toyPacket
	for now, left := 0, len(slices.Concat(queues[:]...)); left > 0; {
		p := next
		if p == nil {
			p = pick(now)
		}
		if next = nil; p == nil {
			now++
			continue
		}
		lines, left = append(lines, d.line(1, "transmit", *p, now)), left-1
		end := now + d.cycles(p.length)
		if p.vl != 15 && d.returnsIn != nil {
			last[p.vl] = max(last[p.vl], end+d.returnsIn())
			updates[p.vl] = append(updates[p.vl], update{last[p.vl] + d.depth, buffer + spent[p.vl]})
			lines = append(lines, line{last[p.vl], fmt.Sprintf("1 %d credit-in - fccl=%d", p.vl, (buffer+spent[p.vl])%4096)})
		}
		if d.ahead {
			next = pick(now)
		}
		now = end
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.cycle - b.cycle })
	var text strings.Builder
	fmt.Fprintf(&text, toyHeader, cmp.Or(d.egress, 16), d.tables.yaml(), 64*buffer)
	for _, l := range lines {
		fmt.Fprintf(&text, "%d switch0 %s\n", l.cycle, l.text)
	}
	fmt.Fprintf(&text, "end events=%d status=ok\n", len(lines))
	return text.String()
}

// verdict is what the judge and the rule make of a trace of one switch.
type verdict struct {
	judge.Report
	Findings
	rule *Observer
	err  error
}

// verify judges a trace. The rule takes another chip's settings, if there is one.
func verify(t *testing.T, text string, as *fate.Chip) (v verdict) {
	t.Helper()
	r, err := trace.NewReader(strings.NewReader(text), "test")
	require.NoError(t, err)
	v.Report, v.err = judge.Trace(t.Context(), r, judge.Options{Partial: true, Observers: func(chip *fate.Chip) []judge.Observer {
		v.rule = New(cmp.Or(as, chip))
		return []judge.Observer{v.rule}
	}})
	require.NotNil(t, v.rule, "%v", v.err)
	v.Findings = v.rule.Findings()
	return v
}
