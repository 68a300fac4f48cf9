package opensm

import (
	"fmt"
	"os"
	"path/filepath"
)

// Find returns the path of a file that a setting names. A site's paths are those of the machine that runs
// OpenSM, so a file of the same name beside the opensm.conf comes before an absolute path. A relative path
// starts from that folder.
func (c *Conf) Find(file Setting[string]) (string, error) {
	beside := c.beside(file.Value)
	places := []string{filepath.Join(filepath.Dir(c.file), file.Value), beside}
	if filepath.IsAbs(file.Value) {
		places = []string{beside, file.Value}
	}
	for _, path := range places {
		if isFile(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %s names %q, and there is no such file; copy it to %q, or remove the line", c.At(file.Line), file.Key, file.Value, beside)
}

func (c *Conf) beside(path string) string {
	return filepath.Join(filepath.Dir(c.file), filepath.Base(path))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// findOptional is Find for a file that OpenSM can do without, and returns "" if there is none. The usual path holds
// even if no line names it, and what this machine has there is not the site's, so that one must lie beside the opensm.conf.
func (c *Conf) findOptional(file Setting[string], usual string) (path string, err error) {
	switch {
	case file.Value == "": // this part of the file is not used
		return "", nil
	case file.Value != usual:
		return c.Find(file)
	case isFile(c.beside(usual)):
		return c.beside(usual), nil
	}
	return "", nil
}
