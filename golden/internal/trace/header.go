package trace

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

// Version is the format that Writer writes. Reader reads it and every earlier one.
const Version = 1

const magic = "ibchip-trace"

// Header is what comes before the events.
type Header struct {
	Comments []string // whole lines, with their #; only written
	Timing   int      // the model's timing revision; 0 in a foreign trace
	Stimulus Stimulus
	Scenario []byte // YAML; a foreign trace may have none
}

// Status says how a run ended.
type Status string

// The statuses. Reader refuses a trace that was interrupted.
const (
	OK          Status = "ok"
	Deadlock    Status = "deadlock"
	Interrupted Status = "interrupted"
)

// End is the last line.
type End struct {
	Events int64
	Cycles units.Cycle // 0 if the line does not say
	Status Status
}

func (e End) String() string {
	if e.Cycles == 0 {
		return fmt.Sprintf("end events=%d status=%s", e.Events, e.Status)
	}
	return fmt.Sprintf("end events=%d cycles=%d status=%s", e.Events, e.Cycles, e.Status)
}

// EndOf returns the end of a run. Saturation is a judgement of the figures, which a trace does not pin.
func EndOf(result *bench.Result, events int64) End {
	end := End{Events: events, Cycles: result.Cycles, Status: OK}
	switch result.Status {
	case bench.StatusDeadlock:
		end.Status = Deadlock
	case bench.StatusInterrupted:
		end.Status = Interrupted
	}
	return end
}

// PortableScenario returns the scenario for a trace that may be written anywhere. It names files by absolute paths.
func PortableScenario(s *bench.Scenario) ([]byte, error) {
	if len(s.Files()) == 0 {
		header, err := NewHeader(s, "")
		return header.Scenario, err
	}
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}

// NewHeader returns the header for a run of s that will be saved at path. The
// files that s reads are named relative to path, so that they can move together.
func NewHeader(s *bench.Scenario, path string) (Header, error) {
	resolved, err := s.MarshalJSON()
	if err != nil {
		return Header{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Header{}, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(resolved, &document); err != nil {
		return Header{}, err
	}
	root := document.Content[0]
	restyle(root, s.Files(), dir)
	root.Style = 0
	scenario, err := yaml.Dump(root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	return Header{Timing: sim.TimingRevision, Scenario: scenario}, err
}

// restyle puts each section and each entry of a list on one line. It reports whether n takes several.
func restyle(n *yaml.Node, files []string, dir string) (tall bool) {
	for _, child := range n.Content {
		tall = restyle(child, files, dir) || tall || n.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode
	}
	// A scenario may name the folder that its files are in, or what their names begin with.
	if slices.ContainsFunc(files, func(file string) bool {
		return n.Value == file || n.Value == filepath.Dir(file) || strings.HasPrefix(file, strings.TrimSuffix(n.Value, ".")+".")
	}) {
		if relative, err := filepath.Rel(dir, n.Value); err == nil { // there is none across Windows drives
			n.Value = filepath.ToSlash(relative)
		}
	}
	switch {
	case n.Kind == yaml.ScalarNode && n.Tag == "!!str" && !isBare(n.Value):
		n.Style = yaml.DoubleQuotedStyle
	case n.Kind == yaml.ScalarNode || tall:
		n.Style = 0
	}
	return tall
}
