package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptible returns a context that Ctrl-C or SIGTERM cancels. Outside its
// life the signals kill, so a command never hangs on a terminal or a FIFO.
func interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C kills, but not at once: timeout(1) sends its signal twice.
	release := func() { time.AfterFunc(time.Second, stop) }
	context.AfterFunc(ctx, release)
	return ctx, func() {
		if ctx.Err() == nil {
			stop()
		}
	}
}
