package judge

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
)

// Violation is the first illegal thing in a trace.
type Violation struct {
	Line   int
	Cycle  sim.Cycle
	Node   string
	Port   sim.Port
	VL     sim.VL
	Rule   string
	Detail string

	placed bool
}

func (v *Violation) Error() string {
	return fmt.Sprintf("line %d, cycle %d, %s port %d, VL %d: %s: %s", v.Line, v.Cycle, v.Node, v.Port, v.VL, v.Rule, v.Detail)
}

// Violated returns a violation that has no place yet. The judge gives it that of the line in hand, unless it gets another.
func Violated(rule, format string, args ...any) *Violation {
	return &Violation{Rule: rule, Detail: fmt.Sprintf(format, args...)}
}

// ViolatedAt is Violated for a rule that was broken in another cycle or lane than that of the line in hand.
func ViolatedAt(cycle sim.Cycle, lane fate.Lane, rule, format string, args ...any) *Violation {
	return Violated(rule, format, args...).at(cycle, lane)
}

// at says where the rule was broken.
func (v *Violation) at(cycle sim.Cycle, lane fate.Lane) *Violation {
	v.Cycle, v.Port, v.VL, v.placed = cycle, lane.Port, lane.VL, true
	return v
}

// onLine names a line other than the one in hand.
func (v *Violation) onLine(line int) *Violation {
	v.Line = line
	return v
}

// The rules, as docs/reference/rtl-rules.md names them.
const (
	RuleOverdrawn    = "credit-overdrawn"
	RuleBeyondBuffer = "credit-beyond-buffer"
	RuleCreditBack   = "credit-withdrawn"
	RuleLeaked       = "credit-leaked"
	RuleFCTBS        = "wrong-fctbs"
	RuleVCRC         = "wrong-vcrc"
	RuleUnderrun     = "wire-underrun"
	RuleMissing      = "missing-stimulus"
	RuleStimulus     = "wrong-stimulus"
	RulePort         = "wrong-port"
	RuleVL           = "wrong-vl"
	RuleContent      = "content-changed"
	RuleOrder        = "out-of-order"
	RuleEarly        = "out-before-in"
	RuleWire         = "wire-overlap"
	RuleLost         = "lost"
	RuleDuplicated   = "duplicated"
	RuleInvented     = "invented"
	RuleMustDrop     = "not-dropped"
	RuleDropped      = "illegal-drop"
)
