package cli

import (
	"errors"

	"github.com/ibchip/ibchip/bench"
)

// vectorFiles is the output file of each collective, or nil where it names none.
type vectorFiles []*output

func createVectorFiles(r *recording) (files vectorFiles, err error) {
	for _, path := range r.scenario.Outputs() {
		var file *output
		if path != "" {
			if file, err = r.createFor("a collective's output", path); err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// save leaves alone the file of a collective that did not finish.
func (files vectorFiles) save(result *bench.Result) (err error) {
	for i, file := range files {
		if c := &result.Collectives[i]; file != nil && c.Finished {
			_, failed := file.Write(c.Output)
			if failed == nil {
				failed = file.Commit()
			}
			err = errors.Join(err, unlessClosedPipe(failed))
		}
	}
	return err
}
