package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Folder is a folder of outputs that appear together. Commit keeps them, and
// Discard, which is safe to defer, drops them.
type Folder struct {
	target string
	draft  *draft
}

// CreateFolder starts an empty folder that will take the place of target.
func CreateFolder(target string) (*Folder, error) {
	d, err := newDraft(filepath.Dir(target))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(d.output(), 0o777); err != nil {
		d.remove()
		return nil, err
	}
	return &Folder{target, d}, nil
}

// Path returns where to write one of the folder's files.
func (f *Folder) Path(name string) string { return filepath.Join(f.draft.output(), name) }

// Commit puts the folder in place. It deletes whatever was there, so the caller must have checked that.
func (f *Folder) Commit() error {
	defer f.Discard()
	old := filepath.Join(f.draft.dir, "old")
	if err := os.Rename(f.target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(f.draft.output(), f.target)
	if err != nil {
		_ = os.Rename(old, f.target) // there may have been none
	}
	return err
}

// CommitNew puts the folder in place unless one with files is there. Of several rivals, only one succeeds.
func (f *Folder) CommitNew() error {
	defer f.Discard()
	return os.Rename(f.draft.output(), f.target)
}

// Discard removes whatever was not committed.
func (f *Folder) Discard() { f.draft.remove() }
