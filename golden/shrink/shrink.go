// Package shrink cuts a scenario that fails a test down to a few packets that fail it in the same way.
// A test may take minutes, so it tries the likeliest cuts first. docs/reference/shrink.md gives the method.
package shrink

import (
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/bench"
)

// Test tries a scenario, which is YAML that names files by absolute paths. An error ends the search.
type Test func(ctx context.Context, scenario []byte) (Outcome, error)

// Result is the smallest failing scenario so far.
type Result struct {
	Scenario []byte  // YAML, exactly as it was tested
	Failure  Outcome // of that test
	Packets  int     // that its hosts send
	Listed   bool    // they are all in a packets list, which is all its traffic
	Before   int     // the packets of the original
	Runs     int     // of the test
}

// Errors for a test that gives nothing to shrink.
var (
	ErrPasses      = errors.New("the scenario does not fail")
	ErrAlwaysFails = errors.New("the failure does not depend on the scenario")
)

// Shrink returns the smallest scenario that it finds to fail as s does. It leaves the switches' silicon as it is.
// progress, if not nil, is called after each test once the search is under way. If ctx or an error of the test
// ends the search, Shrink returns the smallest so far, if there is one, together with the error.
func Shrink(ctx context.Context, s *bench.Scenario, test Test, progress func(Result)) (Result, error) {
	search, err := start(ctx, s, test)
	if err != nil {
		return Result{}, err
	}
	if progress != nil {
		search.progress = progress
		progress(search.result())
	}
	listed := search.list()
	if !listed && search.shrinkGenerated() {
		listed = search.list()
	}
	if listed {
		search.shrinkList()
	} else {
		search.dropSettings()
	}
	return search.result(), search.err
}

// start makes sure that the original fails, and that it is to blame.
func start(ctx context.Context, original *bench.Scenario, test Test) (*search, error) {
	doc, err := documentOf(original)
	if err != nil {
		return nil, err
	}
	s := &search{ctx: ctx, test: test, progress: func(Result) {}, net: original.Network(), outcomes: map[digest]Outcome{}}
	s.best.doc = doc
	if s.best.text, err = doc.text(); err != nil {
		return nil, err
	}
	s.best.failure = s.run(s.best.text)
	switch {
	case s.err != nil:
		return nil, s.err
	case s.best.failure.Status == 0:
		return nil, ErrPasses
	}
	s.wanted = s.best.failure
	always := s.failsRegardless()
	switch {
	case s.err != nil:
		return nil, s.err
	case always:
		return nil, fmt.Errorf("%w: with no packets, and with one ordinary packet, it also ends with %s", ErrAlwaysFails, s.wanted)
	}
	sent, err := capture(ctx, original, noLimit)
	if err != nil {
		return nil, err
	}
	s.before, s.best.packets, s.best.sent = sent.count, sent.count, sent
	return s, nil
}

// failsRegardless tries an idle chip. A test may well refuse that with the status that it gives to
// every failure, so one packet gets a say too.
func (s *search) failsRegardless() bool {
	idle := s.best.doc.withoutTraffic().untilDone()
	for _, doc := range []document{
		idle.with(scalar("0ns"), "run", "warmup").with(scalar("1us"), "run", "duration"),
		idle.withPackets([]packet{{size: smallPayload, keys: keys{keyTo: "1"}}}),
	} {
		text, err := doc.text()
		if err != nil {
			s.err = err
		}
		if !s.run(text).like(s.wanted) {
			return false
		}
	}
	return true
}
