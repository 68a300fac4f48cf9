package faults

const judge = "golden/internal/judge/"

func init() {
	areas["judge"] = area{judgeFaults, [][]string{{"./" + judge}, {"./golden/internal/stimulus"}}}
}

var judgeFaults = []fault{
	{"credit is judged when a packet ends", judge + "output_credit.go", ".cycle <= out.Start", ".cycle <= out.Out.Cycle"},
	{"credit of the starting cycle is too late", judge + "output_credit.go", ".cycle <= out.Start", ".cycle < out.Start"},
	{"an FCTBS may be behind", judge + "output_credit.go", "sent < c.sent-c.doubt || ", ""},
	{"any update repairs an overrun", judge + "output_credit.go", "ok && fctbs == l.in.sent%creditModulus", "ok || fctbs == 0"},
	{"a stale VCRC is right", judge + "vcrc.go", "if from == to {", "if from == to || true {"},
	{"a bad end needs a right VCRC", judge + "vcrc.go", "e.Flags&fate.Damage != 0 || ", "e.Flags&fate.Damage < 0 || "},
	{"an underrun passes", judge + "transmit.go", "trace.Underrun) != 0", "trace.Underrun) > 1"},
	{"a wrong length may leave as good", judge + "transmit.go", "t.Flags&fate.Spoilt == packet.BadLength", "t.Flags == packet.Cut"},
	{"a packet may start inside the last", judge + "wire.go", "start < w.ended", "start < w.ended-1"},
	{"a packet may start before it comes", judge + "transit.go", "start < came", "start < came-1"},
	{"one block may leak", judge + "leak.go", "since == nil || short <= 0", "since == nil || short <= 1"},
	{"every bench may end early", judge + "leak.go", "s.mayEndEarly && ", ""},
	{"an update proves nothing of earlier packets", judge + "leak.go", "max(lately, l.loan.updated)", "lately"},
	{"a packet with credit may overrun", judge + "switch.go", "(had < n || e.VL", "(l.ignoresCredit || e.VL"},
	{"one packet may be missing", judge + "source.go", "if absent == nil {", "if len(absent) < 2 {"},
	{"stimulus may come in on any VL", judge + "source.go", "t.From != d.from", "t.From.Port != d.from.Port"},
	{"a guess between twins is final", judge + "identify.go", "t.doubted = append(t.doubted, to)", "_ = to"},
	{"a guess drops what is ahead", judge + "flow.go", "!sure || ", ""},
	{"every packet has the same payload", "internal/frame/append.go", "random.Sub(tag)", "random.Sub(0)"},
}
