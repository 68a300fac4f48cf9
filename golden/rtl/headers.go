package rtl

import (
	"bufio"
	"embed"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/tables"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// verilog holds the test bench and the example switch.
//
//go:embed verilog
var verilog embed.FS

// writeHeaders writes what is not hex: the scenario, the start of a trace, the sizes and the test bench.
func writeHeaders(f *folder, s *bench.Scenario, c *fate.Chip, sum Summary) error {
	scenario, err := trace.PortableScenario(s)
	if err != nil {
		return err
	}
	f.copy("scenario.yaml", scenario)
	f.copy("header.trace", trace.Header{Stimulus: trace.Stimulus{Export: sim.TimingRevision}, Scenario: scenario}.Text())
	vls, buffer, block := sizesOf(c)
	f.write("sizes.vh", func(w *bufio.Writer) {
		define := func(name string, value int) { fmt.Fprintf(w, "localparam IB_%s = %d;\n", name, value) }
		define("FORMAT", formatVersion)
		define("PORTS", sum.Ports)
		define("BEAT", int(tables.Beat(c)))
		define("VLS", vls)
		define("BUFFER", int(buffer))
		define("BLOCK", int(block))
		define("ORGANISATION", int(c.Organisation))
		define("LFT", tables.LFTSize(c))
		define("MFT", tables.MFTSize(c))
		define("PKEYS", tables.PKeysSize(c))
		define("SL2VL_BY_INPUT", bit(c.MapsByInput()))
		define("PACKETS", sum.Packets)
		define("BYTES", int(sum.Bytes))
		define("EXPECTED", sum.Expected)
		define("DROPS", sum.Drops+sum.MayDrop)
	})
	return fs.WalkDir(verilog, "verilog", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		text, err := verilog.ReadFile(path)
		f.copy(file.Name(), text)
		return err
	})
}

// sizesOf returns the most data VLs, the largest input buffer and the smallest credit block of a chip's ports.
func sizesOf(c *fate.Chip) (vls int, buffer, block sim.Bytes) {
	block = sim.MaxCreditBlock
	for _, p := range c.Cabled {
		if p != nil {
			vls, block = max(vls, p.Link.VLs), min(block, p.Link.CreditBlock)
		}
	}
	for _, p := range c.Ports { // even without a cable, so that the same bench serves with one
		buffer = max(buffer, slices.Max(p.Input[:]))
		vls = max(vls, slices.Index(p.Input[:units.VL15], 0))
	}
	return vls, buffer, block
}
