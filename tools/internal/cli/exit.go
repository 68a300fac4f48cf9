package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// exitError is an error with a status of its own. Any other is bad usage or input.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

var (
	errRetries     = &exitError{exitFailed, "a reliable connection ran out of retries"}
	errDeadlock    = &exitError{exitFailed, "the run ended in a deadlock"}
	errStuck       = &exitError{exitFailed, "a workload is stuck"}
	errWrongResult = &exitError{exitFailed, "a collective left some host with a wrong vector"}
	errInterrupted = &exitError{exitInterrupted, "interrupted"}
)

// complain prints err, if there is one, and returns the exit status.
func complain(stderr io.Writer, err error) int {
	if unlessClosedPipe(err) == nil {
		return 0
	}
	prefix := "ibchip: "
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\t", "\n  ")) {
		fmt.Fprintln(stderr, prefix+escape.Text(strings.TrimSuffix(line, "\n")))
		prefix = ""
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if errors.Is(err, bench.ErrCheck) {
		return exitFailed
	}
	return exitBadInput
}

// internalError stands in for Go's own report of a panic, whose status would blame the input.
// Call it while recovering, when the stack still shows where the panic began.
func internalError(fault string) error {
	advice := "This is a bug in ibchip, or in an extension built into it. Please report it with the scenario; IBCHIP_DEBUG=1 prints the stack."
	if os.Getenv("IBCHIP_DEBUG") != "" {
		advice = string(debug.Stack())
	}
	return &exitError{exitFailed, "internal error: " + fault + "\n" + advice}
}

// unlessClosedPipe drops the error of a reader that has seen enough, as head has.
func unlessClosedPipe(err error) error {
	const windowsPipeClosing, windowsPipeBroken = syscall.Errno(232), syscall.Errno(109)
	if errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsPipeClosing) || errors.Is(err, windowsPipeBroken)) {
		return nil
	}
	return err
}
