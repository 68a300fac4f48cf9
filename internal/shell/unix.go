//go:build unix

package shell

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

const sh = "/bin/sh"

// guardScript kills its process group when its input closes. Only this process holds the other end of
// that pipe, so the system closes it even after a SIGKILL. A parent-death signal would reach only
// the shell, and not the programs that it started.
const guardScript = `trap "" HUP INT TERM; read -r line; kill -s KILL 0`

func command(ctx context.Context, line string) (*exec.Cmd, func(), error) {
	guard := exec.CommandContext(context.WithoutCancel(ctx), sh, "-c", guardScript)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil { // Wait closes it
		return nil, nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, nil, err
	}
	// The group has the guard's number, which is not given out again until the guard has been waited for.
	group := guard.Process.Pid
	kill := sync.OnceFunc(func() {
		_ = syscall.Kill(-group, syscall.SIGKILL) // it fails only if the group is dead already
	})

	cmd := exec.CommandContext(ctx, sh, "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error {
		kill()
		return cmd.Process.Kill() // the command may have left the group
	}
	return cmd, func() {
		kill()
		_ = guard.Wait() // it was just killed
	}, nil
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// Quote makes text one word of a command line. An ordinary path stays as it is, so it may also stand between the user's own quotes.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
