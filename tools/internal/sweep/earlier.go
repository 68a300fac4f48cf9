package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// This file migrates a folder that the first release began. Its scenario keeps the meaning of version 1.
// Since that release measured differently, its runs are done again, and their figures are kept beside the new ones.
const (
	firstRevision = 1
	earlierName   = "revision-1"
	earlierCSV    = "runs.csv"
)

// asVersion1 turns a filled-in scenario that was migrated from version 1 back into the
// text that the first release wrote, from which the names of its runs were made.
func asVersion1(document []byte) []byte {
	for _, change := range sinceVersion1 {
		document = change.now.ReplaceAll(document, []byte(change.was))
	}
	return document
}

var sinceVersion1 = []struct {
	now *regexp.Regexp
	was string
}{
	{regexp.MustCompile(`^\{"version":2,`), `{"version":1,`},
	{regexp.MustCompile(`("framing":"[^"]*"),"packet_spacing":"none"`), `$1`},
	{regexp.MustCompile(`,"in_step":true|,"multicast":"serial"`), ``},
	{regexp.MustCompile(`,"capacity":64|,"opensm_keys":"qos"`), ``},
	{regexp.MustCompile(`,"least_step":"0B"`), ``},
	{regexp.MustCompile(`"adapter":\{"preset":"ideal".*?"collective_start":"0ns"\},|,"transport":"unreliable"`), ``},
	{regexp.MustCompile(`,"table_sets":"pause"`), ``},
	{regexp.MustCompile(`,"adaptive":true\}`), `}`},
	{regexp.MustCompile(`("start":"[^"]*"),"op":"uc-send"`), `$1`},
}

// migrate returns the plan that a manifest of the first release describes: once to run, and once with that release's
// digests, which name its runs. A built-in example may have had another window then, so that of the stored runs is tried too.
func migrate(given *Plan, held manifest, runs store) (migrated, earlier *Plan, err error) {
	migrated, earlier, err = asFirstReleased(given)
	if err != nil || earlier.manifest().Digest == held.Digest {
		return migrated, earlier, err
	}
	other, otherEarlier, err := asFirstReleased(given, earlierWindow(runs.dir)...)
	if err == nil && otherEarlier.manifest().Digest == held.Digest {
		return other, otherEarlier, nil
	}
	return migrated, earlier, nil
}

// earlierWindow returns the settings for the window of some run that the first release stored, or nil.
func earlierWindow(dir string) []string {
	entries, _ := os.ReadDir(dir) // its manifest has just been read
	for _, entry := range entries {
		var run struct {
			Outcome struct{ Timeline bench.Timeline }
		}
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		t := &run.Outcome.Timeline
		if json.Unmarshal(data, &run) == nil && len(t.EndsNS) > 0 {
			start := t.EndsNS[0] - t.IntervalNS
			return []string{fmt.Sprintf("run.warmup=%.0fus", start/1000), fmt.Sprintf("run.duration=%.0fus", (t.EndsNS[len(t.EndsNS)-1]-start)/1000)}
		}
	}
	return nil
}

// asFirstReleased returns the plan with its scenario read as version 1, and the same with the first release's digests.
func asFirstReleased(p *Plan, sets ...string) (migrated, earlier *Plan, err error) {
	scenario, err := p.scenario.With(append(sets, "version=1")...)
	if err != nil {
		return nil, nil, err
	}
	migrated, err = NewPlan(scenario, p.Question)
	if err != nil {
		return nil, nil, err
	}
	earlier = new(*migrated)
	earlier.points = slices.Clone(migrated.points)
	for i := range earlier.points {
		pt := &earlier.points[i]
		if pt.scenario == nil {
			continue
		}
		document, err := pt.scenario.MarshalJSON()
		if err != nil {
			return nil, nil, err
		}
		pt.digest, err = identity(earlier.files, firstRevision, asVersion1(document), pt.scenario)
		if err != nil {
			return nil, nil, err
		}
	}
	return migrated, earlier, nil
}

// keepEarlier makes, once, a folder with a table of the first release's runs and copies of its result files.
func (f *Folder) keepEarlier(earlier *Plan) error {
	f.Earlier = f.Path(earlierName)
	if _, err := os.Lstat(f.Path(earlierName, earlierCSV)); err == nil {
		return nil
	}
	if _, err := os.Lstat(f.Earlier); err == nil {
		return fmt.Errorf("cannot keep the earlier figures in %q, which is there already; move it away", f.Earlier)
	}
	kept, err := outfile.CreateFolder(f.Earlier)
	if err != nil {
		return err
	}
	defer kept.Discard()
	for _, name := range []string{CSVName, JSONName, ReportName} {
		data, err := os.ReadFile(f.Path(name))
		if err == nil {
			err = os.WriteFile(kept.Path(name), data, 0o666)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	runs, err := earlierRuns(earlier, f.store.dir)
	if err != nil {
		return err
	}
	if err := outfile.Write(kept.Path(earlierCSV), outfile.Guard{}, runs.WriteCSV); err != nil {
		return err
	}
	if err := kept.CommitNew(); err != nil && !errors.Is(err, fs.ErrExist) { // else another process has made it
		return err
	}
	return nil
}

// earlierRuns has a row for each of the first release's runs that is stored and undamaged.
func earlierRuns(earlier *Plan, dir string) (*Results, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	seeds := map[string][]uint64{} // by digest
	for _, entry := range entries {
		digest, rest, _ := strings.Cut(entry.Name(), "-")
		if seed, err := strconv.ParseUint(strings.TrimSuffix(rest, ".json"), 10, 64); err == nil {
			seeds[digest] = append(seeds[digest], seed)
		}
	}
	runs := &Results{Seeds: 1, Axes: append(slices.Clone(earlier.Axes), vary.Axis{Key: "seed"}), figures: Question{}.allFigures()}
	for i := range earlier.points {
		pt := &earlier.points[i]
		for _, seed := range slices.Sorted(slices.Values(seeds[pt.digest])) {
			o, err := store{dir: dir}.load(Run{point: pt, seed: seed})
			if err != nil {
				continue
			}
			o.Unsettled = "the first release did not judge single runs"
			for i := range o.Traffic {
				if t := &o.Traffic[i]; t.Delivery != nil {
					t.LostMessages = t.Delivery.LostMessages
				}
			}
			row := newRow(append(slices.Clone(pt.values), vary.Value{Kind: vary.Text, Text: fmt.Sprint(seed)}))
			row.merge(pt.scenario, seed, []*outcome{o}, runs.figures)
			runs.Rows = append(runs.Rows, row)
		}
	}
	return runs, nil
}
