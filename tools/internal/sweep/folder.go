package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/outfile"
)

// The names in a sweep's folder.
const (
	CSVName    = "results.csv"
	JSONName   = "results.json"
	ReportName = "report.html"

	runsName     = "runs"
	manifestName = "sweep.json"
)

// Folder is where a plan's runs are kept. It needs no lock: a run's file is named
// after all that decides its content, and appears whole, so rivals write the same bytes.
type Folder struct {
	plan *Plan
	dir  string
	// Earlier is the folder that has the figures of an earlier release, if that began the sweep.
	Earlier string
}

// Plan returns the folder's plan. If an earlier release began the sweep, the scenario means what it meant then.
func (f *Folder) Plan() *Plan { return f.plan }

// manifest says which sweep a folder belongs to. It leaves out the number of seeds, which may change.
type manifest struct {
	Version        int        `json:"version"`
	TimingRevision int        `json:"timing_revision"`
	Axes           [][]string `json:"axes"`
	Digest         string     `json:"digest"`
}

func (p *Plan) manifest() manifest {
	m := manifest{Version: Version, TimingRevision: sim.TimingRevision}
	for _, axis := range p.axes {
		words := []string{axis.Key}
		for _, v := range axis.Values {
			words = append(words, v.Base())
		}
		m.Axes = append(m.Axes, words)
	}
	digests := make([]string, len(p.points))
	for i := range p.points {
		digests[i] = p.points[i].digest
	}
	m.Digest = digest(digests...)
	return m
}

// Open makes the folder of a plan, or checks that the one that is there belongs to it.
func Open(dir string, plan *Plan) (*Folder, error) {
	f, want := &Folder{plan: plan, dir: dir}, plan.manifest()
	path := f.Path(runsName, manifestName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		claimErr := f.claim(want)
		if data, err = os.ReadFile(path); err != nil && claimErr != nil { // else it was won, if only by a rival
			err = claimErr
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a sweep in %q: %w; give --out a new folder that you can write to", dir, err)
	}
	var earlier *Plan
	if held := (manifest{}); json.Unmarshal(data, &held) == nil && held.TimingRevision == firstRevision {
		if earlier, err = f.migrate(held); err != nil {
			return nil, err
		}
		want = earlier.manifest()
		want.TimingRevision = firstRevision
	}
	if difference := want.differenceFrom(data); difference != "" {
		return nil, fmt.Errorf("%q holds a sweep %s; give --out a new folder, or remove this one", dir, difference)
	}
	if earlier != nil {
		return f, f.keepEarlier(earlier)
	}
	return f, nil
}

// claim renames a folder that holds the manifest into place, which only one of several rivals can do.
func (f *Folder) claim(m manifest) error {
	for _, name := range []string{CSVName, JSONName, ReportName, runsName} {
		if _, err := os.Lstat(f.Path(name)); err == nil {
			return fmt.Errorf("its %s belongs to no known sweep", name)
		}
	}
	if err := os.MkdirAll(f.dir, 0o777); err != nil {
		return err
	}
	runs, err := outfile.CreateFolder(f.Path(runsName))
	if err != nil {
		return err
	}
	defer runs.Discard()
	if err := saveJSON(runs.Path(manifestName), m); err != nil {
		return err
	}
	return runs.CommitNew()
}

func (m manifest) differenceFrom(data []byte) string {
	var held manifest
	err := json.Unmarshal(data, &held)
	switch {
	case held.Version != 0 && held.Version != m.Version:
		return fmt.Sprintf("in format %d, and this ibchip writes format %d", held.Version, m.Version)
	case err != nil || held.Version == 0:
		return "whose " + runsName + "/" + manifestName + " is damaged"
	case held.TimingRevision != m.TimingRevision:
		return fmt.Sprintf("of timing revision %d, and this ibchip models revision %d", held.TimingRevision, m.TimingRevision)
	case !slices.EqualFunc(held.Axes, m.Axes, slices.Equal):
		return "over other keys or values"
	case held.Digest != m.Digest:
		return "of another scenario, or of one whose files have changed"
	}
	return ""
}

// Path returns the path of something in the folder.
func (f *Folder) Path(elements ...string) string {
	return filepath.Join(append([]string{f.dir}, elements...)...)
}

// A Run is one seed of one valid point.
type Run struct {
	point *point
	seed  uint64
	index int // among all the runs of the plan
}

func (r Run) name() string { return fmt.Sprintf("%s-%d", r.point.digest, r.seed) }

// Shard returns which of n shards the run belongs to. Neighbours cost about the same, so they are dealt out in turn.
func (r Run) Shard(n int) int { return r.index % n }

// Missing lists the runs that are not stored, or whose files are damaged.
func (f *Folder) Missing() []Run {
	var runs []Run
	for i := range f.plan.points {
		if pt := &f.plan.points[i]; pt.scenario != nil {
			for s := range uint64(f.plan.seeds) {
				runs = append(runs, Run{pt, pt.seed + s, len(runs)})
			}
		}
	}
	return f.StillMissing(runs)
}

// StillMissing returns those of the runs that are not stored.
func (f *Folder) StillMissing(runs []Run) []Run {
	// One listing spares a shared file system a look-up for each run. If it fails, so will the first store.
	entries, _ := os.ReadDir(f.Path(runsName))
	present := make(map[string]bool, len(entries))
	for _, entry := range entries {
		present[entry.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool {
		if !present[r.name()+".json"] {
			return false
		}
		_, err := f.load(r)
		return err == nil
	})
}

// sealed is a run's file. Its sum covers the run's name too, so a renamed file counts as damaged.
type sealed struct {
	Sum     string          `json:"sum"`
	Outcome json.RawMessage `json:"outcome"`
}

func (f *Folder) store(r Run, o *outcome) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return saveJSON(f.Path(runsName, r.name()+".json"), sealed{digest(r.name(), string(data)), data})
}

func (f *Folder) load(r Run) (*outcome, error) {
	path := f.Path(runsName, r.name()+".json")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s sealed
	if json.Unmarshal(data, &s) != nil || s.Sum != digest(r.name(), string(s.Outcome)) {
		return nil, fmt.Errorf("%q is damaged", path)
	}
	o := new(outcome)
	return o, json.Unmarshal(s.Outcome, o)
}

func saveJSON[T any](path string, v T) error {
	var data bytes.Buffer
	if err := json.NewEncoder(&data).Encode(v); err != nil {
		return err
	}
	return Save(path, data.Bytes())
}

// Save writes a file whole or not at all.
func Save(path string, data []byte) error {
	file, err := outfile.Create(path, outfile.Guard{})
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit()
}
