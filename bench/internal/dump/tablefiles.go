package dump

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// maxTableFiles is the most entries that a folder of tables may have: one for each switch of the largest subnet.
const maxTableFiles = maxNodes

// Tables is forwarding tables that were read from files.
type Tables struct {
	LFTs     topology.LFTs // nil for a switch with no table
	Files    []string      // that held them
	Warnings []string
}

// LoadLFTs is ReadLFTs for one or more files. A folder stands for those of its own files that hold tables.
func LoadLFTs(t *topology.Topology, paths ...string) (tables Tables, err error) {
	tables.LFTs, tables.Warnings, err = readLFTs(strings.Join(paths, ", "), t, func(tr *tableReader) error {
		for _, path := range paths {
			files, err := tr.filesAt(path)
			if err != nil {
				return err
			}
			tables.Files = append(tables.Files, files...)
		}
		return tr.EachOf(tables.Files, func(file *os.File) error {
			defer tr.close() // so that rows with no heading do not join the last table of the file before
			return tr.read(file)
		})
	})
	return tables, err
}

// filesAt returns the files of tables in a folder, or else path itself.
func (tr *tableReader) filesAt(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	folder := lines.File{Name: path}
	if len(entries) > maxTableFiles {
		return nil, folder.ErrorAt(0, "the folder has more than %d files, which is the limit; check that this is the right folder", maxTableFiles)
	}
	var others []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := filepath.Join(path, entry.Name())
		kind, err := kindOfFile(file)
		switch {
		case err != nil:
			return nil, err
		case kind.Role == filekind.Tables:
			files = append(files, file)
		default:
			others = append(others, printable(entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, folder.ErrorAt(0, "no file in this folder holds forwarding tables; name the folder that has opensm-lfts.dump, or the output of dump_fts or ibroute")
	}
	if len(others) > 0 {
		tr.WarnAt(0, "skipped what holds no forwarding table: %s", firstFew(others))
	}
	return files, nil
}

// kindOfFile opens only a regular file, since a pipe would wait for a writer.
func kindOfFile(path string) (*filekind.Kind, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return filekind.Unknown, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	kind, _ := filekind.Peek(file, filekind.Tables)
	return kind, nil
}

func firstFew(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
