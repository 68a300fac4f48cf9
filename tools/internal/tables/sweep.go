package tables

import (
	"fmt"
	"io"
	"slices"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// sweepLines is the most lines of a sweep's table. The files have them all.
const sweepLines = 40

// WriteSweep prints the main figures of a sweep, a line for each point and traffic entry or collective.
func WriteSweep(w io.Writer, r *sweep.Results) error {
	var header []string
	for _, axis := range r.Axes {
		header = append(header, elide(axis.Key, 32))
	}
	var lines, jobs [][]string
	counts, unsettled, scarce := map[sweep.Status]int{}, 0, false
	for _, row := range r.Rows {
		var labels []string
		for _, v := range row.Values {
			labels = append(labels, elide(v.Text, 32))
		}
		counts[row.Status]++
		status := string(row.Status)
		for _, c := range row.Collectives {
			jobs = append(jobs, slices.Concat(labels, []string{name(c.Name)}, JobCells(&c)))
		}
		if len(row.Traffic)+len(row.Collectives) == 0 {
			lines = append(lines, slices.Concat(labels, []string{status, "-", "-", "-", "-"}))
		} else if !row.Settled {
			status += ", not settled"
			unsettled++
		}
		if slices.ContainsFunc(row.Traffic, func(t sweep.Traffic) bool { return t.LostMessages.Mean > 0 }) {
			status += ", messages lost"
		} else if slices.ContainsFunc(row.Traffic, func(t sweep.Traffic) bool { return t.DroppedPackets.Mean > 0 }) {
			status += ", drops"
		}
		for _, t := range row.Traffic {
			p99 := "-"
			if t.Latency != nil {
				p99 = withInterval(t.Latency.P99, text.Duration)
				if slices.Contains(t.Latency.TooFewSamples, "p99") {
					p99, scarce = "*"+p99, true
				}
			}
			lines = append(lines, slices.Concat(labels, []string{status, name(t.Name), withInterval(t.Throughput, text.Percent), p99, text.Size(row.SRAMBytes)}))
		}
	}
	var p page
	p.section(elide(r.Title, 60))
	p.sweepTable(len(r.Axes)+2, slices.Concat(header, []string{"Status", "Entry", "Throughput", "p99 latency", "SRAM"}), lines)
	p.sweepTable(len(r.Axes)+1, slices.Concat(header, []string{"Collective", "Time", "Algbw", "Busbw", "Result"}), jobs)
	if scarce {
		p.note("* Too few samples; lengthen run.duration.")
	}
	var failed string
	if n := counts[sweep.StatusFailed]; n != 0 {
		failed = fmt.Sprintf(" %d failed,", n)
	}
	p.field("Points", fmt.Sprintf("%d ok, %d saturated,%s %d deadlocked, %d invalid; %d had not settled",
		counts[sweep.StatusOK], counts[sweep.StatusSaturated], failed, counts[sweep.StatusDeadlock], counts[sweep.StatusInvalid], unsettled))
	if r.Seeds == 1 {
		p.field("Seeds", "1; ± is a run's own 95% confidence interval. More seeds keep the runs so far")
	} else {
		p.field("Seeds", fmt.Sprintf("%d; ± gives the 95%% confidence interval of the mean", r.Seeds))
	}
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) sweepTable(labels int, header []string, lines [][]string) {
	if len(lines) > 0 {
		p.table(labels, header, lines[:min(len(lines), sweepLines)])
	}
	if len(lines) > sweepLines {
		p.note(text.Count(len(lines)-sweepLines) + " more lines are in " + sweep.CSVName + ".")
	}
}

// JobCells returns a collective's time, algorithm and bus bandwidth, and outcome.
func JobCells(c *sweep.Collective) []string {
	outcome := "correct"
	switch {
	case !c.Finished:
		return []string{none, none, none, "unfinished"}
	case !c.Correct:
		outcome = "WRONG"
	case c.FellBack:
		outcome = "correct, fell back"
	}
	return []string{withInterval(*c.TimeNS, text.Duration), withInterval(*c.AlgbwGbps, text.Rate), withInterval(*c.BusbwGbps, text.Rate), outcome}
}

func withInterval(e sweep.Estimate, format func(float64) string) string {
	if e.CI95 == nil {
		return format(e.Mean)
	}
	return format(e.Mean) + " ± " + format(*e.CI95)
}
