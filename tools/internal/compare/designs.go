package compare

import (
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// The limits of a comparison. A slide holds no more designs.
const (
	MaxDesigns = 8
	MaxSeeds   = 100
)

// Source is a scenario, and the file or example that it is from.
type Source struct {
	File     string
	Scenario *bench.Scenario
}

// Designs returns a design for each source at each point of a grid, every one with a name of its own.
func Designs(sources []Source, grid vary.Grid) (designs []*Design, err error) {
	if err := check(len(sources), grid); err != nil {
		return nil, err
	}
	for i, source := range sources {
		for _, point := range grid.Points() {
			d := &Design{File: source.File, Use: append([]string{}, grid.Sets(point)...)}
			var words []string
			if len(sources) > 1 {
				words = append(words, shortName(sources, i))
			}
			d.Name = unused(strings.Join(append(words, pointName(grid, point)...), "/"), designs)
			if d.Scenario, err = runs.Vary(source.Scenario, d.Use...); err != nil {
				return nil, fmt.Errorf("design %s: %w", quantity.Quote(d.Name), err)
			}
			if d.asked, err = runs.SettingsOf(d.Scenario); err != nil {
				return nil, err
			}
			designs = append(designs, d)
		}
	}
	return designs, nil
}

func check(sources int, grid vary.Grid) error {
	switch count := new(big.Int).Mul(grid.Size(), big.NewInt(int64(sources))); {
	case count.Cmp(big.NewInt(2)) < 0:
		return errors.New("compare needs two designs or more; name another scenario, or vary a key, as in --vary chip.queueing=voq,fifo")
	case count.Cmp(big.NewInt(MaxDesigns)) > 0:
		return fmt.Errorf("there are %s designs, and the limit is %d; 'ibchip sweep' takes more", count, MaxDesigns)
	case slices.Contains(grid.Keys(), seedKey):
		return errors.New("--vary run.seed: all designs run on the same seeds; choose them with --seeds N and --set run.seed=FIRST")
	}
	return grid.CheckKeys()
}

// shortName is a source's file without its folder and extension, unless another file is then called the same.
func shortName(sources []Source, i int) string {
	stem := func(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
	file := sources[i].File
	if stem(file) == "" || slices.ContainsFunc(sources, func(s Source) bool { return s.File != file && stem(s.File) == stem(file) }) {
		return file
	}
	return stem(file)
}

// pointName has a word such as "tiled" or "pipeline=101" for each key that takes several values.
func pointName(grid vary.Grid, point vary.Point) (words []string) {
	for axis, v := range point {
		switch {
		case len(grid[axis].Values) == 1:
		case grid[axis].Kind == vary.Text && !slices.Contains([]string{"true", "false"}, v.Text):
			words = append(words, v.Text)
		default:
			words = append(words, grid.ShortKey(axis)+"="+v.Text)
		}
	}
	return words
}

// unused numbers a name that an earlier design has.
func unused(name string, earlier []*Design) string {
	unique := name
	for n := 2; slices.ContainsFunc(earlier, func(d *Design) bool { return d.Name == unique }); n++ {
		unique = fmt.Sprintf("%s #%d", name, n)
	}
	return unique
}
