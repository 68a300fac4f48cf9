package trace

import (
	"errors"
	"math"
	"strconv"
)

// Stimulus says where the packets in a test bench's trace came from. At most one field is set.
// None is in the model's own traces, or in those of exports whose payloads are constant.
type Stimulus struct {
	Export   int    // the timing revision of the model that made the export
	Lockstep string // the switch that a design stood in for, whose lines alone follow
}

// String returns the header's line.
func (s Stimulus) String() string {
	if s.Lockstep != "" {
		return string(appendName([]byte("stimulus lockstep "), s.Lockstep))
	}
	return "stimulus export timing=" + strconv.Itoa(s.Export)
}

func parseStimulus(text string) (Stimulus, error) {
	switch kind, text := word(text); kind {
	case "export":
		key, value, rest := pair(text)
		if n, err := parseNumber(key, value, math.MaxInt32); key == "timing" && rest == "" && err == nil && n > 0 {
			return Stimulus{Export: int(n)}, nil
		}
	case "lockstep":
		if node, rest, ok := name(text); ok && trimLeft(rest) == "" {
			return Stimulus{Lockstep: node}, nil
		}
	}
	return Stimulus{}, errors.New(`the stimulus line is damaged; it should be like "stimulus export timing=2" or "stimulus lockstep leaf0"`)
}
