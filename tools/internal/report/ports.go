package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// worstPorts is how many ports get a bar for their waiting.
const worstPorts = 6

func portName(p *bench.PortResult) string { return fmt.Sprintf("%s/%d (%s)", p.Switch, p.Port, p.Peer) }

// A portFigure is one number of a port.
type portFigure struct {
	name string
	of   func(*bench.PortResult) float64
}

// byPort plots one chip's ports by number. With several chips it ranks the ports instead, and joins the marks.
func byPort(ports []bench.PortResult, y chart.Axis, format func(float64) string, figures ...portFigure) *chart.Plot {
	ranked := slices.ContainsFunc(ports, func(p bench.PortResult) bool { return p.Switch != ports[0].Switch })
	plot := &chart.Plot{X: chart.Axis{Label: "Port", Unit: chart.Whole, Tight: true}, Y: y}
	for colour, f := range figures {
		s := chart.Series{Name: f.name, Colour: chart.Colour(colour), Style: chart.Scatter}
		for i := range ports {
			p := &ports[i]
			s.Points = append(s.Points, chart.Point{X: float64(p.Port), Y: f.of(p), Tip: portName(p) + ": " + format(f.of(p))})
		}
		if ranked {
			slices.SortStableFunc(s.Points, func(a, b chart.Point) int { return cmp.Compare(b.Y, a.Y) })
			for i := range s.Points {
				s.Points[i].X = float64(i + 1)
			}
			s.Style, s.Points, plot.X.Label = chart.Joined, spread(s.Points, 400), "Ports of all switches, each curve from highest to lowest"
		}
		plot.Series = append(plot.Series, s)
	}
	return plot
}

func utilisation(r *bench.Result) []picture {
	return []picture{draw("Utilisation by port", "The share of the window for which each wire carried data. Point at a mark for its port."+amongShown(r),
		byPort(r.Ports, chart.Axis{Label: "Utilisation", Unit: chart.Share}, text.Percent,
			portFigure{"into the switch", func(p *bench.PortResult) float64 { return p.RxUtilization }},
			portFigure{"out of the switch", func(p *bench.PortResult) float64 { return p.TxUtilization }}))}
}

func occupancyByPort(r *bench.Result) []picture {
	highest := func(name string, of func(bench.Occupancy) float64) portFigure {
		return portFigure{name, func(p *bench.PortResult) (most float64) {
			for i := range p.VLs {
				most = max(most, of(p.VLs[i].Input))
			}
			return most
		}}
	}
	return []picture{draw("Input occupancy by port", "Each figure is the highest among the port's VLs. Where marks coincide, the later in the legend shows."+amongShown(r),
		byPort(r.Ports, chart.Axis{Label: "Held in one VL", Unit: chart.Bytes}, text.Size,
			highest("peak", func(o bench.Occupancy) float64 { return float64(o.Peak) }),
			highest("p99", func(o bench.Occupancy) float64 { return float64(o.P99) }),
			highest("mean", func(o bench.Occupancy) float64 { return o.Mean })))}
}

// meanWait weighs each lane's wait by the packets that it is a mean over.
func meanWait(lanes []bench.VLResult) (mean bench.Wait) {
	var in, out float64
	for i := range lanes {
		in, out = in+float64(lanes[i].RxPackets), out+float64(lanes[i].TxPackets)
	}
	for i := range lanes {
		l := &lanes[i]
		share := float64(l.TxPackets) / max(out, 1)
		mean.HeadOfLine += l.Wait.HeadOfLine * float64(l.RxPackets) / max(in, 1)
		mean.NoCredit += l.Wait.NoCredit * share
		mean.RowBlocking += l.Wait.RowBlocking * share
		mean.Crossbar += l.Wait.Crossbar * share
		mean.VLArbitration += l.Wait.VLArbitration * share
		mean.BusyWire += l.Wait.BusyWire * share
		mean.InModel += l.Wait.InModel * share
	}
	return mean
}

func waiting(r *bench.Result) []picture {
	if r.Wait.Total() == 0 {
		return nil
	}
	bars := chart.Bars{X: chart.Axis{Label: "Mean wait per packet", Unit: chart.Nanoseconds}, Parts: tables.WaitCauses(r)}
	add := func(label string, w bench.Wait) {
		bar := chart.Bar{Label: label, Total: text.Duration(w.Total()), Values: tables.Waits(r, w)}
		for i, ns := range bar.Values {
			bar.Tips = append(bar.Tips, bars.Parts[i]+": "+text.Duration(ns))
		}
		bars.Rows = append(bars.Rows, bar)
	}
	add("All packets", r.Wait)

	byVL, waits, order := map[units.VL][]bench.VLResult{}, make([]bench.Wait, len(r.Ports)), make([]int, len(r.Ports))
	for i := range r.Ports {
		waits[i], order[i] = meanWait(r.Ports[i].VLs), i
		for _, l := range r.Ports[i].VLs {
			if l.RxPackets+l.TxPackets > 0 {
				byVL[l.VL] = append(byVL[l.VL], l)
			}
		}
	}
	if r.Fabric != nil {
		for i := range r.Fabric.TierLinks {
			if t := &r.Fabric.TierLinks[i]; t.Wait.Total() > 0 {
				add(tables.TierName(t), t.Wait)
			}
		}
	}
	if len(byVL) > 1 && amongShown(r) == "" { // the hottest ports alone would overstate a VL's wait
		for _, vl := range slices.Sorted(maps.Keys(byVL)) {
			add(fmt.Sprintf("VL%d", vl), meanWait(byVL[vl]))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(waits[b].Total(), waits[a].Total()) })
	for _, i := range order[:min(len(order), worstPorts)] {
		if waits[i].Total() > 0 {
			add(portName(&r.Ports[i]), waits[i])
		}
	}
	return []picture{draw("Where waiting time went",
		"The ports shown are those with the longest waits. Head-of-line waiting counts at a packet's input, and the rest at its output."+amongShown(r), &bars)}
}
