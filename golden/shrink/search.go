package shrink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// search holds the smallest failing scenario, and tries candidates to replace it.
type search struct {
	ctx      context.Context
	test     Test
	progress func(Result)

	net    *sim.Network // of the original
	wanted Outcome
	before int

	best     failing
	outcomes map[digest]Outcome // so that no text is tested twice
	err      error              // once it is set, no candidate is tried, and so every pass soon ends
}

type digest [sha256.Size]byte

// failing is a scenario that fails as the original does.
type failing struct {
	doc     document
	list    []packet  // in order of time. If there are any, they are the traffic, and doc has none
	sent    *captured // otherwise, what the model's hosts send
	packets int
	text    []byte
	failure Outcome
}

func (s *search) result() Result {
	return Result{s.best.text, s.best.failure, s.best.packets, s.best.list != nil, s.before, len(s.outcomes)}
}

// run tests a text, unless that has been done.
func (s *search) run(text []byte) Outcome {
	key := sha256.Sum256(text)
	outcome, known := s.outcomes[key]
	if known || s.stopped() {
		return outcome
	}
	outcome, err := s.test(s.ctx, text)
	s.err = cmp.Or(s.ctx.Err(), err)
	if s.err != nil {
		return Outcome{}
	}
	s.outcomes[key] = outcome
	return outcome
}

func (s *search) stopped() bool {
	s.err = cmp.Or(s.err, s.ctx.Err())
	return s.err != nil
}

// read returns nil for a document that is no valid scenario.
func (s *search) read(doc document) ([]byte, *bench.Scenario) {
	if s.stopped() {
		return nil, nil
	}
	text, err := doc.text()
	if err != nil {
		s.err = err
		return nil, nil
	}
	scenario, _ := bench.Parse("candidate", text) // many cuts give no scenario, and cost no run
	return text, scenario
}

// parse is read, but also returns nil for a scenario of other silicon.
func (s *search) parse(doc document) ([]byte, *bench.Scenario) {
	text, scenario := s.read(doc)
	if scenario == nil || !sameSilicon(scenario.Network(), s.net) {
		return nil, nil
	}
	return text, scenario
}

// tryList makes a list of packets, with the settings of doc, the best if it fails in the same way.
func (s *search) tryList(doc document, list []packet) bool {
	if len(list) == 0 || s.stopped() {
		return false
	}
	text, scenario := s.parse(doc.withPackets(list))
	return scenario != nil && s.adopt(failing{doc: doc, list: list, packets: len(list), text: text})
}

// tryPackets is tryList with the best's settings.
func (s *search) tryPackets(list []packet) bool { return s.tryList(s.best.doc, list) }

// try is tryList with the best's packets or, if it has no list, with the traffic of doc, which must send no more.
func (s *search) try(doc document) bool {
	if s.best.list != nil {
		return s.tryList(doc, s.best.list)
	}
	text, scenario := s.parse(doc)
	if scenario == nil {
		return false
	}
	sent, err := capture(s.ctx, scenario, s.best.packets)
	if err != nil && !errors.Is(err, errTooMany) {
		s.err = err
	}
	return err == nil && sent.count > 0 && s.adopt(failing{doc: doc, sent: sent, packets: sent.count, text: text})
}

func (s *search) adopt(candidate failing) bool {
	runs := len(s.outcomes)
	candidate.failure = s.run(candidate.text)
	same := candidate.failure.like(s.wanted)
	if same {
		s.best = candidate
	}
	if len(s.outcomes) > runs {
		s.progress(s.result())
	}
	return same
}

// changesSilicon reports whether a document is a valid scenario for other switches than the original's.
func (s *search) changesSilicon(doc document) bool {
	_, scenario := s.read(doc.withoutTraffic().untilDone())
	return scenario != nil && !sameSilicon(scenario.Network(), s.net)
}
