package rtl

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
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
}

func (v *Violation) Error() string {
	return fmt.Sprintf("line %d, cycle %d, %s port %d, VL %d: %s: %s", v.Line, v.Cycle, v.Node, v.Port, v.VL, v.Rule, v.Detail)
}

func violated(rule, format string, args ...any) *Violation {
	return &Violation{Rule: rule, Detail: fmt.Sprintf(format, args...)}
}

// The rules, as docs/reference/rtl.md names them.
const (
	ruleOverdrawn    = "credit-overdrawn"
	ruleBeyondBuffer = "credit-beyond-buffer"
	ruleCreditBack   = "credit-withdrawn"
	rulePort         = "wrong-port"
	ruleVL           = "wrong-vl"
	ruleContent      = "content-changed"
	ruleOrder        = "out-of-order"
	ruleEarly        = "out-before-in"
	ruleWire         = "wire-overlap"
	ruleLost         = "lost"
	ruleDuplicated   = "duplicated"
	ruleInvented     = "invented"
	ruleMustDrop     = "not-dropped"
	ruleDropped      = "illegal-drop"
)
