package shrink

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ibchip/ibchip/internal/shell"
)

// A candidate may take patience times as long as the original, and at least leastTimeout.
const (
	patience     = 10
	leastTimeout = time.Minute
)

// The statuses that a shell gives of its own.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128 // plus the signal
)

// Command is a Test that a shell runs, in the working directory. It serves one search, whose first test is the original's.
type Command struct {
	// Line has {} for the path of the scenario. Without one, the path is added as the last argument.
	Line string
	// Timeout ends a run, which then counts as a pass. If it is 0, the first run has no limit, and its time sets one.
	Timeout time.Duration
	// TimedOut counts the runs that were ended so.
	TimedOut int

	started bool
}

// Test implements Test.
func (c *Command) Test(ctx context.Context, scenario []byte) (Outcome, error) {
	dir, err := os.MkdirTemp("", "ibchip-shrink-")
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }() // what the command made undeletable is not worth the search
	path, err := filepath.Abs(filepath.Join(dir, "candidate.yaml"))
	if err != nil {
		return Outcome{}, err
	}
	if err := os.WriteFile(path, scenario, 0o600); err != nil {
		return Outcome{}, err
	}

	limited, cancel := ctx, func() {}
	if c.Timeout != 0 {
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
	}
	defer cancel()
	began, first := time.Now(), !c.started
	c.started = true
	outcome, err := runLine(limited, c.lineFor(path))
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case limited.Err() != nil && first:
		return Outcome{}, fmt.Errorf("the command did not end within %v on the original; allow more time or, to shrink a hang, start the command with timeout(1)", c.Timeout)
	case limited.Err() != nil:
		c.TimedOut++
		return Outcome{}, nil
	case err != nil:
		return Outcome{}, err
	case outcome.Status == statusCannotRun || outcome.Status == statusNotFound:
		return Outcome{}, fmt.Errorf("the shell cannot find or run a part of the command, which ends with %s", outcome)
	case c.Timeout == 0:
		c.Timeout = max(patience*time.Since(began), leastTimeout).Round(time.Second)
	}
	return outcome, nil
}

func (c *Command) lineFor(path string) string {
	if !strings.Contains(c.Line, "{}") {
		return strings.TrimSpace(c.Line) + " " + shell.Quote(path)
	}
	return strings.ReplaceAll(c.Line, "{}", shell.Quote(path))
}

func runLine(ctx context.Context, line string) (Outcome, error) {
	cmd, end, err := shell.Command(ctx, line)
	if err != nil {
		return Outcome{}, err
	}
	defer end()
	var out output
	cmd.Stdout, cmd.Stderr = &out, &out
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return Outcome{}, fmt.Errorf("cannot start the command: %w", err)
	}
	status := cmd.ProcessState.ExitCode()
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status = statusSignalled + int(wait.Signal())
	}
	return Outcome{status, out.message()}, nil
}

// output keeps the first line that names a rule, and the end of all that a command prints.
type output struct {
	ruleLine string
	tail     []byte
}

const (
	tailBytes = 4096
	tailLines = 5
)

func (o *output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		o.tail = append(o.tail, part...)
		if bytes.HasSuffix(part, []byte("\n")) {
			o.endLine()
		}
		o.tail = o.tail[max(len(o.tail)-tailBytes, 0):]
	}
	return len(p), nil
}

func (o *output) endLine() {
	line := bytes.TrimSpace(o.tail)
	line = line[bytes.LastIndexByte(line, '\n')+1:]
	if o.ruleLine == "" && rulePattern.Match(line) {
		o.ruleLine = string(line)
	}
}

func (o *output) message() string {
	o.endLine()
	if o.ruleLine != "" {
		return o.ruleLine
	}
	lines := strings.Split(strings.ReplaceAll(string(bytes.TrimSpace(o.tail)), "\r\n", "\n"), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
