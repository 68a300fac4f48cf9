package outfile

import (
	"errors"
	"io/fs"
	"os"
)

// Guard says which files no output may replace.
type Guard struct {
	// Inputs is the files that were read. They are known under any name, so through links too.
	Inputs []fs.FileInfo
	// IsScenario, if not nil, reports whether a regular file holds a scenario.
	IsScenario func(path string) bool
}

// AddInputs adds those of the paths that exist.
func (g *Guard) AddInputs(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			g.Inputs = append(g.Inputs, info)
		}
	}
}

// IsInput reports whether path leads to a regular file among the inputs.
func (g Guard) IsInput(path string) bool {
	info, err := os.Stat(path)
	for _, input := range g.Inputs {
		if err == nil && info.Mode().IsRegular() && os.SameFile(info, input) {
			return true
		}
	}
	return false
}

// check returns why the file at path must not be replaced, if there is a reason.
func (g Guard) check(path string) error {
	if g.IsInput(path) {
		return errors.New("it is an input of this command; choose another name")
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && g.IsScenario != nil && g.IsScenario(path) {
		return errors.New("it is a scenario, which no output replaces; give the output a name of its own")
	}
	return nil
}
