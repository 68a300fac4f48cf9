package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

func TestTablesByInput(t *testing.T) {
	p := mustLoad(t, "chip: {ports: 4, sl2vl_by_input: [{out: 2, sl2vl: 2}, {in: 1-2, out: 2-3, sl2vl: [3, 1]}]}")
	assert.Empty(t, p.Warnings)
	filled, err := p.MarshalJSON()
	require.NoError(t, err)
	for _, n := range []*sim.Network{p.Network(), mustLoad(t, string(filled)).Network()} {
		ports := n.Switches[0].Ports
		for _, c := range []struct{ in, out, sl, vl int }{{2, 1, 1, 1}, {1, 2, 0, 3}, {3, 2, 0, 2}, {0, 2, 5, 2}, {2, 3, 2, 3}, {4, 3, 2, 2}} {
			assert.EqualValues(t, c.vl, ports[c.out-1].VL(units.Port(c.in), units.SL(c.sl)), "%+v", c)
		}
		assert.Nil(t, ports[3].SL2VLFrom)
	}
	assert.False(t, mustLoad(t, "chip: {ports: 4, sl2vl_by_input: [{out: 2, sl2vl: 2}]}").Network().Switches[0].MapsByInput(), "one table is the plain case")
}

func TestLoadsFollowTablesByInput(t *testing.T) {
	n := mustLoad(t, `
chip: {sl2vl_by_input: [{in: 1, sl2vl: 1}, {in: 4, sl2vl: 2}]}
fabric: {switches: [{name: a, hosts: 2}, {name: b, hosts: 1}, {name: c, hosts: 1}], cables: [[a/3, b/3], [c/3, b/4]]}`).Network()
	loads := closedform.NewLoads(n)
	loads.Add(&sim.Demand{From: []int{0, 1, 3}, To: []int{2}, DLIDs: []units.LID{n.Hosts[2].LID}, Load: 0.25, Share: 1, Length: 100})
	got := map[string][3]float64{}
	for _, ways := range loads.Ways {
		for _, w := range ways {
			got[n.Name(w.From.Node)+" to "+n.Name(w.To.Node)] = [3]float64{w.Lanes[0].Gbps, w.Lanes[1].Gbps, w.Lanes[2].Gbps}
		}
	}
	assert.Equal(t, [3]float64{100, 100, 0}, got["a to b"])
	assert.Equal(t, [3]float64{200, 0, 100}, got["b to host2"])
}

func TestBadTablesByInput(t *testing.T) {
	const text = "{chip: {ports: 4, vls: 2, %s}, %s}"
	for keys, want := range map[[2]string]string{
		{"sl2vl_by_input: [{in: 1}]"}:                                                                "has no sl2vl",
		{"sl2vl_by_input: [3]"}:                                                                      "expected keys",
		{"sl2vl_by_input: [{from: 1, sl2vl: 0}]"}:                                                    "unknown key",
		{"sl2vl_by_input: [{out: 0, sl2vl: 0}]"}:                                                     "not a set of ports from 1",
		{"sl2vl_by_input: [{in: 1, sl2vl: 5}]"}:                                                      "sl2vl_by_input: traffic.traffic0 uses SL 0, which maps to VL 5",
		{"vlarb: {low: '0:64'}, sl2vl_by_input: [{in: 1, sl2vl: 1}]"}:                                "on VL 1, which has no weight",
		{"vlarb: {low: '0:64'}, sl2vl_by_input: [{in: 1, sl2vl: 1}]", "packets: [{from: 0, to: 1}]"}: "VL 1",
	} {
		_, err := load(fmt.Sprintf(text, keys[0], keys[1]))
		assert.ErrorContains(t, err, want)
	}
	for keys, want := range map[string]string{
		"sl2vl_by_input: [{in: 2, out: 3, sl2vl: 15}]": "such as from port 2 to port 3 of switch0, so any packets of traffic.traffic0",
		"sl2vl_by_input: [{in: 5, sl2vl: 1}]":          "has no effect",
	} {
		assert.Contains(t, fmt.Sprint(mustLoad(t, fmt.Sprintf(text, keys, "")).Warnings), want)
	}
}

const twoSwitches = "fabric: {switches: [{name: a, ports: 2, hosts: 1}, {name: b, ports: 2, hosts: 1}], cables: [[a, b]], sl2vl: %q}"

// vlDumpOf writes a dump for twoSwitches. Every row has the VL in+out for all SLs, and a host's has its number.
func vlDumpOf(t *testing.T, change func(string) string) string {
	var text strings.Builder
	row := func(in, out, vl int) {
		fmt.Fprintf(&text, "%-3d %-3d :%s\n", in, out, strings.Repeat(fmt.Sprintf(" %-2d", vl), 16))
	}
	for i := range 2 {
		fmt.Fprintf(&text, "Switch %#016x, base LID 9, \"s\"\n#in out : 0  1\n", uint64(explicitSwitchGUID)+uint64(i))
		for pair := range 6 {
			row(pair%3, 1+pair/3, pair%3+1+pair/3)
		}
		fmt.Fprintf(&text, "#---\n\nChannel Adapter %#016x, base LID 1, \"h\"\n", uint64(explicitHostGUID)+uint64(2*i+1))
		row(0, 0, i)
	}
	path := filepath.Join(t.TempDir(), "opensm-sl2vl.dump")
	require.NoError(t, os.WriteFile(path, []byte(change(text.String())), 0o600))
	return fmt.Sprintf(twoSwitches, path)
}

func TestOpenSMsDumpGivesEveryTable(t *testing.T) {
	text := vlDumpOf(t, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") })
	p := mustLoad(t, text)
	assert.Empty(t, p.Warnings)
	assert.Len(t, p.Files(), 1)
	filled, err := p.MarshalJSON()
	require.NoError(t, err)
	for _, n := range []*sim.Network{p.Network(), mustLoad(t, string(filled)).Network()} {
		b := n.Switches[1].Ports
		assert.Equal(t, []units.VL{1, 3, 2, 3}, []units.VL{b[0].VL(0, 7), b[0].VL(2, 7), b[1].VL(0, 7), b[1].VL(1, 7)})
		assert.Equal(t, []units.VL{0, 1}, []units.VL{n.Hosts[0].Port.SL2VL[7], n.Hosts[1].Port.SL2VL[7]})
	}
	own := mustLoad(t, text, "chip.sl2vl=2").Network()
	assert.Equal(t, []units.VL{2, 2}, []units.VL{own.Switches[1].Ports[0].VL(2, 0), own.Hosts[0].Port.SL2VL[0]})

	_, err = load(text, "chip.vls=2")
	assert.ErrorContains(t, err, "fabric.sl2vl: traffic.traffic0 uses SL 0, which maps to VL 3")
}

func TestBadVLDumps(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, old, with) }
	}
	for want, change := range map[string]func(string) string{
		"it has no tables":                     func(string) string { return "# nothing\n" },
		"dump:3: this row belongs to no node":  replace("Switch 0x", "Swtich 0x"),
		"dump:12: this row belongs to no node": replace("Channel Adapter", "Adapter"),
		"this is a dump of forwarding tables":  func(string) string { return "Unicast lids [0-9] of switch 0x1\n0x0001 001\n" },
		"dump:3: expected an input":            replace(": 1 ", ": 16"),
		`"a" has no table for port 3`:          replace("2   2   :", "2   3   :"),
		"none of its GUIDs":                    replace(" 0x02", " 0x03"),
	} {
		_, err := load(vlDumpOf(t, change))
		assert.ErrorContains(t, err, want)
	}
	cut := mustLoad(t, vlDumpOf(t, func(s string) string { return s[:strings.LastIndex(s, "2   2   :")] }))
	assert.Contains(t, fmt.Sprint(cut.Warnings), "it lacks tables for 2 cabled ports")
	pasted := mustLoad(t, vlDumpOf(t, func(s string) string { return "sm# cat opensm-sl2vl.dump\n" + s + "sm#\n" }))
	assert.Regexp(t, `^\[[^\n]*dump:1: skipped a foreign line.*dump:26: skipped a foreign line: "sm#"]$`, fmt.Sprint(pasted.Warnings))
	wide := mustLoad(t, vlDumpOf(t, replace(" 1 \n", " 7 \n")))
	assert.Regexp(t, `^\[\S+ fabric.sl2vl: no link has more than 4 VLs[^;]*; set chip.vls[^;]*$`, fmt.Sprint(wide.Warnings))
}

func TestADumpOfRealOpenSM(t *testing.T) {
	dir := testenv.Data(t, "fabrics", "generated", "c-ring5")
	p := mustLoad(t, fmt.Sprintf("{chip: {vls: 15}, fabric: {file: %q, sl2vl: %q}}", filepath.Join(dir, "ibnetdiscover.txt"), filepath.Join(dir, "lash", "opensm-sl2vl.dump")))
	assert.Empty(t, p.Warnings)
	n := p.Network()
	for _, l := range n.Links {
		for _, end := range l.Ends {
			assert.Equal(t, [16]units.VL{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7}, n.Settings(end).SL2VL)
			assert.Nil(t, n.Settings(end).SL2VLFrom)
		}
	}
}
