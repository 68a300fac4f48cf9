// Package shell runs a command line that the user typed, and leaves no process behind.
package shell

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"
)

// pipeDelay is how long Wait lets other processes hold the command's output open once the command has ended.
const pipeDelay = time.Second

// Command prepares line to be run by the system's shell, in a process group of its own, which Ctrl-C
// does not reach. Cancelling ctx kills the group. So does end, which the caller must call when it is
// done with the command, started or not, and may call again. On Unix the group is also killed when
// this process dies, however it dies.
//
// Wait returns exec.ErrWaitDelay if the command succeeded but left a process that holds its output open.
func Command(ctx context.Context, line string) (cmd *exec.Cmd, end func(), err error) {
	cmd, end, err = command(ctx, line)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start a shell: %w", err)
	}
	cmd.WaitDelay = pipeDelay
	return cmd, sync.OnceFunc(end), nil
}
