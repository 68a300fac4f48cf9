package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/profile"
)

var profileModes = map[string]func(*profile.Profile){"cpu": profile.CPUProfile, "mem": profile.MemProfileAllocs}

// startProfile profiles into a new temporary folder, where it can overwrite nothing. The kind "" is no profile.
func startProfile(kind string, stderr io.Writer) (stop func(), err error) {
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
			kind, filepath.Join(folder, kind+".pprof"))
	}, nil
}
