package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

const whatStimulus = "the stimulus"

// source holds what comes in to the export that a trace's header describes.
type source struct {
	header  trace.Header
	net     *sim.Network
	partial bool
	collect func() (*stimulus.Stimulus, error)
	unknown string // why the export cannot be made again

	due      map[trace.PacketID]*due // nil until it is needed
	payloads stimulus.Payloads
	bytes    []byte
}

// due is a packet of the export.
type due struct {
	*stimulus.Input
	from fate.Lane
	line int // on which it came in, or 0
}

func newSource(h trace.Header, net *sim.Network, partial bool) *source {
	s := &source{header: h, net: net, partial: partial}
	revision := max(h.Stimulus.Export, h.Timing, 1)
	switch names := correctionsSince(net, revision); {
	case h.Stimulus.Lockstep != "":
		s.unknown = "it came from the fabric, in lock-step"
	case revision > sim.TimingRevision:
		s.unknown = fmt.Sprintf("the export has timing revision %d, which only a newer ibchip can make again", revision)
	case names != "":
		s.unknown = fmt.Sprintf("the export has timing revision %d, and later corrections apply to its scenario (%s); export it again", revision, names)
	}
	return s
}

// known makes the export again, if that is possible and not yet done.
func (s *source) known() bool {
	if s.unknown != "" || s.due != nil {
		return s.unknown == ""
	}
	all, err := s.collect()
	if errors.Is(err, stimulus.ErrEmpty) {
		s.unknown = "the scenario sends nothing"
		return false
	} else if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ";")
		s.unknown = "the scenario cannot be exported: " + cause
		return false
	}
	if s.header.Stimulus.Export != 0 {
		s.payloads = stimulus.PayloadsOf(all.Scenario)
	}
	s.due = make(map[trace.PacketID]*due, all.Packets)
	for port, inputs := range all.Inputs {
		for i := range inputs {
			in := &inputs[i]
			s.due[s.nameOf(&in.Packet)] = &due{Input: in, from: fate.Lane{Port: units.Port(port), VL: in.VL}}
		}
	}
	return true
}

// nameOf names a packet by its tag, as a bench does, unless the header is that of the model's own trace.
func (s *source) nameOf(p *packet.Packet) trace.PacketID {
	if s.header.Timing != 0 {
		return trace.PacketID{Source: s.net.SourceName(p.Source), Seq: p.Seq}
	}
	return trace.PacketID{Source: "host" + strconv.Itoa(int(p.Source)), Seq: p.Seq}
}

func (s *source) vcrc(d *due) int64 {
	s.bytes = s.payloads.Append(s.bytes[:0], &d.Packet)
	return int64(stimulus.VCRC(s.bytes))
}

// vcrcOf returns the VCRC with which a packet came in, if it is one of the export's.
func (s *source) vcrcOf(t *transit) (int64, bool) {
	if !s.known() {
		return 0, false
	}
	d := s.due[t.ID]
	if d == nil || s.differs(d, t) != "" {
		return 0, false
	}
	return s.vcrc(d), true
}

// arrive judges that a packet is one of the export's.
func (s *source) arrive(t *transit) *Violation {
	if s.partial || !s.known() {
		return nil
	}
	const advice = "; if the bench has stimulus of its own, use --partial"
	d := s.due[t.ID]
	if d == nil {
		return Violated(RuleStimulus, "the export has no packet %s"+advice, t.ID)
	}
	if d.line != 0 {
		return Violated(RuleDuplicated, "packet %s came in before, on line %d", t.ID, d.line)
	}
	if difference := s.differs(d, t); difference != "" {
		return Violated(RuleStimulus, "packet %s is not as the export has it: %s"+advice, t.ID, difference)
	}
	d.line = t.Line
	return nil
}

// differs says how a packet that came in differs from the export's, or returns "".
func (s *source) differs(d *due, t *transit) string {
	if t.From != d.from {
		return fmt.Sprintf("it belongs at port %d on VL %d", d.from.Port, d.from.VL)
	}
	type field struct {
		trace.Field
		want int64
	}
	fields := []field{{trace.Len, int64(d.Length)}, {trace.SLID, int64(d.SLID)}, {trace.DLID, int64(d.DLID)}, {trace.SL, int64(d.SL)}}
	if has(&t.text, trace.VCRC) && s.header.Stimulus.Export != 0 {
		fields = append(fields, field{trace.VCRC, s.vcrc(d)})
	}
	for _, f := range fields {
		if is, ok := t.text.Get(f.Field); ok && is != f.want {
			return fmt.Sprintf("%s is %s, not %s", f.Field, f.Format(is), f.Format(f.want))
		}
	}
	// A line may leave out the flags and the P_Key where they decide nothing. The P_Key of a packet of the wrong length is uncertain.
	const faults = fate.Spoilt | packet.BadLVer | packet.IgnoreCredit
	switch {
	case t.Flags&^d.Flags&packet.IgnoreCredit != 0, d.Outputs != nil && (t.Flags&fate.Spoilt == 0) != (d.Flags&fate.Spoilt == 0):
		return fmt.Sprintf("flags are %s, not %s", trace.Flags.Format(int64(t.Flags&faults)), trace.Flags.Format(int64(d.Flags&faults)))
	case !slices.Equal(t.Outputs, d.Outputs) && t.Flags&d.Flags&packet.BadLength == 0:
		return fmt.Sprintf("its fate needs pkey=%#x and flags=%s", d.Partition.PKey(), trace.Flags.Format(int64(d.Flags&(faults|packet.GRH|packet.NoBTH))))
	}
	return ""
}

// missing judges that all the export's packets have come in, and names the earliest that has not.
func (s *source) missing(judge *Switch) *Violation {
	if s.partial {
		judge.report.Skip(whatStimulus, "--partial was given")
		return nil
	}
	if !s.known() {
		judge.report.Skip(whatStimulus, s.unknown)
		return nil
	}
	var absent []*due
	for _, d := range s.due {
		if d.line == 0 {
			absent = append(absent, d)
		}
	}
	if absent == nil {
		judge.held(RuleMissing, true)
		return nil
	}
	d := slices.MinFunc(absent, func(a, b *due) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.from.Port, b.from.Port), cmp.Compare(a.Seq, b.Seq))
	})
	cause := "the bench stopped early, or has a part of the stimulus and needs --partial"
	in, need := judge.lane(d.from).in, judge.chip.Cabled[d.from.Port].Blocks(d.VL, d.Length)
	if d.VL != units.VL15 && d.Flags&packet.IgnoreCredit == 0 && in.limit-in.sent < need {
		cause = fmt.Sprintf("it needs %d blocks, and the design gave credit for %d", need, max(in.limit-in.sent, 0))
	}
	last := judge.ports[d.from.Port].arrived
	if last.Line == 0 {
		last.Cycle = d.At
	}
	return Violated(RuleMissing, "packet %s, due in cycle %d, never comes in, and only %d of the export's %d do: %s",
		s.nameOf(&d.Packet), d.At, len(s.due)-len(absent), len(s.due), cause).at(last.Cycle, d.from).onLine(last.Line)
}
