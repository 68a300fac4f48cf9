package sweep

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/outfile"
)

// store is the folder with a file for each finished run. It needs no lock: a file is named after all
// that decides its content, and appears whole, so two processes that do one run write the same bytes.
type store struct {
	dir     string
	figures []*figure.Figure // a run that lacks one of these has to be done again
}

// runFile is the content of a run's file. The sum covers the run's name too, so a renamed file counts as damaged.
type runFile struct {
	Sum     string          `json:"sum"`
	Outcome json.RawMessage `json:"outcome"`
}

func (s store) path(r Run) string { return filepath.Join(s.dir, r.name()+".json") }

func (s store) save(r Run, o *outcome) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return saveJSON(s.path(r), runFile{digest(r.name(), string(data)), data})
}

func (s store) load(r Run) (*outcome, error) {
	data, err := os.ReadFile(s.path(r))
	if err != nil {
		return nil, err
	}
	var file runFile
	var o outcome
	switch {
	case json.Unmarshal(data, &file) != nil, file.Sum != digest(r.name(), string(file.Outcome)), json.Unmarshal(file.Outcome, &o) != nil:
		return nil, fmt.Errorf("%q is damaged", s.path(r))
	case slices.ContainsFunc(s.figures, o.lacks):
		return nil, fmt.Errorf("%q lacks a figure", s.path(r))
	}
	return &o, nil
}

func (s store) has(r Run) bool {
	_, err := s.load(r)
	return err == nil
}

// loadSeeds loads the runs of a point.
func (s store) loadSeeds(pt *point, seeds int) (outcomes []*outcome, err error) {
	for i := range uint64(seeds) {
		o, err := s.load(Run{point: pt, seed: pt.seed + i})
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// missing returns those of some runs that cannot be loaded.
func (s store) missing(runs []Run) []Run {
	// One listing spares a shared file system a look-up for each run. If it fails, so will the first save.
	files, _ := os.ReadDir(s.dir)
	listed := make(map[string]bool, len(files))
	for _, file := range files {
		listed[file.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return listed[r.name()+".json"] && s.has(r) })
}

func saveJSON[T any](path string, v T) error {
	return outfile.Write(path, outfile.Guard{}, func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}
