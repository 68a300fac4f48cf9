package lines

import (
	"fmt"
	"os"
	"slices"
)

// part is one of the files given to EachOf, and how many lines came before it.
type part struct {
	name   string
	before int
}

// EachOf opens several files in turn for read, which calls Each. Each has its own name and line numbers in messages.
func (f *File) EachOf(paths []string, read func(*os.File) error) error {
	defer func(name string) { f.Name = name }(f.Name)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		f.Name, f.parts = path, append(f.parts, part{path, f.Line})
		err = read(file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Place names an earlier line for a message, with its file if there are several.
func (f *File) Place(line int) string {
	name, before := f.partOf(line)
	if len(f.parts) < 2 {
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprintf("line %d of %s", line-before, name)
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
