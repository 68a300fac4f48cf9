package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the command.
func TestMain(m *testing.M) {
	if os.Getenv("AS_IBCHIP") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func ibchip(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), "AS_IBCHIP=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("ibchip %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func wantAll(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func TestTheCommandKnowsEveryExtension(t *testing.T) {
	const scenario = "../all.yaml"
	folder := t.TempDir()
	trace := filepath.Join(folder, "all.trace")
	wantAll(t, ibchip(t, "run", scenario, "--check", "--html", filepath.Join(folder, "all.html")), "greedy", "In the model", "through_3", "token")
	ibchip(t, "golden", "record", scenario, trace)
	ibchip(t, "golden", "check", trace)
	wantAll(t, ibchip(t, "sweep", scenario, "--vary", "chip.allocator=islip,greedy", "--out", filepath.Join(folder, "sweep")), "greedy")
	sized := ibchip(t, "size", "long-cable", "--set", "chip={ports: 2, model: output-queued}", "--set", "links=[]", "--set", "run={warmup: 5us, duration: 20us}",
		"--set", "traffic=[{from: 0, to: 1, load: 1}]", "--target", "throughput>=0.9")
	wantAll(t, sized, "Answer", "has no closed form")
	if strings.Contains(sized, "Pipeline") {
		t.Errorf("the built-in chip's closed form is given for a model:\n%s", sized)
	}
	wantAll(t, ibchip(t, "schema"), `"greedy"`, `"priority"`, `"output-queued"`)
}
