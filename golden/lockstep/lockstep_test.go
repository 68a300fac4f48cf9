package lockstep_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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

// At 1 GHz, the links carry 25 bytes in a cycle.
const chip = `
chip: {preset: hdr40, ports: 4, vls: 2, mtu: 1024, buffer: {per_vl: 4KiB, vl15: 1KiB}}
link: {fec: none, phy_latency: 10ns, framing: 2B}
`

const tree = chip + `
fabric: {topology: fat-tree, hosts: 8}
host: {buffer: 4KiB}
`

func parse(tb testing.TB, text string, sets ...string) *bench.Scenario {
	tb.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(tb, err)
	return s
}

func export(tb testing.TB) string {
	tb.Helper()
	return rtltest.Export(tb, parse(tb, chip+"packets: [{from: 0, to: 1}]"))
}

func stages(n int) rtltest.Edit {
	return rtltest.Edit{File: "example.v", Old: ".PORTS(", New: fmt.Sprintf(".STAGES(%d), .PORTS(", n)}
}

func TestIdleLatencyIsThePipelinesDepth(t *testing.T) {
	t.Parallel()
	for _, extra := range []int{0, 17} {
		design, depth := rtltest.Icarus(t, export(t), stages(extra)), 3+extra
		// Packets of each size come down from a spine, go up to one, and stay in the leaf. The clock stops between them.
		run := design.MustLockstep(t, parse(t, tree+`packets:
  - {at: 0us, from: 0, to: 1, size: 8B}
  - {at: 1us, from: 0, to: 5, size: 1KiB}
  - {at: 1s, from: 7, to: 1, size: 300B}`), "leaf0", bench.Options{})
		assert.EqualValues(t, 3, run.Packets.Delivered)
		assert.EqualValues(t, depth, run.Pins.Latency.Min)
		assert.EqualValues(t, depth, run.Pins.Latency.Max)

		// The usual tables add the PHY, the 1.36 ns of the framing and the first beat, and a wait for the clock's edge.
		run = design.MustLockstep(t, parse(t, chip+"packets: [{from: 0, to: 1, size: 1KiB}]"), "switch0", bench.Options{})
		assert.InDelta(t, 10+1.36+0.5+float64(depth), run.HopLatency.Mean, 0.5)
	}
}

func TestALeafCarriesTrafficUnderBackPressure(t *testing.T) {
	t.Parallel()
	// Host 0 drains at half its link's rate, so the design lacks credit, fills up, and holds up its own senders.
	s := parse(t, tree+`
links: [{hosts: 0, host: {drain: 100Gb/s}}]
traffic: [{pattern: incast, from: 1-3, to: 0, size: 1KiB}]
run: {warmup: 1us, duration: 3us}`)
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "leaf0", bench.Options{Check: true})
	assert.InEpsilon(t, 100*1024.0/(1024+28), run.Traffic[0].GoodputGbps, 0.03) // a packet is 3% of the window
	assert.Zero(t, run.Packets.Dropped)
	assert.Greater(t, run.SenderCreditStall, 0.5)
	assert.Equal(t, run.Pins.In, run.Pins.Out)
	toHost := run.Ports[slices.IndexFunc(run.Ports, func(p bench.PortResult) bool { return p.Switch == "leaf0" && p.Port == 1 })]
	assert.Greater(t, toHost.VLs[0].CreditStall, 0.3)

	report, err := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
	require.NoError(t, err)
	assert.Equal(t, run.Pins.Out, report.Out)
}

func TestThePinsDoNotDependOnHowTheEngineCutsTime(t *testing.T) {
	t.Parallel()
	s := parse(t, tree+`
traffic: [{pattern: uniform, size: 100B, messages: 4}, {pattern: uniform, size: 100B, messages: 2, start: 1.5us}]`)
	design := rtltest.Icarus(t, export(t))
	var traces []string
	for _, o := range []bench.Options{{Workers: 1}, {Workers: 3}, {WakeAll: true}} {
		text, err := os.ReadFile(design.MustLockstep(t, s, "spine0", o).Trace)
		require.NoError(t, err)
		traces = append(traces, string(text))
	}
	assert.Contains(t, traces[0], " transmit ")
	assert.Equal(t, traces[0], traces[1])
	assert.Equal(t, traces[0], traces[2])
}

func TestOtherSwitchesMayHaveWhatTheDesignLacks(t *testing.T) {
	t.Parallel()
	s := parse(t, tree+"traffic: [{pattern: uniform, size: 100B, messages: 3}]",
		"fabric.adaptive=true", "chip.lifetimes.switch=1ms", "links=[{hosts: 7, ber: 1e-3}]")
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "leaf0", bench.Options{Check: true})
	assert.Contains(t, run.Warnings[len(s.Warnings())], "without the built-in chip's adaptive routing (fabric.adaptive) and lifetimes")
	assert.Positive(t, run.Pins.Out)
	assert.Positive(t, run.Packets.Dropped)
	_, err := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
	assert.NoError(t, err)
}

// A bug gets the same verdict as the run goes, and from the trace so far.
func TestSeededBugsEndTheRun(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(8)
	for _, bug := range rtltest.Bugs {
		if !sampled() {
			continue
		}
		t.Run(bug.Name, func(t *testing.T) {
			s := bug.Scenario(t)
			run, err := rtltest.Icarus(t, rtltest.Export(t, s), bug.Edits...).Lockstep(t, s, "switch0", bench.Options{})
			var broken *rtl.Violation
			require.ErrorAs(t, err, &broken)
			assert.Equal(t, bug.Rule, broken.Rule, broken.Error())
			_, again := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
			require.Error(t, again, filepath.Base(run.Trace))
			assert.Contains(t, broken.Error(), again.Error())
		})
	}
}

func TestADesignIsNotBlamedForItsWaitForCredit(t *testing.T) {
	t.Parallel()
	// Only the cable between the switches is too long for the buffers.
	s := parse(t, chip+`
fabric:
  switches: [{name: a, hosts: 1}, {name: b, hosts: 1}]
  cables: [[a, b]]
links: [{hosts: 0-1, length: 1m}]
traffic: [{pattern: incast, to: 1, size: 1KiB}]
run: {warmup: 2us, duration: 6us}`, "link.length=100m", "link.medium=fibre")
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "a", bench.Options{})
	assert.EqualValues(t, "credit-loop", run.BottleneckCause, run.Bottleneck)
}

// The packet's VCRC is good, so only rx_bad tells the design of the damage.
func TestABadEndReachesTheDesign(t *testing.T) {
	t.Parallel()
	s := parse(t, chip+"packets: [{from: 0, to: 1, size: 8B, damage: bad-end}, {from: 0, to: 1, size: 8B}]")
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "switch0", bench.Options{})
	assert.EqualValues(t, 1, run.Packets.Dropped)
	assert.EqualValues(t, 1, run.Packets.Delivered)

	deaf := rtltest.Edit{File: "switch_input.sv", Old: "bad || next_crc", New: "next_crc"}
	_, err := rtltest.Icarus(t, export(t), deaf).Lockstep(t, s, "switch0", bench.Options{})
	assert.ErrorContains(t, err, "it came in damaged, and leaves as good")
}

func TestALongWaitForCreditIsNoHang(t *testing.T) {
	t.Parallel()
	// The host has room for three packets. The design holds the others for far longer than the bridge lets a silent one run.
	s := parse(t, chip+`
host: {buffer: 4KiB, withhold: [{until: 50us}]}
packets: [{from: 0, to: 1, size: 1KiB, count: 5}]`)
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "switch0", bench.Options{})
	assert.EqualValues(t, 5, run.Packets.Delivered)
	assert.Greater(t, run.Pins.Latency.Max, sim.Cycle(49_000))
	report, err := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 5, report.Out)
}

func TestALongWindowDoesNotKeepTheClockRunning(t *testing.T) {
	t.Parallel()
	// The cables make windows of some 1500 cycles. The host's credit is the last thing to come in, and finds the design at rest.
	s := parse(t, chip+"packets: [{from: 0, to: 1, size: 1KiB}]", "link.length=300m", "link.medium=fibre", "chip.pipeline=10")
	run := rtltest.Icarus(t, export(t)).MustLockstep(t, s, "switch0", bench.Options{})
	r, err := trace.Open(run.Trace)
	require.NoError(t, err)
	defer r.Close()
	var last, e trace.Event
	for err = r.Next(&e); err == nil; err = r.Next(&e) {
		last = e
	}
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, sim.CreditIn, last.Kind)
	assert.Equal(t, last.Cycle+256+2*10, r.End.Cycles)
}
