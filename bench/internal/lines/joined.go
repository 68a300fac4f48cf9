package lines

import (
	"io"
	"os"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// Joined is several files that Each takes in turn, each with its own encoding and
// its own name in messages. It is a Reader only so that it can be given where one file can.
type Joined struct {
	io.Reader
	Paths []string
}

// part is one file of a Joined, and how many lines came before it.
type part struct {
	name   string
	before int
}

func (f *File) eachOf(j *Joined, limit units.Bytes, visit func(line string) error) error {
	defer func(name string) { f.Name = name }(f.Name)
	for _, path := range j.Paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		f.Name, f.parts = path, append(f.parts, part{path, f.Line})
		err = f.Each(file, limit, visit)
		if _ = file.Close(); err != nil {
			return err
		}
	}
	return nil
}

// partOf returns the file that a line is in.
func (f *File) partOf(line int) (name string, before int) {
	for _, p := range slices.Backward(f.parts) {
		if p.before < line {
			return p.name, p.before
		}
	}
	return f.Name, 0
}
