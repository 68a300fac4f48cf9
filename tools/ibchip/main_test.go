package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"reflect"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on the PATH as ibchip, so no test has to build one.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ibchip": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":       exits,
			"json":        jsonKey,
			"same-result": sameResult,
		},
	})
}

// exits STATUS PROGRAM [ARG...] is exec with an exact exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// document fails unless the file is one JSON object and nothing else.
func document(ts *testscript.TestScript, file string) map[string]json.RawMessage {
	var keys map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &keys))
	return keys
}

// json FILE KEY prints the value of a top-level key.
func jsonKey(ts *testscript.TestScript, _ bool, args []string) {
	value, found := document(ts, args[0])[args[1]]
	if !found {
		ts.Fatalf("%s has no key %s", args[0], args[1])
	}
	_, err := ts.Stdout().Write(value)
	ts.Check(err)
}

// [!] same-result FILE FILE compares two results, apart from perf.
func sameResult(ts *testscript.TestScript, negated bool, args []string) {
	a, b := document(ts, args[0]), document(ts, args[1])
	delete(a, "perf")
	delete(b, "perf")
	if same := reflect.DeepEqual(a, b); same == negated {
		ts.Fatalf("%s and %s hold the same result: %t", args[0], args[1], same)
	}
}
