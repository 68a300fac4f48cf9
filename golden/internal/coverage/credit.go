package coverage

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// counterSpan is the blocks after which FCCL and FCTBS wrap.
const counterSpan = 4096

// input is the credit of one VL of an input.
type input struct {
	limit     fate.Blocks // the last FCCL
	held      fate.Blocks // of the packets that must leave, and have not
	overdrawn bool        // its last packet had no credit
}

// output is the credit of one VL of an output.
type output struct {
	sent      fate.Blocks
	spendable fate.Blocks    // the limit that the packets so far have needed
	grants    []judge.Update // the later updates that raise it
}

func (w *watcher) input(at fate.Lane) *input   { return &w.ports[at.Port].inputs[at.VL] }
func (w *watcher) output(at fate.Lane) *output { return &w.ports[at.Port].outputs[at.VL] }

// limit returns the last FCCL that has come in.
func (o *output) limit() fate.Blocks {
	if len(o.grants) == 0 {
		return o.spendable
	}
	return o.grants[len(o.grants)-1].Limit
}

// wraps reports whether a packet has taken a counter past its end.
func wraps(sent, blocks fate.Blocks) bool { return sent/counterSpan != (sent-blocks)/counterSpan }

// creditTaken counts the credit of a packet that comes in.
func (w *watcher) creditTaken(p *judge.Packet) {
	in, port := w.input(p.From), w.chip.Cabled[p.From.Port]
	if p.Outputs != nil && !p.Optional {
		in.held += p.Blocks
	}
	if p.From.VL == units.VL15 || !port.Operational(p.From.VL) {
		return
	}
	left := p.Credit - p.Blocks
	if left >= 0 {
		w.hit("last-credit-in", left == 0)
		w.hit("wrap-in", wraps(p.Sent, p.Blocks))
		w.hit("buffer-full", left < p.Blocks && in.held >= port.Reserve(p.From.VL))
		w.hit("after-overdraft", in.overdrawn)
	}
	in.overdrawn = left < 0
}

// Updated implements judge.Observer.
func (w *watcher) Updated(u judge.Update) *judge.Violation {
	if !u.Out {
		if out := w.output(u.At); u.Limit > out.limit() {
			out.grants = append(out.grants, u)
		}
		return nil
	}
	in := w.input(u.At)
	w.hit(judge.RuleCreditBack, true)
	w.hit(judge.RuleBeyondBuffer, in.held > 0)
	w.hit("zero-credit-in", in.limit == u.Sent && u.Limit > u.Sent)
	in.limit = u.Limit
	return nil
}

// creditSpent counts the credit of a packet that has left, and how it waited for that.
func (w *watcher) creditSpent(c *judge.Copy) {
	w.fastest = min(w.fastest, c.Start-c.Cycle)
	if c.To.VL == units.VL15 {
		return
	}
	w.hit("last-credit-out", c.OutCredit == c.OutBlocks)
	w.hit("wrap-out", wraps(c.OutSent, c.OutBlocks))

	// But for credit, the packet could have started once it was in and through the pipeline, and the wire was free.
	ready := max(c.Cycle+w.chip.Cabled[c.From.Port].WireTime(c.Length).Edge()+w.fastest, w.ports[c.To.Port].queues.free)
	out := w.output(c.To)
	waited, had := false, fate.Blocks(0)
	for out.spendable < c.OutSent && len(out.grants) != 0 {
		if out.grants[0].Cycle > ready {
			waited, had = true, out.spendable-out.sent
			w.hit("zero-credit-out", had == 0)
		}
		out.spendable, out.grants = out.grants[0].Limit, out.grants[1:]
	}
	w.hit(judge.RuleOverdrawn, waited)
	w.hit("one-block-short", had > 0 && had == c.OutBlocks-1)
	out.sent = c.OutSent
}
