// Package outfile writes the files that a sweep keeps for itself.
package outfile

import (
	"io/fs"

	"github.com/ibchip/ibchip/internal/outfile"
)

// Create is [outfile.Create] for a file that may be a copy of the sweep's scenario.
func Create(path string, inputs ...fs.FileInfo) (*outfile.File, error) {
	return outfile.Create(path, outfile.Guard{Inputs: inputs})
}
