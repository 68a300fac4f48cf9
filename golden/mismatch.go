package golden

import (
	"fmt"
	"os"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

const (
	linesBefore  = 5
	historyLines = 24
)

// Mismatch is the error of a comparison that found a difference. Any other error means that it could not be made.
type Mismatch struct {
	Cycle         sim.Cycle // of the first difference
	Expected, Got string    // a line of each side
	Problem       string    // how they differ

	heading string
	notes   []string
	blocks  []block
}

// block is lines of a trace under a title.
type block struct {
	title string
	lines []string
}

func (m *Mismatch) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s at cycle %d: %s\n  expected  %s\n  got       %s", m.heading, m.Cycle, m.Problem, m.Expected, m.Got)
	for _, block := range m.blocks {
		if len(block.lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n  %s", block.title, strings.Join(block.lines, "\n  "))
		}
	}
	for _, note := range m.notes {
		b.WriteString("\n" + note)
	}
	return b.String()
}

// recent keeps the last events that it was given.
type recent struct {
	events []trace.Event
	seen   int
}

func newRecent(n int) *recent { return &recent{events: make([]trace.Event, n)} }

func (r *recent) add(e *trace.Event) {
	r.events[r.seen%len(r.events)] = *e
	r.seen++
}

func (r *recent) lines() (lines []string) {
	for i := max(0, r.seen-len(r.events)); i < r.seen; i++ {
		lines = append(lines, r.events[i%len(r.events)].String())
	}
	return lines
}

// addContext adds the lines of a trace before the given one, and the history of each packet up to there.
// It reads the file again, so that comparing need remember nothing; a pipe therefore has no history.
func (m *Mismatch) addContext(path string, line int, withBefore bool, packets ...trace.PacketID) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	r, err := trace.Open(path)
	if err != nil {
		return
	}
	defer r.Close()
	before, histories := newRecent(linesBefore), map[trace.PacketID]*recent{}
	for _, p := range packets {
		if p != (trace.PacketID{}) {
			histories[p] = newRecent(historyLines)
		}
	}
	var e trace.Event
	for r.Next(&e) == nil && r.Line() < line {
		before.add(&e)
		if history := histories[e.Packet]; history != nil {
			history.add(&e)
		}
	}
	if withBefore {
		m.blocks = append(m.blocks, block{fmt.Sprintf("Before line %d of %s", line, path), before.lines()})
	}
	for _, p := range packets {
		if history := histories[p]; history != nil {
			title := fmt.Sprintf("History of %s in %s", p, path)
			if history.seen > historyLines {
				title += fmt.Sprintf(", the last %d of %d events", historyLines, history.seen)
			}
			m.blocks = append(m.blocks, block{title, history.lines()})
			delete(histories, p)
		}
	}
}
