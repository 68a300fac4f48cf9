package pcap

import (
	"bytes"
	"fmt"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

// row is the fields that tshark found in a packet, with numbers in decimal.
type row map[string]string

var fields = strings.Fields(`_ws.malformed frame.interface_id frame.interface_name frame.time_epoch frame.len erf.ts
	.lrh.vl .lrh.lver .lrh.sl .lrh.lnh .lrh.dlid .lrh.pktlen .lrh.slid
	.grh.ipver .grh.tclass .grh.flowlabel .grh.paylen .grh.nxthdr .grh.hoplmt .grh.sgid .grh.dgid
	.bth.opcode .bth.se .bth.m .bth.padcnt .bth.tver .bth.p_key .bth.destqp .bth.a .bth.psn
	.deth.q_key .deth.srcqp .mad.mgmtclass .mad.method .mad.attributeid .invariant.crc .variant.crc data.len
	_link.op _link.fctbs _link.vl _link.fccl _link.lpcrc`)

func tshark(t *testing.T, file []byte, args ...string) (rows []row) {
	t.Helper()
	home := t.TempDir()
	path := filepath.Join(home, "capture")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	args = append(args, "-n", "-r", path, "-T", "fields")
	for _, name := range fields {
		if name[0] == '.' || strings.HasPrefix(name, "_link") {
			name = "infiniband" + name
		}
		args = append(args, "-e", name)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "tshark"), args...)
	cmd.Env = append(os.Environ(), "WIRESHARK_CONFIG_DIR="+home) // stock preferences
	out, err := cmd.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		r := row{}
		for i, value := range strings.Split(strings.TrimRight(line, "\r\n"), "\t") {
			if n, err := strconv.ParseUint(value, 0, 64); err == nil {
				value = strconv.FormatUint(n, 10)
			}
			if value != "" {
				r[fields[i]] = strings.NewReplacer("False", "0", "True", "1").Replace(value)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// expected is what packetfmt reads in a record, under tshark's names. Wireshark shows CRCs in wire order.
func expected(t *testing.T, c capture.Record) row {
	t.Helper()
	r := row{"frame.time_epoch": fmt.Sprintf("%d.%09d", c.Time.Unix(), c.Time.Nanosecond())}
	set := func(names string, values ...any) {
		for i, name := range strings.Fields(names) {
			r[name] = fmt.Sprintf("%d", values[i])
		}
	}
	if c.InterfaceName != "" {
		r["frame.interface_name"] = c.InterfaceName
		set("frame.interface_id", c.Interface)
	}
	if c.Link {
		var f packetfmt.FlowControl
		require.NoError(t, f.Decode(c.Data))
		set("frame.len _link.op _link.fctbs _link.vl _link.fccl _link.lpcrc", 48, f.Op, f.FCTBS, f.VL, f.FCCL, int(c.Data[4])<<8|int(c.Data[5]))
		return r
	}
	var p packetfmt.Packet
	require.NoError(t, p.Decode(c.Data))
	l, g, b, bit := p.LRH, p.GRH, p.BTH, map[bool]int{true: 1}
	set("frame.len .invariant.crc .variant.crc", len(c.Data), bits.ReverseBytes32(p.ICRC), bits.ReverseBytes16(p.VCRC))
	set(".lrh.vl .lrh.lver .lrh.sl .lrh.lnh .lrh.dlid .lrh.pktlen .lrh.slid", l.VL, l.LVer, l.SL, l.LNH, l.DLID, l.PktLen, l.SLID)
	set(".bth.opcode .bth.se .bth.m .bth.padcnt .bth.tver .bth.p_key .bth.destqp .bth.a .bth.psn",
		b.Opcode, bit[b.SE], bit[b.MigReq], b.PadCnt, b.TVer, b.PKey, b.DestQP, bit[b.AckReq], b.PSN)
	if l.LNH == packetfmt.LNHGlobal {
		set(".grh.ipver .grh.tclass .grh.flowlabel .grh.paylen .grh.nxthdr .grh.hoplmt", g.IPVer, g.TClass, g.FlowLabel, g.PayLen, g.NxtHdr, g.HopLmt)
		r[".grh.sgid"], r[".grh.dgid"] = g.SGID.String(), g.DGID.String()
	}
	if b.Opcode.Has(packetfmt.ExtDETH) {
		set(".deth.q_key .deth.srcqp", p.DETH.QKey, p.DETH.SrcQP)
	}
	if r[".bth.opcode"] == cnpOpcode { // Wireshark reads no further than its BTH
		delete(r, ".invariant.crc")
		delete(r, ".variant.crc")
	} else if l.VL == units.VL15 {
		set(".mad.mgmtclass .mad.method .mad.attributeid", 1, 1, 0x11)
	} else if len(p.Payload) != 0 {
		set("data.len", len(p.Payload)+int(b.PadCnt))
	}
	return r
}

func requireAgreement(t *testing.T, records []capture.Record, rows []row) {
	t.Helper()
	require.Len(t, rows, len(records))
	for i, c := range records {
		want := expected(t, c)
		want["erf.ts"] = rows[i]["erf.ts"] // checkHopLatency judges it
		require.Equal(t, want, rows[i], "packet %d", i+1)
	}
}

const cnpOpcode = "128"

// aggregationQP is that of the first tree. A switch's engine takes in its packets or makes them anew, so they have no hop.
const aggregationQP = "16777214"

// checkHopLatency pairs packets by their headers, in tshark's output alone.
func checkHopLatency(t *testing.T, rows []row, reported bench.Latency) {
	t.Helper()
	for field, step := range map[string]float64{"erf.ts": 1e9 / (1 << 32), "frame.time_epoch": 1e9} {
		entered, sum := map[string]float64{}, 0.0
		var hops []float64
		notifications := map[string][]float64{} // those of a connection are all alike, and stay in order
		for _, r := range rows {
			at, err := strconv.ParseFloat(r[field], 64)
			require.NoError(t, err)
			key := r[".lrh.slid"] + " " + r[".lrh.dlid"] + " " + r[".bth.destqp"] + " " + r[".bth.psn"] + " " + r[".invariant.crc"]
			if chip, side, _ := strings.Cut(r["frame.interface_name"], "/"); r[".bth.opcode"] == cnpOpcode {
				key += chip
				if strings.HasSuffix(side, ":in") {
					notifications[key] = append(notifications[key], at*step)
					continue
				}
				require.NotEmpty(t, notifications[key], key)
				entered[key], notifications[key] = notifications[key][0], notifications[key][1:]
			}
			if r["_link.op"] != "" || r[".bth.destqp"] == aggregationQP {
				continue
			} else if strings.HasSuffix(r["frame.interface_name"], ":in") {
				entered[key] = at * step
				continue
			}
			in, found := entered[key]
			require.True(t, found, "%s left with an ICRC that never came in", key)
			hops, sum = append(hops, at*step-in), sum+at*step-in
		}
		require.NotEmpty(t, hops)
		require.Len(t, hops, int(reported.Samples))
		resolution := min(step, 1) + 0.002
		assert.InDelta(t, reported.Min, slices.Min(hops), resolution, field)
		assert.InDelta(t, reported.Max, slices.Max(hops), resolution, field)
		assert.InDelta(t, reported.Mean, sum/float64(len(hops)), resolution, field)
	}
}

func TestTsharkAgreesOnEveryExample(t *testing.T) {
	t.Parallel()
	// Each capture becomes a section of one file, because tshark is slow to start.
	var file bytes.Buffer
	var runs []recorded
	for i, s := range scenarios(t) {
		o := everything(t, s)
		o.Credits = i < 2
		runs = append(runs, record(t, s, o))
		file.Write(runs[i].file)
	}
	rows := tshark(t, file.Bytes())
	require.Equal(t, rows, tshark(t, file.Bytes(), "-2"))

	kinds := map[string]bool{}
	for _, r := range rows {
		kinds["opcode "+r[".bth.opcode"]], kinds["lnh "+r[".lrh.lnh"]], kinds["vl "+r[".lrh.vl"]] = true, true, true
		kinds["length "+r["frame.len"]], kinds["link "+r["_link.op"]] = true, true
	}
	for _, kind := range []string{"opcode 32", "opcode 33", "opcode 34", "opcode 36", "opcode 100", "lnh 3", "vl 15", "length 26", "length 38", "link 0"} {
		assert.True(t, kinds[kind], kind)
	}
	for section, r := range runs {
		require.GreaterOrEqual(t, len(rows), len(r.records))
		// In later sections tshark 4.0 has the right interface numbers, but the names of the first.
		for i := 0; section > 0 && i < len(r.records); i++ {
			rows[i]["frame.interface_name"] = r.records[i].InterfaceName
		}
		requireAgreement(t, r.records, rows[:len(r.records)])
		checkHopLatency(t, rows[:len(r.records)], r.result.HopLatency)
		rows = rows[len(r.records):]
	}
	assert.Empty(t, rows)
}

// Wireshark's EoIB heuristic reads the first byte of a UD payload even if there is none.
func TestTsharkAgreesOnClassicPcapWithEmptyDatagrams(t *testing.T) {
	t.Parallel()
	s := mixed(t, "traffic.ud.size=0B")
	o := everything(t, s)
	o.Classic = true
	r := record(t, s, o)
	assert.Equal(t, []byte{0xD4, 0xC3, 0xB2, 0xA1}, r.file[:4])
	rows := tshark(t, r.file, "--disable-heuristic", "mellanox_eoib")
	for _, found := range rows {
		delete(found, "frame.interface_name") // Wireshark makes these up
		delete(found, "frame.interface_id")
	}
	requireAgreement(t, r.records, rows)
}
