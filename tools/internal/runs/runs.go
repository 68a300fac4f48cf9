// Package runs runs many scenarios and seeds side by side, for the commands that need more than one run.
package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Pool limits how many runs are under way at once. Goroutines may share it.
type Pool struct{ slots chan struct{} }

// NewPool returns a pool for so many runs at once.
func NewPool(jobs int) *Pool { return &Pool{make(chan struct{}, jobs)} }

// Run waits for its turn, and runs a scenario with a seed and some more KEY=VALUE settings.
// It chooses options.Workers itself. If ctx ends, it returns ctx's error and no partial result.
func (p *Pool) Run(ctx context.Context, s *bench.Scenario, seed uint64, options bench.Options, sets ...string) (result *bench.Result, err error) {
	p.slots <- struct{}{}
	defer func() {
		<-p.slots
		if fault := recover(); fault != nil { // the command recovers only from a panic in its own goroutine
			err = fmt.Errorf("%w: this is a bug in ibchip, or in an extension built into it; please report it: %v\n%s", bench.ErrCheck, fault, debug.Stack())
		}
	}()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s, err = s.With(append(sets, fmt.Sprint("run.seed=", seed))...)
	if err != nil {
		return nil, err
	}
	options.Workers = 1
	if cap(p.slots) == 1 {
		options.Workers = 0 // a run that is alone may take every core
	}
	result, err = bench.Run(ctx, s, options)
	if err == nil && result.Status == bench.StatusInterrupted {
		return nil, ctx.Err()
	}
	return result, err
}

// Vary is [bench.Scenario.With] for settings that a command makes itself. Its error does not blame a --set, which the user never typed.
func Vary(s *bench.Scenario, sets ...string) (*bench.Scenario, error) {
	varied, err := s.With(sets...)
	if located, ok := errors.AsType[*bench.ScenarioError](err); ok && slices.Contains(sets, strings.TrimPrefix(located.File, "--set ")) {
		bare := *located
		bare.File = ""
		return nil, &bare
	}
	return varied, err
}

// Auto is the value of run.warmup or run.duration that lets a run find its own.
const Auto = "auto"

// Window is run.warmup and run.duration, as a scenario writes them.
type Window struct {
	Warmup   string `json:"warmup"`
	Duration string `json:"duration"`
}

// Auto reports whether a run has to find a part of the window.
func (w Window) Auto() bool { return w.Warmup == Auto || w.Duration == Auto }

// Sets returns the KEY=VALUE settings that give a scenario this window.
func (w Window) Sets() []string {
	return []string{"run.warmup=" + w.Warmup, "run.duration=" + w.Duration}
}

// Times returns the two as times, with 0 for auto and until-done.
func (w Window) Times() (warmup, duration units.Duration) {
	warmup, _ = quantity.ParseDuration(w.Warmup)
	duration, _ = quantity.ParseDuration(w.Duration)
	return warmup, duration
}

// End returns the sum of [Window.Times].
func (w Window) End() units.Duration {
	warmup, duration := w.Times()
	return warmup + duration
}

// Settings is the run section of a scenario.
type Settings struct {
	Window
	Seed       uint64
	MaxPackets int64 `json:"max_packets"` // 0 unless some of the window is auto
}

// SettingsOf reads a filled-in scenario: a *bench.Scenario, or the one in a result.
func SettingsOf(scenario json.Marshaler) (Settings, error) {
	var keys struct{ Run Settings }
	document, err := scenario.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(document, &keys)
	}
	return keys.Run, err
}
