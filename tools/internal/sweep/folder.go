package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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

// Folder is where a plan's runs and results are kept. Several processes may work in it at once.
type Folder struct {
	plan  *Plan
	dir   string
	store store
	// Earlier is the folder that has the figures of an earlier release, if that began the sweep.
	Earlier string
}

// Plan returns the folder's plan. If an earlier release began the sweep, the scenario means what it meant then.
func (f *Folder) Plan() *Plan { return f.plan }

// Open makes the folder of a plan, or checks that the one that is there belongs to it.
func Open(dir string, plan *Plan) (*Folder, error) {
	f, want := &Folder{plan: plan, dir: dir}, plan.manifest()
	f.store = store{f.Path(runsName), plan.allFigures()}
	path := f.Path(runsName, manifestName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		claimErr := f.claim(want)
		data, err = os.ReadFile(path) // ours, or that of a process that was quicker
		if err != nil && claimErr != nil {
			err = claimErr
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a sweep in %q: %w; give --out a new folder that you can write to", dir, err)
	}
	var earlier *Plan
	var held manifest
	if json.Unmarshal(data, &held) == nil && held.TimingRevision == firstRevision {
		f.plan, earlier, err = migrate(plan, held, f.store)
		if err != nil {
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

// claim makes the store, with the manifest in it. It appears by one rename, which only one of several processes can win.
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

// Path returns the path of something in the folder.
func (f *Folder) Path(elements ...string) string {
	return filepath.Join(append([]string{f.dir}, elements...)...)
}

// Missing lists the runs that are not stored, or whose files are damaged.
func (f *Folder) Missing() []Run { return f.store.missing(f.plan.Runs()) }
