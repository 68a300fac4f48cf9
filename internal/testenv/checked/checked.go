// Package checked turns the invariant checker on for every run of a test binary that imports it.
package checked

import (
	"runtime/debug"
	"testing"

	"github.com/ibchip/ibchip/internal/model"
)

func init() {
	model.CheckEveryRun = true
	debug.SetGCPercent(400) // thousands of short runs on a small heap would keep the collector busy
}

// Off lets a test that is not parallel run the engine with no probe attached.
func Off(tb testing.TB) {
	model.CheckEveryRun = false
	tb.Cleanup(func() { model.CheckEveryRun = true })
}
