package rtl_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/testenv"
)

func requireLegal(t *testing.T, run rtltest.Run) {
	t.Helper()
	_, err := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
	require.NoError(t, err)
}

func exportText(t *testing.T, text string) string {
	t.Helper()
	s, err := bench.Parse("test.yaml", []byte(text))
	require.NoError(t, err)
	return rtltest.Export(t, s)
}

// withParameter sets a parameter of the example switch.
func withParameter(name string, value int) rtltest.Edit {
	return rtltest.Edit{File: "example.v", Old: "ib_switch #(", New: fmt.Sprintf("ib_switch #(.%s(%d), ", name, value)}
}

func TestTheExamplePassesRandomScenarios(t *testing.T) {
	first := rtltest.Export(t, rtltest.Random(t, 1))
	verilator := rtltest.Verilator(t, first)
	var offline, lockstep rtl.Coverage
	for seed := range testenv.Pick[int64](10, 200) {
		t.Run(fmt.Sprint(seed+1), func(t *testing.T) {
			s := rtltest.Random(t, seed+1)
			_, err := rtl.Verify(t.Context(), verilator.Run(t, rtltest.Export(t, s)).Trace, rtl.VerifyOptions{Coverage: &offline})
			require.NoError(t, err)
			run := verilator.MustLockstep(t, s, "switch0", bench.Options{Check: true})
			_, err = rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{Coverage: &lockstep})
			require.NoError(t, err)
		})
	}
	if testenv.Full() {
		for _, p := range slices.Concat(offline.Points(), lockstep.Points()) {
			assert.NotEqual(t, rtl.Hole, p.Status, "%s %v", p.Name, p.Missing)
		}
	}

	// The simulators may visit the ports of a cycle in different orders.
	sortedLines := func(run rtltest.Run) []string {
		text, err := os.ReadFile(run.Trace)
		require.NoError(t, err)
		return slices.Sorted(strings.Lines(string(text)))
	}
	icarus := rtltest.Icarus(t, first).Run(t, first)
	requireLegal(t, icarus)
	assert.Equal(t, sortedLines(verilator.Run(t, first)), sortedLines(icarus))
}

func TestTheExamplePassesOnOtherChips(t *testing.T) {
	sample := testenv.OneIn(8)
	for i, sets := range [][]string{
		{"chip.preset=fdr36", "chip.ports=3", "chip.mtu=256"}, // a beat of 9 bytes splits the VCRC and the P_Key
		{"chip.preset=qdr36", "chip.vls=15", "chip.ports=3"},
		{"chip.datapath=200B", "chip.vls=1"},
		{"link.credit_block=256B", "link.packet_spacing=100B"},
		{"chip.organisation=tiled", "chip.ports=4"},
		{"chip.organisation=crosspoint"},
		{"chip.organisation=shared-memory"},
		{"chip.buffer.shared=32KiB"},
	} {
		if !sample() {
			continue
		}
		for _, seed := range testenv.Pick([]int64{2}, []int64{2, 3, 7}) {
			t.Run(fmt.Sprint(sets, seed), func(t *testing.T) {
				export := rtltest.Export(t, rtltest.Random(t, seed, sets...))
				requireLegal(t, rtltest.Icarus(t, export, withParameter("STAGES", i%3)).Run(t, export))
			})
		}
	}
}

// transmits returns a field of each transmit line, and the cycle of the first receive line.
func transmits(t *testing.T, run rtltest.Run, f trace.Field) (values []int64, received int64) {
	t.Helper()
	requireLegal(t, run)
	r, err := trace.Open(run.Trace)
	require.NoError(t, err)
	defer r.Close()
	for {
		var e trace.Event
		err := r.Next(&e)
		if errors.Is(err, io.EOF) {
			return values, received
		}
		require.NoError(t, err)
		if e.Kind == sim.Receive && received == 0 {
			received = int64(e.Cycle)
		}
		if value, _ := e.Get(f); e.Kind == sim.Transmit {
			values = append(values, value)
		}
	}
}

// The first beat holds the whole header, and the receive line has its cycle.
func TestTheExampleCutsThroughInThreeCyclesAndItsStages(t *testing.T) {
	export := exportText(t, "chip: {ports: 2, vls: 1}\npackets: [{from: 0, to: 1, size: 1KiB}]")
	for _, stages := range []int{0, 5} {
		starts, received := transmits(t, rtltest.Icarus(t, export, withParameter("STAGES", stages)).Run(t, export), trace.Start)
		assert.Equal(t, []int64{received + 3 + int64(stages)}, starts)
	}
}

func TestTheExampleLeavesNoGapBetweenLargePackets(t *testing.T) {
	export := exportText(t, "chip: {ports: 3, vls: 1}\npackets: [{from: 0, to: 2, size: 2KiB, count: 3}, {from: 1, to: 2, size: 2KiB, count: 3}]")
	run := rtltest.Icarus(t, export).Run(t, export)
	heads, _ := transmits(t, run, trace.Head)
	tails, _ := transmits(t, run, trace.Tail)
	require.Len(t, heads, 6)
	assert.Equal(t, tails[:5], heads[1:])
}

func TestTheExampleSaysWhatDoesNotFit(t *testing.T) {
	export := exportText(t, `
chip: {ports: 3, vls: 2, buffer: {per_vl: 8KiB}}
fabric: {groups: {0xC002: 0-1}, partitions: [{pkey: 0x10, full: 0-1}, {pkey: 0x20, full: 0-1}]}
packets: [{from: 0, to: 1, size: 8B}]`)
	for want, edit := range map[string]rtltest.Edit{
		"LIDS = 3, and this scenario needs at least 4":         withParameter("LIDS", 3),
		"GROUPS = 2, and this scenario needs at least 3":       withParameter("GROUPS", 2),
		"PKEYS = 1, and this scenario needs at least":          withParameter("PKEYS", 1),
		"VLS = 1, and this scenario needs at least 2":          {File: "example.v", Old: "(IB_VLS)", New: "(1)"},
		"BUFFER = 4096, and this scenario needs at least 8192": {File: "example.v", Old: "(IB_BUFFER)", New: "(4096)"},
	} {
		b := rtltest.Icarus(t, export, edit)
		cmd := exec.Command(b[0], b[1], "+dir="+export)
		cmd.Dir = t.TempDir()
		out, err := cmd.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(out), want)
	}
}

func TestTheBenchNamesAPinThatIsUnknown(t *testing.T) {
	export := exportText(t, "chip: {ports: 2, vls: 1}\npackets: [{from: 0, to: 1, size: 8B}]")
	for _, pin := range strings.Fields("tx_valid tx_last tx_bytes tx_bad tx_data tx_update tx_update_vl tx_fccl tx_fctbs") {
		b := rtltest.Icarus(t, export, rtltest.Edit{File: "bench.sv", Old: "dut(.*);", New: "dut(." + pin + "(), .*);"})
		cmd := exec.Command(b[0], b[1], "+dir="+export)
		cmd.Dir = t.TempDir()
		out, err := cmd.CombinedOutput()
		assert.Error(t, err, pin)
		assert.Contains(t, string(out), "X or Z on "+pin+"\n")
	}
}

// A latch shows once processes have become cells. Going on to gates takes a minute.
func TestTheExampleSynthesizesWithoutLatches(t *testing.T) {
	cmd := exec.Command(testenv.Tool(t, "yosys"), "-q", "-p", `read_verilog -sv -defer switch.sv
		chparam -set PORTS 2 -set BEAT 8 -set VLS 2 -set BUFFER 128 -set STAGES 1 -set LIDS 4 -set GROUPS 2 -set PKEYS 2 ib_switch
		hierarchy -check -top ib_switch; proc -noopt; select -assert-none t:$*latch*; select -assert-any t:$dff
		`+testenv.Pick("", "synth -noshare -noabc -top ib_switch; select -assert-none t:$_*LATCH*; check -assert"))
	cmd.Dir = "verilog"
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Empty(t, string(out))
}
