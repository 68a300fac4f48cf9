package share

import "github.com/ibchip/ibchip/internal/units"

// deadline says that a VL must have started so many bytes in all before its output has sent so many.
type deadline struct{ bytes, before float64 }

// account holds a VL to its guarantee. It earns its share of every byte that the output sends, as far as
// it could have used that, and must be paid within the guarantee's delay. Being ahead buys it nothing.
type account struct {
	earned    float64 // in all; it counts only while there are deadlines
	deadlines fifo[deadline]
	opened    sent // when it last began to be owed something
}

// sent is what an output had sent when a cycle began.
type sent struct {
	cycle units.Cycle
	total units.Bytes
	byVL  [16]units.Bytes
}

// earn credits a VL for a packet of any VL that follows those in before.
func (a *account) earn(vl units.VL, before *sent, length units.Bytes, sendable float64, g guarantee) {
	paid := float64(before.byVL[vl])
	if a.deadlines.empty() {
		a.earned, a.opened = paid, *before
	}
	if earned := min(a.earned+g.share*float64(length), paid+sendable); earned > a.earned {
		a.earned = earned
		a.deadlines.push(deadline{earned, float64(before.total+length) + g.delay})
	}
}

// missed forgets the deadlines that are met, and returns the first of the others if it has passed.
func (a *account) missed(vl units.VL, now *sent) (deadline, bool) {
	const rounding = 0.01 // of a byte, in the sums of floats
	for !a.deadlines.empty() {
		if d := a.deadlines.head(); d.bytes > float64(now.byVL[vl])+rounding {
			return d, d.before < float64(now.total)
		}
		a.deadlines.pop()
	}
	return deadline{}, false
}
