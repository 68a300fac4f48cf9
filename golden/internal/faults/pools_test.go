package faults

func init() { areas["pools"] = area{poolFaults, poolJudges} }

const (
	loanFile   = "buffers/loan.go"
	sharedFile = "buffers/shared.go"
)

var poolFaults = []fault{
	{"a pool takes back promised credit", loanFile, "b.used + max(b.granted-b.received, 0) - l.reserve", "b.used - l.reserve"},
	{"the limit ignores other loans", "buffers/shared.go", "s.config.Size - s.lent + l.bytes(held)", "s.config.Size"},
	{"part of a packet is lent", loanFile, "most - most%l.flow.Packet - l.reserve", "most - l.reserve"},
	{"a VL borrows beyond its credit loop", loanFile, "l.preceding), l.flow.Loop)", "l.preceding), CreditLimit)"},
	{"a pause costs a VL its credit", loanFile, "l.credit -= l.config.Longest.Packet", "l.credit = 0"},
	{"a VL that slows down keeps its credit", loanFile, "l.credit -= l.config.Longest.Packet", "_ = l.credit"},
	{"a claim keeps no room", "buffers/shared.go", "free-s.claim.room", "free"},
	{"the richest VL keeps the claim", sharedFile, "c.level <= s.claim.level", "c.level >= s.claim.level"},
	{"a VL claims what it could never get", loanFile, "refused && l.couldHoldAnother()", "refused"},
	{"a VL yields to its own claim", sharedFile, " && s.claim.by != l", ""},
	{"there is no head start", loanFile, "l.reserve+l.headStart+l.current", "l.reserve+l.current"},
	{"a tight pool gives a head start", sharedFile, "max(s.config.Size-s.gaps, 0)", "s.config.Size"},
	{"the head start is not advertised", engine + "link/pool.go", "c.scheduleUpdate(0, vl, l)", "_ = vl"},
	{"the mean loan runs on after the window", engine + "meter/level.go", "max(w.End, l.since)", "w.Now"},
	{"the warm-up stays in a loan", engine + "link/pool.go", "l.borrowed.Restart(now)", "_ = now"},
	{"stranded credit is not named", verdict + "words_crossbar.go", "case loan.strands(buffer):", "case loan.strands(buffer) && false:"},
}

var poolJudges = [][]string{{"./buffers"}, {"./golden", "-run", "TestCorpus$"}, {"./bench", "-run", "Pool|Strand|Observer"}, {"./golden"}}
