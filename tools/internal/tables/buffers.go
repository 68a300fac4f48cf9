package tables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// lane is a VL of one port.
type lane struct {
	port *bench.PortResult
	*bench.VLResult
}

// lanes lists, in port order, the lanes that held or passed a packet.
func lanes(r *bench.Result) []lane {
	var used []lane
	for i := range r.Ports {
		for j := range r.Ports[i].VLs {
			l := lane{&r.Ports[i], &r.Ports[i].VLs[j]}
			if l.RxPackets > 0 || l.TxPackets > 0 || l.Input.Peak > 0 || l.Egress.Peak > 0 {
				used = append(used, l)
			}
		}
	}
	return used
}

func byInput(a, b lane) int {
	return cmp.Or(cmp.Compare(a.Input.Peak, b.Input.Peak), cmp.Compare(a.Input.Mean, b.Input.Mean))
}

func byEgress(a, b lane) int { return byFill(a.Egress, b.Egress) }

// byFill orders memories from the emptiest to the fullest.
func byFill(a, b bench.EgressOccupancy) int {
	return cmp.Or(cmp.Compare(a.Peak, b.Peak), cmp.Compare(a.Mean, b.Mean))
}

// summaryVLs is the most VLs that the summary has room for.
const summaryVLs = 4

func occupancy(r *bench.Result) layout.Section {
	byVL := map[units.VL][]lane{}
	for _, l := range lanes(r) {
		byVL[l.VL] = append(byVL[l.VL], l)
	}
	vls := slices.Sorted(maps.Keys(byVL))
	title := "Occupancy: the fullest input buffer and the fullest egress queue of each VL"
	if len(vls) > summaryVLs {
		title = fmt.Sprintf("Occupancy: the fullest buffers, on the %d fullest of %d VLs in use (--ports shows all)", summaryVLs, len(vls))
		slices.SortStableFunc(vls, func(a, b units.VL) int {
			return byInput(slices.MaxFunc(byVL[b], byInput), slices.MaxFunc(byVL[a], byInput))
		})
		vls = slices.Sorted(slices.Values(vls[:summaryVLs]))
	}
	var rows [][]string
	for _, vl := range vls {
		in, out := slices.MaxFunc(byVL[vl], byInput), slices.MaxFunc(byVL[vl], byEgress)
		rows = append(rows, slices.Concat(
			[]string{number(vl), number(in.port.Port)}, inputCells(in.Input),
			[]string{number(out.port.Port)}, fillCells(out.Egress)))
	}
	return layout.Titled(title, 1, []string{"VL", "Input port", "size", "mean", "p99", "peak", "   Egress port", "size", "mean", "peak"}, rows)
}

func inputCells(o bench.Occupancy) []string {
	return []string{text.Size(o.Capacity), text.Size(o.Mean), text.Size(o.P99), text.Size(o.Peak)}
}

func fillCells(o bench.EgressOccupancy) []string {
	return []string{text.Size(o.Capacity), text.Size(o.Mean), text.Size(o.Peak)}
}

// WaitCauses names the causes of waiting that a run's switches can have.
func WaitCauses(r *bench.Result) []string {
	core := "Crossbar"
	if len(r.Cores) > 0 {
		core = "Datapath"
	}
	inside := "In the model"
	if len(r.RTL) > 0 {
		inside = "In the design"
	}
	return shownCauses(r, "No credit", "Head-of-line", "Row blocking", core, "VL arbitration", "Busy wire", inside)
}

// Waits returns the nanoseconds for each of WaitCauses.
func Waits(r *bench.Result, w bench.Wait) []float64 {
	return shownCauses(r, w.NoCredit, w.HeadOfLine, w.RowBlocking, w.Crossbar, w.VLArbitration, w.BusyWire, w.InModel)
}

// shownCauses leaves out the causes of tiles and of users' own switches if no packet has waited
// there. To make room, row blocking takes the place of head-of-line blocking if there is none.
func shownCauses[T any](r *bench.Result, credit, headOfLine, rowBlocking, core, arbitration, wire, inModel T) []T {
	w, blocking := r.Wait, []T{headOfLine}
	if w.RowBlocking > 0 && w.HeadOfLine > 0 {
		blocking = append(blocking, rowBlocking)
	} else if w.RowBlocking > 0 {
		blocking[0] = rowBlocking
	}
	all := slices.Concat([]T{credit}, blocking, []T{core, arbitration, wire})
	switch w.InModel {
	case 0:
		return all
	case w.Total():
		return []T{inModel}
	}
	return append(all, inModel)
}

func waiting(r *bench.Result) layout.Section {
	title := "Waiting in the chip, per packet"
	if r.Fabric != nil {
		title = "Waiting in a chip, per packet and hop"
	}
	if r.SenderCreditStall > 0 {
		title += "; outside it, senders lacked credit for " + text.Percent(r.SenderCreditStall) + " of the time"
	}
	total := r.Wait.Total()
	row := []string{text.Duration(total)}
	for _, wait := range Waits(r, r.Wait) {
		cell := text.Duration(wait)
		if wait >= text.LeastDuration {
			cell += fmt.Sprintf(" (%.0f%%)", 100*wait/total)
		}
		row = append(row, cell)
	}
	return layout.Titled(title, 1, append([]string{"Total"}, WaitCauses(r)...), [][]string{row})
}

var poolHeader = []string{"Pool", "size", "mean", "peak"}

func poolRow(label string, o bench.PoolOccupancy) []string {
	return append([]string{label}, fillCells(bench.EgressOccupancy(o))...)
}

func portsWithPools(r *bench.Result) []bench.PortResult {
	return slices.DeleteFunc(slices.Clone(r.Ports), func(port bench.PortResult) bool { return port.Pool == nil })
}

// pools shows the fullest pool of a port, and the fullest of a whole chip.
func pools(r *bench.Result) layout.Section {
	compare := func(a, b bench.PoolOccupancy) int { return byFill(bench.EgressOccupancy(a), bench.EgressOccupancy(b)) }
	var rows [][]string
	if ports := portsWithPools(r); len(ports) > 0 {
		port := slices.MaxFunc(ports, func(a, b bench.PortResult) int { return compare(*a.Pool, *b.Pool) })
		rows = append(rows, poolRow("port "+portLabel(r, &port), *port.Pool))
	}
	if len(r.ChipPools) > 0 {
		chip := slices.MaxFunc(r.ChipPools, func(a, b bench.ChipPool) int { return compare(a.Pool, b.Pool) })
		rows = append(rows, poolRow(name(chip.Switch), chip.Pool))
	}
	return layout.Titled("Shared pools: bytes lent for packets and credit, at the fullest port and by the chip", 1, poolHeader, rows)
}
