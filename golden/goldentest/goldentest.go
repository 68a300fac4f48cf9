// Package goldentest pins scenarios to golden traces in go test.
//
// With the flag -update its functions rewrite the traces instead of checking them.
// Importing the package defines no flag, so a test's own boolean -update is honoured
// and never clashes. A package that has none calls DefineUpdateFlag from an init function.
package goldentest

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
)

const updateFlag = "update"

// DefineUpdateFlag defines -update, unless it is defined already.
// Call it from an init function, which runs after the package's variables have defined their flags.
func DefineUpdateFlag() {
	if flag.Lookup(updateFlag) == nil {
		flag.Bool(updateFlag, false, "rewrite the golden traces")
	}
}

func updating() bool {
	f := flag.Lookup(updateFlag)
	if f == nil {
		return false
	}
	on, _ := strconv.ParseBool(f.Value.String())
	return on
}

// Pin fails the test unless the trace at path is that of the scenario s. With -update it records it, and makes its folder.
func Pin(t testing.TB, s *bench.Scenario, path string) {
	t.Helper()
	if updating() {
		record(t, s, path)
	} else if err := sameScenario(s, path); err != nil {
		fail(t, err)
	} else {
		Check(t, path)
	}
}

// Check fails the test unless the trace at path is what its own scenario gives now.
// With -update it records a trace that fails again from its header, and keeps its comments.
func Check(t testing.TB, path string) {
	t.Helper()
	_, err := golden.Check(t.Context(), path, options())
	if err == nil {
		return
	}
	if !updating() {
		fail(t, err)
		return
	}
	s, err := golden.Scenario(path)
	if err != nil {
		t.Error(err)
		return
	}
	record(t, s, path)
}

// CheckAll runs Check, as a subtest, on each file that matches a pattern of filepath.Glob. It fails if none does.
func CheckAll(t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	if len(paths) == 0 {
		t.Fatalf("no trace matches %s; record one with 'ibchip golden record'", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { Check(t, path) })
	}
}

func options() bench.Options { return bench.Options{Check: true} }

func record(t testing.TB, s *bench.Scenario, path string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		_, err = golden.Record(t.Context(), path, s, options())
	}
	if err != nil {
		t.Error(err)
	}
}

var errOtherScenario = errors.New("it was recorded from another scenario")

// sameScenario resolves both with this release, so that a key added since the recording makes no difference.
// Where s leaves its window to the run, the trace's own counts. A trace of a version 1 scenario pins what s meant then.
func sameScenario(s *bench.Scenario, path string) error {
	recorded, err := golden.Scenario(path)
	if err != nil {
		return err
	}
	was, err := recorded.MarshalJSON()
	if err != nil {
		return err
	}
	is, err := withWindowOf(s, was)
	if err != nil || bytes.Equal(was, is) {
		return err
	}
	if earlier, err := s.With("version=1"); err == nil && recorded.Version() == 1 {
		if meant, err := earlier.MarshalJSON(); err == nil && bytes.Equal(was, meant) {
			return nil
		}
	}
	return fmt.Errorf("%s: %w\n  recorded  %s\n  now       %s", path, errOtherScenario, was, is)
}

// withWindowOf returns s filled in, with the times of another filled-in scenario in place of auto.
func withWindowOf(s *bench.Scenario, other []byte) ([]byte, error) {
	var own, given struct {
		Run struct{ Warmup, Duration string }
	}
	document, err := s.MarshalJSON()
	if err = errors.Join(err, json.Unmarshal(document, &own), json.Unmarshal(other, &given)); err != nil {
		return nil, err
	}
	var sets []string
	if own.Run.Warmup == "auto" {
		sets = append(sets, "run.warmup="+given.Run.Warmup)
	}
	if own.Run.Duration == "auto" {
		sets = append(sets, "run.duration="+given.Run.Duration)
	}
	if fixed, err := s.With(sets...); err == nil {
		return fixed.MarshalJSON()
	}
	return document, nil // that window does not suit it, so they differ
}

func fail(t testing.TB, err error) {
	t.Helper()
	_, differs := errors.AsType[*golden.Mismatch](err)
	switch {
	case !differs && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errOtherScenario):
		t.Error(err)
	case flag.Lookup(updateFlag) == nil:
		t.Errorf("%v\nIf that is intended, call goldentest.DefineUpdateFlag from an init function and run go test -update.", err)
	default:
		t.Errorf("%v\nIf that is intended, run go test -update and read the difference.", err)
	}
}
