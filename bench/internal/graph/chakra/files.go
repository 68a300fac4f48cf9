package chakra

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/graph"
)

var fileName = regexp.MustCompile(`^(.+)\.(\d{1,9})\.et(\.gz)?$`)

// trace is the files of an application.
type trace struct {
	prefix string
	files  []string // by rank
}

// Files returns the files that Read would read, by rank, or nil if it would refuse them.
func Files(prefix string) []string {
	t, _ := find(prefix)
	return t.files
}

// find takes a prefix, the path of one rank's file, or a folder that holds one trace.
func find(path string) (trace, error) {
	const naming = "a trace has a file for each rank: PREFIX.0.et, PREFIX.1.et and so on"
	folder, name := filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), ".")
	byName, err := list(folder)
	if parts := fileName.FindStringSubmatch(name); parts != nil && byName[name] == nil {
		if _, err := os.Stat(path); err != nil {
			return trace{}, &graph.Error{File: path, Problem: "there is no such file", Remedy: naming}
		}
		name = parts[1]
	}
	if inside, notFolder := list(path); notFolder == nil && (byName[name] == nil || os.IsPathSeparator(path[len(path)-1])) {
		names := slices.Sorted(maps.Keys(inside))
		if len(names) != 1 {
			return trace{}, &graph.Error{File: path, Problem: fmt.Sprintf("the folder holds %d traces %q", len(names), names), Remedy: "give the prefix of one; " + naming}
		}
		folder, name, byName, err = path, names[0], inside, nil
	}
	if err != nil {
		return trace{}, &graph.Error{File: path, Problem: err.Error(), Remedy: "check the path"}
	}
	t := trace{prefix: filepath.Join(folder, name)}
	for rank := range max(len(byName[name]), 1) {
		switch files := byName[name][rank]; len(files) {
		case 0:
			return trace{}, &graph.Error{File: t.fileOf(rank), Problem: fmt.Sprintf("rank %d has no file", rank), Remedy: naming}
		case 1:
			t.files = append(t.files, filepath.Join(folder, files[0]))
		default:
			return trace{}, &graph.Error{File: folder, Problem: fmt.Sprintf("rank %d has several files %q", rank, files), Remedy: "keep one of them"}
		}
	}
	return t, nil
}

// list returns the trace files of a folder, by prefix and rank. It skips the ._ files that macOS adds to archives.
func list(folder string) (map[string]map[int][]string, error) {
	entries, err := os.ReadDir(folder)
	byName := map[string]map[int][]string{}
	for _, entry := range entries {
		if parts := fileName.FindStringSubmatch(entry.Name()); parts != nil && !strings.HasPrefix(parts[0], "._") {
			rank, _ := strconv.Atoi(parts[2]) // the pattern leaves it no way to fail
			if byName[parts[1]] == nil {
				byName[parts[1]] = map[int][]string{}
			}
			byName[parts[1]][rank] = append(byName[parts[1]][rank], parts[0])
		}
	}
	return byName, err
}

func (t trace) fileOf(rank int) string { return fmt.Sprintf("%s.%d.et", t.prefix, rank) }

// checkRank refuses a rank that has no file. who is what names it.
func (t trace) checkRank(who string, rank int64) error {
	switch {
	case rank < 0:
		return problemf("ranks count from 0", "%s names rank %d", who, rank)
	case rank >= int64(len(t.files)):
		return problemf("copy the files of all ranks", "%s names rank %d, but %s is missing", who, rank, t.fileOf(int(rank)))
	}
	return nil
}
