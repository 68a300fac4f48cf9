package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/profile"
)

// profileKind is the value of --profile; empty is none.
type profileKind string

var profileModes = map[profileKind]func(*profile.Profile){
	"cpu": profile.CPUProfile,
	"mem": profile.MemProfileAllocs,
}

func (k *profileKind) String() string { return string(*k) }
func (*profileKind) Type() string     { return "cpu|mem" }

func (k *profileKind) Set(text string) error {
	if profileModes[profileKind(text)] == nil {
		return errors.New("choose cpu or mem")
	}
	*k = profileKind(text)
	return nil
}

// start begins profiling into a new temporary folder, where it can overwrite nothing.
func (k *profileKind) start(stderr io.Writer) (stop func(), err error) {
	kind := *k
	if kind == "" {
		return func() {}, nil
	}
	// Made here because the library exits the process if it cannot make one.
	folder, err := os.MkdirTemp("", "ibchip-profile-")
	if err != nil {
		return nil, fmt.Errorf("cannot write the profile: %w; set TMPDIR to a writable folder", err)
	}
	running := profile.Start(profileModes[kind], profile.ProfilePath(folder), profile.NoShutdownHook, profile.Quiet)
	return func() {
		if kind == "mem" {
			runtime.GC() // the profile covers allocations only up to the last collection
		}
		running.Stop()
		fmt.Fprintf(stderr, "ibchip: %s profile written; read it with: go tool pprof -top %s\n",
			kind, filepath.Join(folder, string(kind)+".pprof"))
	}, nil
}
