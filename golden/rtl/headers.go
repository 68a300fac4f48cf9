package rtl

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

//go:embed example.v
var exampleBench string

// writeHeaders writes what is not hex: the scenario, the start of a trace, the sizes and the example.
func writeHeaders(f *folder, s *bench.Scenario, c *fate.Chip, sum Summary) error {
	scenario, err := scenarioText(s, f.target)
	if err != nil {
		return err
	}
	var empty bytes.Buffer
	if err := trace.NewWriter(&empty, "", trace.Header{Stimulus: trace.Stimulus{Export: sim.TimingRevision}, Scenario: scenario}).Close(trace.End{Status: trace.OK}); err != nil {
		return err
	}
	header := empty.Bytes()[:bytes.LastIndex(empty.Bytes(), []byte("\nend "))+1]
	for name, text := range map[string]string{"scenario.yaml": string(scenario), "header.trace": string(header), "example.v": exampleBench} {
		f.write(name, func(w *bufio.Writer) { fmt.Fprint(w, text) })
	}
	f.write("sizes.vh", func(w *bufio.Writer) {
		define := func(name string, value int) { fmt.Fprintf(w, "localparam IB_%s = %d;\n", name, value) }
		define("FORMAT", formatVersion)
		define("PORTS", sum.Ports)
		define("ORGANISATION", int(c.Organisation))
		define("LFT", lftSize(c))
		define("MFT", mftSize(c))
		define("PKEYS", pKeysSize(c))
		define("SL2VL_BY_INPUT", bit(c.MapsByInput()))
		define("PACKETS", sum.Packets)
		define("BYTES", int(sum.Bytes))
		define("EXPECTED", sum.Expected)
		define("DROPS", sum.Drops+sum.MayDrop)
	})
	return nil
}

// scenarioText names captures by absolute paths, since a test bench may write its trace anywhere.
func scenarioText(s *bench.Scenario, dir string) ([]byte, error) {
	if len(s.Files()) == 0 {
		header, err := trace.NewHeader(s, filepath.Join(dir, "header.trace"))
		return header.Scenario, err
	}
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}
