package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// draft is a hidden folder beside an output, in which the output is written before it
// is renamed into place. Its process holds a lock in it. The system drops a lock
// however its holder ends, so a draft that can be locked was left by a dead process.
type draft struct {
	dir  string
	lock *flock.Flock
}

const draftSuffix = ".tmp"

// draftPrefix starts the names of this machine's drafts. Those of other machines are
// left alone, since some shared file systems keep each machine's locks to itself.
var draftPrefix = sync.OnceValue(func() string {
	host, _ := os.Hostname() // a machine without a name has the empty one
	return fmt.Sprintf(".ibchip-%08x-", crc32.ChecksumIEEE([]byte(host)))
})

func draftAt(dir string) *draft { return &draft{dir, flock.New(filepath.Join(dir, "lock"))} }

// newDraft makes and locks a draft in a folder.
func newDraft(folder string) (*draft, error) {
	removeAbandoned(folder)
	for {
		d := draftAt(filepath.Join(folder, draftPrefix()+rand.Text()[:12]+draftSuffix))
		if err := os.Mkdir(d.dir, 0o777); err != nil {
			return nil, err
		}
		locked, err := d.lock.TryLock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return d, nil // this file system has no locks, so no other process can lock the draft and remove it
		}
		// Before it was locked, another process may have removed it as abandoned.
		if _, err := os.Stat(d.lock.Path()); locked && err == nil {
			return d, nil
		}
		d.remove()
	}
}

// output is where the output is written.
func (d *draft) output() string { return filepath.Join(d.dir, "new") }

// remove deletes the draft. What it cannot delete is left to a later run.
func (d *draft) remove() {
	err := os.RemoveAll(d.dir)
	_ = d.lock.Close()
	if err != nil {
		_ = os.RemoveAll(d.dir) // Windows and NFS keep a file while it is open
	}
}

// tidied holds the folders that this process has searched. Once is enough, as a sweep writes thousands of files to one.
var tidied sync.Map

// removeAbandoned deletes the drafts that dead processes left in a folder.
func removeAbandoned(folder string) {
	folder, err := filepath.Abs(folder)
	_, done := tidied.LoadOrStore(folder, true)
	if done || err != nil {
		return
	}
	entries, _ := os.ReadDir(folder) // a folder may be writable and yet not be readable
	for _, e := range entries {
		if e.IsDir() && strings.HasPrefix(e.Name(), draftPrefix()) && strings.HasSuffix(e.Name(), draftSuffix) {
			d := draftAt(filepath.Join(folder, e.Name()))
			locked, _ := d.lock.TryLock()
			if locked {
				d.remove()
			}
		}
	}
}
