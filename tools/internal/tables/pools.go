package tables

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

var poolHeader = []string{"Pool", "size", "mean", "peak"}

func poolRow(label string, o bench.PoolOccupancy) []string {
	return []string{label, text.Size(o.Capacity), text.Size(o.Mean), text.Size(o.Peak)}
}

func (p *page) portPoolRow(port bench.PortResult) []string {
	return poolRow("port "+p.portLabel(&port), *port.Pool)
}

func byLoan(a, b bench.PoolOccupancy) int {
	return cmp.Or(cmp.Compare(a.Peak, b.Peak), cmp.Compare(a.Mean, b.Mean))
}

func portsWithPools(r *bench.Result) []bench.PortResult {
	return slices.DeleteFunc(slices.Clone(r.Ports), func(port bench.PortResult) bool { return port.Pool == nil })
}

// pools prints the chip's pool and the fullest of the ports'.
func (p *page) pools(r *bench.Result) {
	var rows [][]string
	if ports := portsWithPools(r); len(ports) > 0 {
		rows = append(rows, p.portPoolRow(slices.MaxFunc(ports, func(a, b bench.PortResult) int {
			return byLoan(*a.Pool, *b.Pool)
		})))
	}
	for _, chip := range fullestChip(r.ChipPools) {
		rows = append(rows, poolRow(name(chip.Switch), chip.Pool))
	}
	if len(rows) > 0 {
		p.section("Shared pools: bytes lent for packets and credit, at the fullest port and by the chip")
		p.table(1, poolHeader, rows)
	}
}

func (p *page) portPools(r *bench.Result) {
	var rows [][]string
	for _, port := range portsWithPools(r) {
		if port.Pool.Peak > 0 {
			rows = append(rows, p.portPoolRow(port))
		}
	}
	p.detail("Shared pools by port: bytes lent for packets and credit", 1, poolHeader, rows)
}

// poolMemory continues the list of the chip's SRAM.
func poolMemory(s bench.SRAM) (words string) {
	if s.Shared > 0 {
		words += ", " + text.Size(s.Shared) + " of port pools"
	}
	if s.ChipShared > 0 {
		words += ", " + text.Size(s.ChipShared) + " of chip pool"
	}
	return words
}
