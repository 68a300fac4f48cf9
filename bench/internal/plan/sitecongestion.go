package plan

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

// congestion returns the scenario's congestion_control section, with the keys that it lacks taken from the file.
func (c *conf) congestion(own schema.Value, traffic []Traffic) schema.Value {
	if c == nil || c.Congestion == nil {
		return own
	}
	file, merged := c.Congestion, own
	merged.Node = &document.Node{Kind: document.Mapping}
	for _, n := range cmp.Or(own.Node, merged.Node).Children {
		if own.Get(n.Key).Given() {
			merged.Node.Children = append(merged.Node.Children, n)
		}
	}
	add := func(key string, line int, format string, value any) {
		if !own.Get(key).Given() {
			at := document.Position{File: c.path, Line: cmp.Or(line, file.Line)}
			merged.Node.Children = append(merged.Node.Children, &document.Node{Kind: document.Scalar, Key: key, Text: fmt.Sprintf(format, value), At: at})
		}
	}
	add("enabled", file.Line, "%t", true)
	add("threshold", file.Threshold.Line, "%d", file.Threshold.Value)
	add("packet_size", file.PacketSize.Line, "%dB", file.PacketSize.Value*int(sim.MinCreditBlock))
	add("marking_rate", file.MarkingRate.Line, "%d", file.MarkingRate.Value)
	add("victim_mask", file.VictimMask.Line, "%s", file.VictimMask.Value)
	add("control", file.PerSL.Line, "%s", map[bool]string{false: "qp", true: "sl"}[file.PerSL.Value])
	last := len(file.Table.Value) - 1
	if own.Get("table").Given() {
		last = math.MaxUint8 // a ccti_min beyond that table is for the user to settle
	} else {
		add("table", file.Table.Line, "%s", strings.Join(file.Table.Value, ","))
		add("table_sets", file.Table.Line, "%s", "interval")
	}

	sls, r := c.reaction(own, traffic)
	add("sls", file.ControlMap.Line, "%#x", sls)
	add("ccti_increase", r.Increase.Line, "%d", r.Increase.Value)
	add("ccti_min", r.Min.Line, "%d", min(r.Min.Value, last))
	if r.Timer.Value != 0 {
		add("ccti_timer", r.Timer.Line, "%d", r.Timer.Value)
	} else if r.Increase.Value != 0 && !own.Get("ccti_timer").Given() {
		c.warn(cmp.Or(r.Timer.Line, r.Increase.Line), r.Timer.Key+" is 0, which is not modelled, so the default timer is used", "give the SL a timer")
	}
	return merged
}

// reaction returns the SLs on which adapters slow down, and how. The model has one reaction for them all, so it takes that of the lowest SL in use.
func (c *conf) reaction(own schema.Value, traffic []Traffic) (sls uint16, _ opensm.Reaction) {
	file := c.Congestion
	var used uint16
	for i := range traffic {
		if traffic[i].marked() {
			used |= traffic[i].serviceLevels()
		}
	}
	for sl, r := range file.Reactions {
		if file.ControlMap.Value>>sl&1 != 0 && r.Increase.Value+r.Min.Value != 0 {
			sls |= 1 << sl
		}
	}
	if sls == 0 {
		return cmp.Or(uint16(file.ControlMap.Value), math.MaxUint16), opensm.Reaction{}
	}
	chosen := bits.TrailingZeros16(cmp.Or(sls&used, sls))
	taken := file.Reactions[chosen]
	for sl, r := range file.Reactions {
		differs := func(key string, theirs, ours opensm.Setting[int]) {
			if (sls&used)>>sl&1 != 0 && theirs.Value != ours.Value && !own.Get(key).Given() {
				c.warn(theirs.Line, fmt.Sprintf("%s differs by SL, which is not modelled, so SL %d gets the %d of SL %d", theirs.Key, sl, ours.Value, chosen),
					"run the SLs one at a time to see each as it is")
			}
		}
		differs("ccti_timer", r.Timer, taken.Timer)
		differs("ccti_increase", r.Increase, taken.Increase)
		differs("ccti_min", r.Min, taken.Min)
	}
	return sls, taken
}

// adviseCongestion warns of a file that turns control on, but leaves at 0 something without which it slows nobody.
func (c *conf) adviseCongestion(control *scenario.Congestion) {
	if c == nil || c.Congestion == nil || control == nil || control.Min != 0 {
		return
	}
	var lacks []string
	needs := func(value int, what string) {
		if value == 0 {
			lacks = append(lacks, what)
		}
	}
	needs(control.Threshold, "cc_sw_cong_setting_threshold")
	needs(control.Increase, "a ccti_increase for an SL of cc_ca_cong_setting_control_map")
	needs(control.Limit, "cc_cct")
	if len(lacks) > 0 {
		c.warn(c.Congestion.Line, "congestion control is on, but slows nobody without "+strings.Join(lacks, ", "), "set that here, or under congestion_control in the scenario")
	}
}
