package tables

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// WriteCalibration writes the fit by size, and then the adapter as a part of a scenario.
func WriteCalibration(w io.Writer, c *bench.Calibration) error {
	var sections []layout.Section
	for _, s := range c.Series {
		sections = append(sections, fittedSeries(s))
	}
	keys := map[bool][]string{}
	for _, p := range c.Parameters {
		keys[p.Fitted] = append(keys[p.Fitted], p.Key)
	}
	adapter := layout.Section{Title: "Adapter"}
	adapter.Field("Error", text.Percent(c.MeanError)+" on average")
	if len(keys[true]) != 0 {
		adapter.Field("Fitted", layout.List(keys[true]))
	}
	adapter.Field("Kept", layout.List(append(keys[false], "message_rate", "reduce.verbs")))
	var err error
	if adapter.Verbatim, err = adapterYAML(c.Adapter); err == nil {
		_, err = io.WriteString(w, layout.Join("\n", append(sections, adapter)...))
	}
	return err
}

func fittedSeries(s bench.FittedSeries) layout.Section {
	format := text.Duration
	if s.Unit == "Gb/s" {
		format = text.Rate
	}
	var rows [][]string
	for _, p := range s.Points {
		rows = append(rows, []string{text.ExactSize(p.Size), format(p.Measured), format(p.Simulated), fmt.Sprintf("%+.1f%%", 100*p.Error)})
	}
	section := layout.Section{Title: s.Benchmark}
	section.Field("Log", fmt.Sprintf("%s:%d", s.File, s.Line))
	section.Field("Hosts", strings.TrimSuffix(quantity.FormatHosts(slices.Sorted(slices.Values(s.Hosts)))+", by "+s.Algorithm, ", by "))
	section.Field("Error", text.Percent(s.MeanError)+" on average")
	if s.OnlyCompared {
		section.Note("This test is compared, but not fitted: in the model, receiving takes no CPU time.")
	}
	section.Table(0, []string{"size", "measured", "simulated", "error"}, rows)
	return section
}

// adapterYAML keeps the order of the keys, and drops JSON's braces and quotes.
func adapterYAML(adapter []byte) (string, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{host: {adapter: %s}}", adapter), &root); err != nil {
		return "", err
	}
	var plain func(*yaml.Node)
	plain = func(n *yaml.Node) {
		n.Style = 0
		for _, child := range n.Content {
			plain(child)
		}
	}
	plain(&root)
	out, err := yaml.Dump(&root, yaml.WithIndent(2))
	return "\n" + string(out), err
}
