package faults

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var seed = flag.Bool("seed", false, "seed each fault and run the tests on it")

const (
	root   = "../../.."
	engine = "asic/internal/engine/"
)

// fault replaces the one occurrence of right in a file with wrong.
type fault struct{ name, file, right, wrong string }

var faults = []fault{
	{"credit arrives a cycle early", engine + "flowcontrol.go", "(tail + p.link.delay).Edge()", "(tail + p.link.delay).Edge() - 1"},
	{"update timer runs a cycle long", engine + "flowcontrol.go", "now+p.link.updateTimeout,", "now+p.link.updateTimeout+1,"},
	{"update threshold is a block high", engine + "flowcontrol.go", "l.input.Pending() < p.link.updateBlocks", "l.input.Pending() <= p.link.updateBlocks"},
	{"no wake-up for credit", engine + "flowcontrol.go", "next = min(next, p.nextUpdate)", "_ = next"},
	{"no wake-up for credit when nothing watches", engine + "flowcontrol.go", "p.queueUpdate(c.calendar.now, u); p.blocked", "p.queueUpdate(c.calendar.now, u); p.blocked && c.probing"},
	{"no wake-up for egress room", engine + "egress.go", "c.probing || !out.open.Has(vl)", "c.probing"},
	{"no wake-up for an unmatched request", engine + "allocate.go", "c.calendar.mark(now + 1)", "_ = now"},
	{"FCTBS wraps at 4095", "buffers/credit.go", "(c.FCTBS + Counter(n)) & counterMask", "(c.FCTBS + Counter(n)) % counterMask"},
	{"a packet needs a block too many", "buffers/credit.go", "c.FCCL-c.FCTBS-Counter(n))", "c.FCCL-c.FCTBS-Counter(n)-1)"},
	{"credit limit is 2047", "buffers/input.go", "b.used, CreditLimit)", "b.used, CreditLimit-1)"},
	{"a pool takes back promised credit", "buffers/shared.go", "b.used + max(b.granted-b.received, 0) - l.reserve", "b.used - l.reserve"},
	{"the dynamic threshold ignores other loans", "buffers/shared.go", "limit = free * Bytes(", "limit = s.config.Size * Bytes("},
	{"blocks are rounded down", engine + "port.go", "units.Blocks((n-1)>>(l.shift&63)) + 1", "max(units.Blocks(n>>(l.shift&63)), 1)"},
	{"egress closes a byte early", "buffers/egress.go", "int32(n) <= e.almostFull", "int32(n) < max(e.almostFull, 1)"},
	{"grant pointer is not advanced", "internal/islip/islip.go", "in+1, out+1", "in, out+1"},
	{"accept pointer is not advanced", "crossbar/islip.go", "uint8(in+1), out+1", "uint8(in+1), out"},
	{"pointers move in every iteration", "internal/islip/islip.go", "if iteration == 0 {", "if iteration >= 0 {"},
	{"oldest-first breaks ties upward", "crossbar/oldest.go", "t < oldest", "t <= oldest"},
	{"wavefront keeps its lead", "crossbar/wavefront.go", "lead+1, uint8(leadInput+1)", "lead, uint8(leadInput+1)"},
	{"a spent weight sends again", "crossbar/vlarbiter.go", "t.left > 0 &&", "t.left >= 0 &&"},
	{"high limit is not charged", "crossbar/vlarbiter.go", "a.limit != noHighLimit", "a.limit == 0"},
	{"crossbar ignores the VL tables", engine + "allocate.go", "out.scheduler.Pick(offered)", "offered.First()"},
	{"starvation guard is slow", engine + "guard.go", "const patience = 3", "const patience = 4"},
	{"wire drops its remainder", "serdes/wire.go", "w.carry %= w.scale", "w.carry = 0"},
	{"crossbar overtakes the tail", engine + "crossbar.go", "t.tail.Edge()+1)", "t.tail.Edge())"},
	{"slow link requests at once", engine + "receive.go", "+1-units.Cycle(t.wire))", "+1-units.Cycle(t.wire)*1000)"},
	{"header is seen before it is in", engine + "host.go", "(t.head + h.link.header).Edge()", "(t.head + 1).Edge()"},
	{"first multicast copy frees the buffer", engine + "crossbar.go", "original.Value.copies > 0", "original.Value.copies > 1"},
	{"VL15 waits behind data", engine + "allocate.go", "if offered&vl15 == 0 {", "if offered &^= vl15; offered != 0 {"},
	{"a dropped packet keeps its credit", engine + "request.go", "c.free(now, in, t.VL, t.blocks)", "_ = t.blocks"},
	{"a drop goes to the wrong counter", engine + "drop.go", "in.PortLoopingErrors++", "in.PortVLMappingErrors++"},
	{"PortXmitWait counts a busy wire", engine + "port.go", "max(now, p.free.Edge())", "now"},
	{"a stall is taken for a busy wire", engine + "meter.go", "return forCredit", "return forWire"},
	{"peak includes passing values", engine + "occupancy.go", "(-int64(held) & -value) >> 63", "-value >> 63"},
	{"warm-up stays in the waits", engine + "stats.go", "l.wait[cause].restart(now, l.count(cause))", "_ = cause"},
	{"packets share no codeword", engine + "errors.go", "if e.next < last {", "if e.next <= last {"},
	{"a replay takes no time on the wire", engine + "errors.go", "p.free += t", "_ = t"},
	{"lost credit is not repaired", engine + "trouble.go", "l.input.Repair(blocks)", "_ = blocks"},
	{"no keep-alive follows a lost packet", engine + "trouble.go", "if spoiledHeader {", "if spoiledHeader && false {"},
	{"a packet survives the start of an outage", engine + "trouble.go", "t.harm |= packet.BadCRC", "_ = t"},
	{"a link comes up without updates", engine + "outage.go", "p.forceUpdate(now, vl)", "_ = vl"},
	{"a head-of-queue lifetime runs a cycle long", engine + "lifetime.go", "case now < l.firstSince[vl]+l.atHead:", "case now <= l.firstSince[vl]+l.atHead:"},
	{"victims mark", engine + "marking.go", "now < m.victimUntil[vl] && !m.Victims", "false"},
	{"adaptive routing takes a dead port", engine + "adaptive.go", " || p.trouble.down {", " {"},
	{"a chip runs beyond its look-ahead", engine + "mail.go", "min(delay.Cycle()+1,", "min(delay.Cycle()+3,"},
	{"far packets lose their order", engine + "calendar.go", "w.number < other.number", "w.number > other.number"},
	{"a parked output is not woken", engine + "allocate.go", "c.awaited.Add(&out.output(vl).requests)", "_ = vl"},
	{"a host returns credit too far ahead", engine + "host.go", "h.receiveAt <= max(h.transmitAt, h.updateAt);", "h.receiveAt <= max(h.transmitAt, h.updateAt+9);"},
	{"a lane short of credit is taken for a rich one", engine + "port.go", "p.scarce |= t.VL.Mask()", "_ = t"},
}

// judges are the tests that a fault faces, the quickest first.
var judges = [][]string{
	{"./golden", "-run", "Corpus"}, {"./golden"}, {"./asic/...", "./buffers", "./crossbar", "./serdes"}, {"./bench"},
}

var failedTest = regexp.MustCompile(`--- FAIL: (\S+)|panic: [^\n]+`)

func TestFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join(root, f.file))
			require.NoError(t, err)
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), f.right), "%s must hold %q once", f.file, f.right)
			if *seed {
				t.Log("caught by", judge(t, path, strings.Replace(string(source), f.right, f.wrong, 1)))
			}
		})
	}
}

// judge returns the test that fails when a file has this source. The checkout is not changed.
func judge(t *testing.T, path, source string) string {
	t.Helper()
	faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: faulty}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(faulty, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))
	for _, packages := range judges {
		cmd := exec.Command("go", append([]string{"test", "-overlay", overlay, "-failfast", "-vet=off", "-timeout=3m"}, packages...)...)
		cmd.Dir = root
		if output, err := cmd.CombinedOutput(); err != nil {
			failure := failedTest.Find(output)
			require.NotNil(t, failure, "the faulty code did not run:\n%s", output)
			return strings.TrimPrefix(string(failure), "--- FAIL: ")
		}
	}
	require.Fail(t, "every test passes with this fault")
	return ""
}
