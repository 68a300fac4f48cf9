package bench

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// MaxScenarioSize is the most bytes that the text of a scenario may have.
const MaxScenarioSize = document.MaxSize

// ScenarioError is what Load, Parse and With return, as a pointer, for bad input.
// Its fields are File, Line (from 1, or 0), Key (a dotted path), Problem and Remedy.
type ScenarioError = document.Error

// Scenario is a checked description of a chip, its links, its traffic and a run;
// docs/reference/keys.md lists the keys. It never changes, so goroutines may share it.
// Get one from Load or Parse.
type Scenario struct {
	source   scenario.Source
	resolved *plan.Plan
	cache    *plan.Cache
}

// Load reads a scenario from a YAML or JSON file, and applies sets as With does.
// Paths in it, and in sets, are relative to the file.
func Load(path string, sets ...string) (*Scenario, error) {
	data, err := readScenario(path)
	if err != nil {
		problem := err.Error()
		if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
			problem = pathErr.Err.Error()
		}
		return nil, &ScenarioError{File: path, Problem: problem, Remedy: "give the path of a readable YAML or JSON file", Err: err}
	}
	return ParseAt(path, data, sets...)
}

// ParseAt is Load for a scenario that has been read from path, or from a part of it.
func ParseAt(path string, data []byte, sets ...string) (*Scenario, error) {
	source, err := scenario.Parse(path, data)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, &ScenarioError{File: path, Problem: err.Error(), Remedy: "give its absolute path", Err: err}
	}
	return (&Scenario{source: source.In(dir), cache: &plan.Cache{}}).With(sets...)
}

// readScenario reads one byte beyond the limit at most, which is enough for Parse to refuse it.
func readScenario(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, MaxScenarioSize+1))
}

// IsScenarioFile reports whether the file at path is meant as a scenario, valid or not.
// Programs that write files ask it so as not to replace one.
func IsScenarioFile(path string) bool {
	data, err := readScenario(path)
	return err == nil && scenario.Recognise(path, data)
}

// NamedFiles is [Scenario.Files] for the text of a scenario at path that need not be valid. It opens none of them.
func NamedFiles(path string, data []byte, sets ...string) []string {
	source, err := scenario.Parse(path, data)
	if err == nil {
		source, err = source.In(filepath.Dir(path)).With(sets...)
	}
	if err != nil {
		return nil
	}
	return source.NamedFiles()
}

// JSONSchema returns a JSON Schema of scenarios. It includes the allocators and other parts that the program has registered.
func JSONSchema() ([]byte, error) { return scenario.Format().JSONSchema("ibchip scenario") }

// Parse reads a scenario from YAML or JSON, and applies sets as With does. name
// stands for the file in messages. Every key is optional, so "{}" is a scenario.
// Paths in it are relative to the working directory.
func Parse(name string, data []byte, sets ...string) (*Scenario, error) {
	source, err := scenario.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return (&Scenario{source: source, cache: &plan.Cache{}}).With(sets...)
}

// With returns the scenario with each KEY=VALUE applied in turn. KEY is a dotted
// path with list entries by name, such as traffic.bulk.load, and VALUE is YAML.
// They change the scenario as it was written, so defaults that depend on them follow.
func (s *Scenario) With(sets ...string) (*Scenario, error) {
	source, err := s.source.With(sets...)
	if err != nil {
		return nil, err
	}
	p, err := plan.New(source, s.cache)
	if err != nil {
		return nil, err
	}
	return &Scenario{source: source, resolved: p, cache: s.cache}, nil
}

// HasWorkloads reports whether the scenario runs an application.
func (s *Scenario) HasWorkloads() bool { return len(s.resolved.Workloads) > 0 }

// Outputs lists the absolute path of each collective's output file, or "" where it names none.
// Run writes no file: it returns their contents in [CollectiveResult].
func (s *Scenario) Outputs() (paths []string) {
	for i := range s.resolved.Collectives {
		paths = append(paths, s.resolved.Collectives[i].OutputFile)
	}
	return paths
}

// Warnings lists what is allowed but may mislead, each as one line with its place and a remedy.
func (s *Scenario) Warnings() []string { return slices.Clone(s.resolved.Warnings) }

// Files lists the absolute paths of the files that the scenario names, such as the
// captures that it replays. They were read when it was made, and Run does not open them.
func (s *Scenario) Files() []string { return s.resolved.Files() }

// HasFlows reports whether some traffic entry has a flows file.
func (s *Scenario) HasFlows() bool {
	return slices.ContainsFunc(s.resolved.Traffic, func(t plan.Traffic) bool { return t.FlowFile != nil })
}

// Version returns the format that the scenario was written in. MarshalJSON always writes the latest.
func (s *Scenario) Version() int { return s.resolved.Version }

// UntilDone reports whether a run lasts until its finite work is done, and not for a fixed time.
func (s *Scenario) UntilDone() bool { return s.resolved.Run.UntilDone }

// Drains reports whether a run lasts until nothing can move: it is UntilDone, and has no endless traffic.
func (s *Scenario) Drains() bool {
	return s.UntilDone() && !slices.ContainsFunc(s.resolved.Traffic, func(t plan.Traffic) bool { return !t.Finite() })
}

// MostWorkers returns how many workers keep a run within the limit on memory. Each has histograms of its own for every traffic entry.
func (s *Scenario) MostWorkers() int { return s.resolved.Footprint.MostWorkers() }

// Keys lists the keys that With takes, with this scenario's names for list entries.
func (s *Scenario) Keys() []string { return s.source.Keys() }

// MarshalJSON returns the scenario with every default filled in. Parse reads it back as the same scenario.
func (s *Scenario) MarshalJSON() ([]byte, error) { return s.resolved.MarshalJSON() }

// Network returns a new copy of the switches, hosts and links, for this module's engines and tools.
func (s *Scenario) Network() *sim.Network { return s.resolved.Network() }
