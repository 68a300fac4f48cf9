// Package outfile writes files and folders that appear whole or not at all.
//
// A regular file or a folder is written in a hidden folder beside it and then renamed.
// Devices, pipes and the standard streams cannot be replaced, so they are written directly.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// File is an output that has been checked. Commit keeps what was written, and
// Discard, which is safe to defer, drops it.
type File struct {
	name   string      // as the user gave it
	target string      // what Commit replaces; empty if the output is written directly
	old    fs.FileInfo // what is there now, if anything
	file   *os.File
	draft  *draft // holds file; made on the first write, so that most killed runs leave nothing behind
	err    error  // the first failure; no Commit succeeds after it
}

// Create checks that path can be written and is not guarded, without
// changing it. The path "-" is standard output. A FIFO waits here for its reader.
func Create(path string, guard Guard) (*File, error) {
	f := &File{name: path}
	if err := f.prepare(guard); err != nil {
		return nil, f.fail(err)
	}
	return f, nil
}

// Write is Create, then fill with a buffered writer, then Commit.
func Write(path string, guard Guard, fill func(io.Writer) error) error {
	f, err := Create(path, guard)
	if err != nil {
		return err
	}
	defer f.Discard()
	w := bufio.NewWriter(f)
	if err := cmp.Or(fill(w), w.Flush()); err != nil {
		return err
	}
	return f.Commit()
}

func (f *File) prepare(guard Guard) error {
	switch {
	case f.name == "-":
		f.file = os.Stdout
		return nil
	case f.name == "":
		return errors.New("the file name is empty")
	case os.IsPathSeparator(f.name[len(f.name)-1]):
		return errFolder
	}
	info, err := os.Stat(f.name)
	if err == nil {
		err = f.openExisting(info, guard)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil || f.file != nil {
		return err
	}
	if f.target, err = followLinks(f.name); err != nil {
		return err
	}
	if f.target, err = filepath.Abs(f.target); err != nil {
		return err
	}
	trial, err := newDraft(filepath.Dir(f.target))
	if err == nil {
		trial.remove()
	}
	return err
}

var errFolder = errors.New("it is a folder; name a file in it")

// openExisting sets f.file if the output must be written directly.
func (f *File) openExisting(info fs.FileInfo, guard Guard) error {
	if info.IsDir() {
		return errFolder
	}
	if err := guard.check(f.name); err != nil {
		return err
	}
	f.old = info
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
			f.file = stream
			return nil
		}
	}
	// A rename would replace even a read-only file, so check that it may be written.
	file, err := os.OpenFile(f.name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || strings.HasPrefix(f.name, "/dev/fd/") {
		f.file = file
		return nil
	}
	return file.Close()
}

// followLinks returns the file that path leads to, which need not exist yet.
// The caller's Stat has ruled out a loop of links.
func followLinks(path string) (string, error) {
	for {
		folder, name := filepath.Split(path)
		resolved, err := filepath.EvalSymlinks(folder + ".")
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the folder %s does not exist", filepath.Clean(folder))
		} else if err != nil {
			return "", err
		}
		path = filepath.Join(resolved, name)
		if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = resolved + string(filepath.Separator) + path
		}
	}
}

// IsStdout reports whether the output is standard output, under whatever name.
func (f *File) IsStdout() bool { return f.file == os.Stdout }

// Same reports whether two outputs are one file, under whatever names.
func (f *File) Same(other *File) bool {
	if f.old != nil || other.old != nil || f.target == "" || other.target == "" {
		return os.SameFile(f.old, other.old)
	}
	here, _ := os.Stat(filepath.Dir(f.target))
	there, _ := os.Stat(filepath.Dir(other.target))
	a, b := filepath.Base(f.target), filepath.Base(other.target)
	ignoresCase := runtime.GOOS == "windows" || runtime.GOOS == "darwin"
	return os.SameFile(here, there) && (a == b || ignoresCase && strings.EqualFold(a, b))
}

// Write is not buffered. If it fails, the file is discarded at once: other outputs may need its room on the disk.
func (f *File) Write(p []byte) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	n, err := f.file.Write(p)
	if err != nil {
		_ = f.fail(err)
		f.Discard()
	}
	return n, f.err
}

func (f *File) open() error {
	if f.err != nil || f.file != nil {
		return f.err
	}
	var err error
	if f.draft, err = newDraft(filepath.Dir(f.target)); err != nil {
		return f.fail(err)
	}
	f.file, err = os.Create(f.draft.output())
	if err == nil && f.old != nil {
		err = f.file.Chmod(f.old.Mode().Perm())
	}
	return f.fail(err)
}

// Commit puts the file in place, unless a write failed.
func (f *File) Commit() error {
	defer f.Discard()
	if err := f.open(); err != nil || f.target == "" {
		return err
	}
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return f.fail(err)
	}
	return f.fail(os.Rename(f.draft.output(), f.target))
}

// Discard closes the output and removes whatever was not committed.
func (f *File) Discard() {
	if f.file != nil && f.file != os.Stdout && f.file != os.Stderr {
		_ = f.file.Close() // its contents are either safe or unwanted
	}
	if f.draft != nil {
		f.draft.remove()
		f.draft = nil
	}
	_ = f.fail(fs.ErrClosed)
}

// fail records the first error, in terms of the user's path instead of the temporary one.
func (f *File) fail(err error) error {
	if err != nil && f.err == nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		f.err = fmt.Errorf("cannot write %q: %w", f.name, err)
	}
	return f.err
}
