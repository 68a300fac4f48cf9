//go:build windows

package shell

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

func command(ctx context.Context, line string) (*exec.Cmd, func(), error) {
	cmd := exec.CommandContext(ctx, "cmd")
	// cmd has quoting rules of its own. With /S it takes all between the outer quotes as it is.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		tree := exec.CommandContext(context.WithoutCancel(ctx), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid))
		return tree.Run()
	}
	return cmd, func() {
		if cmd.Process != nil {
			// WithHandle does nothing once the process has been waited for, when its number may be another's.
			_ = cmd.Process.WithHandle(func(uintptr) { _ = cmd.Cancel() })
		}
	}, nil
}

// Quote makes a path one word of a command line.
func Quote(path string) string { return `"` + path + `"` }
