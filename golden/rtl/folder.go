package rtl

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ibchip/ibchip/internal/outfile"
)

const (
	manifestName  = "manifest.json"
	formatName    = "ibchip-export"
	formatVersion = 1
)

type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Summary
	Files map[string]string `json:"files"` // the SHA-256 of each
}

// folder is written beside its target, and takes its place when it is whole.
type folder struct {
	*outfile.Folder
	target string
	sums   map[string]string
	err    error // the first; nothing is written after it
}

func newFolder(dir string) (*folder, error) {
	if dir == "" {
		return nil, errors.New("the folder's name is empty; name a new folder")
	}
	target, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	if err := replaceable(target); err != nil {
		return nil, err
	}
	here, _ := os.Stat(".")
	if there, err := os.Stat(target); err == nil && os.SameFile(here, there) {
		return nil, errors.New("an export replaces its folder, so it cannot go to the working directory; name a new folder")
	}
	draft, err := outfile.CreateFolder(target)
	if err != nil {
		return nil, fmt.Errorf("cannot make %s: %w; name a folder inside one that exists and is writable", dir, errors.Unwrap(err))
	}
	return &folder{Folder: draft, target: target, sums: map[string]string{}}, nil
}

// replaceable fails unless all that dir holds is an earlier export's, unchanged.
func replaceable(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; name a new folder", err)
	}
	var old manifest
	if info, err := os.Lstat(filepath.Join(dir, manifestName)); err == nil && info.Mode().IsRegular() {
		text, err := os.ReadFile(filepath.Join(dir, manifestName))
		if err != nil || json.Unmarshal(text, &old) != nil {
			old = manifest{}
		}
	}
	for _, e := range entries {
		ours := old.Format == formatName && e.Type().IsRegular()
		if ours && e.Name() != manifestName {
			want, listed := old.Files[e.Name()]
			ours = listed && sumOf(filepath.Join(dir, e.Name())) == want
		}
		if !ours {
			return fmt.Errorf("%s holds %q, which is not as an export left it; move that away or name a new folder", dir, e.Name())
		}
	}
	return nil
}

func sumOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (f *folder) write(name string, fill func(w *bufio.Writer)) {
	if f.err != nil {
		return
	}
	file, err := os.Create(f.Path(name))
	if err != nil {
		f.err = err
		return
	}
	sum := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(file, sum), 1<<16)
	fill(w)
	f.err = errors.Join(f.err, w.Flush(), file.Close())
	f.sums[name] = hex.EncodeToString(sum.Sum(nil))
}

func (f *folder) copy(name string, text []byte) {
	f.write(name, func(w *bufio.Writer) { _, _ = w.Write(text) }) // Flush reports the error
}

func (f *folder) commit(s Summary) error {
	f.write(manifestName, func(w *bufio.Writer) {
		e := json.NewEncoder(w)
		e.SetIndent("", "  ")
		f.err = e.Encode(manifest{formatName, formatVersion, s, f.sums})
	})
	if f.err != nil {
		return f.err
	}
	// The run may have been long, so look again.
	if err := replaceable(f.target); err != nil {
		return err
	}
	return f.Commit()
}
