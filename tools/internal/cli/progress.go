package cli

import (
	"context"
	"io"
	"math"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

const (
	progressDelay = time.Second // shorter work shows no bar
	progressSteps = 1000
)

// interruptible returns a context that Ctrl-C, SIGTERM or SIGHUP cancels. Outside its
// life the signals kill, so a command never hangs on a terminal or a FIFO.
func interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup it stays ignored
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(parent, signals...)
	// A second Ctrl-C kills, but not at once: timeout(1) sends its signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, func() {
		if ctx.Err() == nil {
			stop()
		}
	}
}

// withProgress does long work under a progress bar. If Ctrl-C makes it fail, the error is errInterrupted.
func withProgress(cmd *cobra.Command, work func(ctx context.Context, progress func(float64)) error) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	bar := newProgress(cmd.ErrOrStderr())
	defer bar.clear()
	err := work(ctx, bar.update)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// progress is a bar that appears once the work has lasted a while, and leaves no trace.
type progress struct {
	out   io.Writer // nil unless it is a terminal
	start time.Time
	bar   *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		out = nil
	}
	return &progress{out: out, start: time.Now()}
}

// update takes the share of the work that is done.
func (p *progress) update(fraction float64) {
	if p.out != nil {
		p.show(min(fraction, 1), time.Since(p.start))
	}
}

func (p *progress) show(fraction float64, elapsed time.Duration) {
	if elapsed < progressDelay {
		return
	}
	if p.bar == nil {
		// The library's own clock would miss the work that was done before the bar appeared.
		p.bar = progressbar.NewOptions(progressSteps,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = p.bar.Set(int(fraction * progressSteps)) // a lost bar must not end the run
	p.bar.Describe(timeLeft(fraction, elapsed))
}

func timeLeft(fraction float64, elapsed time.Duration) string {
	left := elapsed.Seconds() * (1 - fraction) / fraction
	if left > math.MaxInt32 { // nothing done yet, or next to nothing
		return "simulating"
	}
	return (time.Duration(math.Ceil(left)) * time.Second).String() + " left"
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in show
	}
}
