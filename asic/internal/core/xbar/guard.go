package xbar

import "github.com/ibchip/ibchip/internal/mask"

// guard keeps requests from starving. Ports come free on different cycles, so a request can
// be passed over for ever: its input is busy whenever its output is free. Each lane therefore
// watches one request, in turn. When that one is overdue, the output reserves its input, and
// stays idle until the input has a free read port.
type guard struct {
	bar          int32      // no lane is overdue below this score
	reservations int32      // on all inputs
	unmatched    *mask.Mask // in the latest round: readable inputs that got no match
	reserved     mask.Mask  // inputs
	inputs       []reservations
}

// reservations is the outputs that have reserved one input.
type reservations struct {
	outputs mask.Mask
	count   int32
	from    uint8 // the round robin's pointer
}

// patience is how often a request is passed over for its busy input before it is overdue.
const patience = 3

func newGuard(ports int) guard {
	return guard{bar: patience * int32(ports), inputs: make([]reservations, ports)}
}

// overdue reports whether a lane's watched request may reserve its ports. Each
// earlier reservation on the input adds to the wait, so the bar rises with them;
// that bounds the share of time for which an output idles.
func (g *guard) overdue(l *lane) bool {
	return l.passed >= g.bar && l.passed >= g.bar*(1+g.inputs[l.watched].count)
}

func (g *guard) reserve(in, out int) {
	g.inputs[in].outputs.Set(out)
	g.inputs[in].count++
	g.reservations++
	g.reserved.Set(in)
}

// redeem ends one of the reservations on an input, and returns its output.
func (g *guard) redeem(in int) (out int) {
	r := &g.inputs[in]
	out = r.outputs.From(int(r.from))
	r.from = uint8(out + 1)
	r.outputs.Clear(out)
	r.count--
	g.reservations--
	if r.count == 0 {
		g.reserved.Clear(in)
	}
	return out
}

// score updates an output's lanes for a match whose request is still queued.
func (g *guard) score(o *output) {
	picked := o.lane(o.pickedVL)
	if picked.requests.From(int(picked.watched)) == int(o.partner) {
		picked.watched, picked.passed = o.partner+1, 0
	} else {
		g.pass(picked)
	}
	// Losing to the VL tables is no pass, and a reservation passes nobody.
	if !o.reserving {
		for vl := range (o.requested & o.port.OpenToCore() &^ o.offered).All {
			g.pass(o.lane(vl))
		}
	}
}

func (g *guard) pass(l *lane) {
	watched := l.requests.From(int(l.watched))
	l.watched = uint8(watched)
	if g.unmatched.Has(watched) {
		l.passed++ // a fair loss, which every allocator deals out
	} else {
		l.passed += int32(len(g.inputs))
	}
}
