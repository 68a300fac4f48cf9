package cli

import (
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	progressDelay = time.Second // shorter work shows no bar
	progressSteps = 1000
)

// progress is a bar that appears once the work has lasted a while, and leaves no trace.
type progress struct {
	out   io.Writer // nil unless it is a terminal
	start time.Time
	bar   *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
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
