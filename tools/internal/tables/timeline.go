package tables

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

const (
	stripWidth   = 64
	stripEntries = 4
)

var bars = []rune(" ▁▂▃▄▅▆▇█")

// varies reports whether an entry's throughput changes by more than chance explains.
// The ends are left out, where the network fills and finite work runs out.
func varies(e *bench.TimelineEntry) bool {
	const deviations, leastChange, fewest = 5, 0.1, 8
	if len(e.Throughput) < fewest {
		return false
	}
	inner := e.Throughput[1 : len(e.Throughput)-len(e.Throughput)/fewest]
	var mean, messages float64
	var steps []float64
	for i, x := range inner {
		mean += x / float64(len(inner))
		messages += float64(e.Messages[i+1]) / float64(len(inner))
		steps = append(steps, math.Abs(x-e.Throughput[i]))
	}
	slices.Sort(steps)
	// The median step is about one deviation, and a change of level does not inflate it.
	noise := max(steps[len(steps)/2], mean/math.Sqrt(max(messages, 1)))
	if messages < 1 { // long messages come a packet at a time
		noise = max(steps[len(steps)/2], mean/math.Sqrt(max(float64(slices.Max(e.Packets)), 1)))
	}
	change := max(slices.Max(inner)-mean, mean-slices.Min(inner))
	return change > deviations*noise && change > leastChange*mean
}

// strip draws a timeline in one line of text, with some slices to each column.
type strip struct {
	start  float64
	ends   []float64 // of the slices
	joined int       // slices in a column
}

// rates returns a rate for each column. figure gives the rate in a slice or, if counts is set, the count in it.
func (s strip) rates(figure func(slice int) float64, counts bool) (columns []float64) {
	from := s.start
	for first := 0; first < len(s.ends); first += s.joined {
		began, sum := from, 0.0
		for i := first; i < min(first+s.joined, len(s.ends)); i++ {
			if counts {
				sum += figure(i)
			} else {
				sum += figure(i) * (s.ends[i] - from)
			}
			from = s.ends[i]
		}
		columns = append(columns, sum/max(from-began, text.LeastDuration))
	}
	return columns
}

// drawBars scales from zero to the highest, and leaves blank only what is zero.
func drawBars(columns []float64) string {
	var out strings.Builder
	for _, x := range columns {
		level := 0
		if x > 0 {
			level = max(1, int(math.Round(x/slices.Max(columns)*float64(len(bars)-1))))
		}
		out.WriteRune(bars[level])
	}
	return out.String()
}

// marks puts a letter in the column of each event of the window.
func (s strip) marks(events []bench.Event) string {
	row := []rune(strings.Repeat(" ", (len(s.ends)+s.joined-1)/s.joined))
	for _, e := range events {
		slice := slices.IndexFunc(s.ends, func(end float64) bool { return e.AtNS < end })
		if slice < 0 || e.AtNS < s.start {
			continue
		}
		mark := 'm'
		switch e.Kind {
		case bench.EventLinkDown, bench.EventSwitchDown, bench.EventHostStall:
			mark = 'v'
		case bench.EventLinkUp, bench.EventSwitchUp, bench.EventHostResume:
			mark = '^'
		case bench.EventReroute:
			mark = 'r'
		default:
		}
		if at := &row[slice/s.joined]; *at == ' ' || *at == mark {
			*at = mark
		} else {
			*at = '*'
		}
	}
	return string(row)
}

// timeline draws the entries whose throughput varies, or all of them if there are events.
func timeline(r *bench.Result) (out layout.Section) {
	t := &r.Timeline
	var shown []int
	for i := range t.Traffic {
		if len(r.Events) > 0 || varies(&t.Traffic[i]) {
			shown = append(shown, i)
		}
	}
	if len(shown) == 0 || len(t.EndsNS) < 2 {
		return out
	}
	s := strip{r.Window.StartNS, t.EndsNS, (len(t.EndsNS) + stripWidth - 1) / stripWidth}
	title := fmt.Sprintf("Over time: %s to %s in steps of %s, each row from zero to its most",
		text.Duration(s.start), text.Duration(s.ends[len(s.ends)-1]), text.Duration(t.IntervalNS*float64(s.joined)))
	if len(shown) > stripEntries {
		title += fmt.Sprintf("; %d of %d entries", stripEntries, len(shown))
		shown = shown[:stripEntries]
	}
	out.Title = title
	var rows [][]string
	for _, i := range shown {
		columns := s.rates(func(slice int) float64 { return t.Traffic[i].Throughput[slice] }, false)
		rows = append(rows, []string{name(t.Traffic[i].Name), drawBars(columns), text.Percent(slices.Min(columns)), text.Percent(slices.Max(columns))})
	}
	drops := s.rates(func(slice int) (packets float64) {
		for i := range t.Traffic {
			packets += float64(t.Traffic[i].DroppedPackets[slice])
		}
		return packets
	}, true)
	if slices.Max(drops) > 0 {
		rows = append(rows, []string{"(drops)", drawBars(drops), "", ""})
	}
	marks := s.marks(r.Events)
	marked := strings.TrimSpace(marks) != ""
	if marked {
		rows = append(rows, []string{"(events)", marks, "", ""})
	}
	out.Table(2, []string{"Traffic", "Delivered", "Least", "Most"}, rows)
	if marked {
		out.Note("v down or stalled, ^ up or resumed, r reroute, m change of manager, * several.")
	}
	return out
}
