// Package outfile writes output files that appear whole or not at all.
//
// A regular file is written under a temporary name beside it and then renamed.
// Devices, pipes and the standard streams cannot be replaced, so they are written directly.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is an output that has been checked. Commit keeps what was written, and
// Discard, which is safe to defer, drops it.
type File struct {
	name   string      // as the user gave it
	target string      // what Commit replaces; empty if the output is written directly
	old    fs.FileInfo // the file that is being replaced, if any
	file   *os.File    // made on the first write, so that a killed run leaves nothing behind
	err    error       // the first failure; no Commit succeeds after it
}

// Create checks that path can be written and is none of the inputs, without
// changing it. The path "-" is standard output. A FIFO waits here for its reader.
func Create(path string, inputs ...fs.FileInfo) (*File, error) {
	f := &File{name: path}
	if err := f.prepare(inputs); err != nil {
		return nil, f.fail(err)
	}
	return f, nil
}

func (f *File) prepare(inputs []fs.FileInfo) error {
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
		err = f.openExisting(info, inputs)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil || f.file != nil {
		return err
	}
	if f.target, err = followLinks(f.name); err != nil {
		return err
	}
	probe, err := f.createTemporary()
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

var errFolder = errors.New("it is a folder; name a file in it")

// openExisting sets f.file if the output must be written directly.
func (f *File) openExisting(info fs.FileInfo, inputs []fs.FileInfo) error {
	if info.IsDir() {
		return errFolder
	}
	for _, input := range inputs {
		if info.Mode().IsRegular() && os.SameFile(info, input) {
			return errors.New("it is an input of this command; choose another name")
		}
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
			f.file = stream
			return nil
		}
	}
	// A rename would replace even a read-only file, so ask for leave to write.
	file, err := os.OpenFile(f.name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || strings.HasPrefix(f.name, "/dev/fd/") {
		f.file = file
		return nil
	}
	f.old = info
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

// createTemporary differs from os.CreateTemp in that the umask decides the permissions.
func (f *File) createTemporary() (*os.File, error) {
	name := filepath.Join(filepath.Dir(f.target), ".ibchip-"+rand.Text()[:12]+".tmp")
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// IsStdout reports whether the output is standard output, under whatever name.
func (f *File) IsStdout() bool { return f.file == os.Stdout }

// Write is not buffered.
func (f *File) Write(p []byte) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	n, err := f.file.Write(p)
	return n, f.fail(err)
}

func (f *File) open() error {
	if f.err != nil || f.file != nil {
		return f.err
	}
	var err error
	if f.file, err = f.createTemporary(); err == nil && f.old != nil {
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
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return f.fail(err)
	}
	f.file = nil
	return nil
}

// Discard closes the output and removes whatever was not committed.
func (f *File) Discard() {
	if f.file != nil && f.file != os.Stdout && f.file != os.Stderr {
		_ = f.file.Close() // its contents are either safe or unwanted
		if f.target != "" {
			_ = os.Remove(f.file.Name())
		}
	}
	f.file = nil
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
