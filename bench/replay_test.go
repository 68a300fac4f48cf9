package bench_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

// crossing is a packet as a port sent it.
type crossing struct {
	port  units.Port
	head  units.Tick
	bytes []byte
}

// wires keeps the replayed packets that go into and out of the switch.
type wires struct{ in, out []crossing }

func (w *wires) Observe(e *sim.Event) {
	if e.Kind != sim.Transmit || e.Packet.Raw == nil {
		return
	}
	c := crossing{e.Port, e.Head, frame.AppendRaw(nil, &e.Packet)}
	if e.Node == 0 {
		w.out = append(w.out, c)
	} else {
		c.port = units.Port(e.Node)
		w.in = append(w.in, c)
	}
}

// recorded makes a packet of 26 bytes more than its payload, at a time in nanoseconds.
func recorded(at time.Duration, from, to units.LID, vl units.VL, payload int) capture.Record {
	p := packetfmt.Packet{
		LRH: packetfmt.LRH{VL: vl, LNH: packetfmt.LNHLocal, SLID: from, DLID: to},
		BTH: packetfmt.BTH{Opcode: packetfmt.UCSendOnly}, Payload: make([]byte, payload),
	}
	return capture.Record{Time: time.Unix(1e9, 0).Add(at), Data: p.Seal(nil)}
}

func captureOf(t *testing.T, records ...capture.Record) []byte {
	t.Helper()
	var file bytes.Buffer
	w := capture.NewWriter(&file, []string{"switch0/1:in", "switch0/2:out"})
	for i := range records {
		require.NoError(t, w.Write(&records[i]))
	}
	require.NoError(t, w.Flush())
	return file.Bytes()
}

// loadReplay loads a scenario of 8 ports whose entry r replays the file beside it.
func loadReplay(t *testing.T, file []byte, others string, sets ...string) (*bench.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	text := "chip: {ports: 8}\ntraffic: [{name: r, replay: c.pcapng}, " + others + "]"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "c.pcapng"), file, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(text), 0o600))
	return bench.Load(filepath.Join(dir, "s.yaml"), sets...)
}

// replayed runs a replay, and again from its filled-in scenario.
func replayed(t *testing.T, file []byte, others string, sets ...string) (*bench.Result, *wires) {
	t.Helper()
	s, err := loadReplay(t, file, others, sets...)
	require.NoError(t, err)
	w := &wires{}
	r := benchtest.Run(t.Context(), t, s, bench.Options{Probe: w})

	resolved, err := bench.Parse("resolved", r.Scenario)
	require.NoError(t, err)
	require.Len(t, s.Files(), 1)
	require.Equal(t, s.Files(), resolved.Files())
	again := benchtest.Run(t.Context(), t, resolved, bench.Options{})
	again.Perf, again.Warnings = r.Perf, r.Warnings
	require.Equal(t, r, again)
	return r, w
}

func portsOf(crossings []crossing) (ports []units.Port) {
	for _, c := range crossings {
		ports = append(ports, c.port)
	}
	return ports
}

func TestReplayOfTheHardwareCapture(t *testing.T) {
	file, err := os.ReadFile(testenv.Data(t, "captures", "infiniband.pcap"))
	require.NoError(t, err)
	for _, vl := range []units.VL{0, 2} {
		r, w := replayed(t, file, "", fmt.Sprintf("chip.sl2vl=[%d]", vl))
		assert.Equal(t, bench.StatusOK, r.Status)
		assert.Equal(t, bench.Packets{Injected: 43, Delivered: 31 + 6*3, Dropped: 6}, r.Packets)
		assert.Equal(t, []bench.Drop{{Reason: "management", Packets: 6}}, r.Drops)
		assert.EqualValues(t, 37, r.Traffic[0].MessagesCompleted)

		reader, err := capture.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		var first time.Time
		for i := 0; ; i++ {
			record, err := reader.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			if i == 0 {
				first = record.Time
			}
			assert.Equal(t, record.Data, w.in[i].bytes)
			assert.Equal(t, units.Cycle(record.Time.Sub(first)).Tick(), w.in[i].head)

			var lrh packetfmt.LRH
			require.NoError(t, lrh.Decode(record.Data))
			want := []units.Port{units.Port(lrh.DLID)}
			if lrh.DLID == units.PermissiveLID {
				continue
			} else if lrh.DLID.Multicast() {
				want = slices.DeleteFunc([]units.Port{1, 2, 4, 5}, func(p units.Port) bool { return p == units.Port(lrh.SLID) })
			}
			copies, end := w.out[:len(want)], len(record.Data)-2
			w.out = w.out[len(want):]
			assert.ElementsMatch(t, want, portsOf(copies))
			for _, c := range copies {
				assert.Equal(t, vl, units.VL(c.bytes[0]>>4))
				assert.Equal(t, record.Data[1:end], c.bytes[1:end], "all but the VL and the VCRC, so the ICRC too")
				assert.True(t, packetfmt.CheckICRC(c.bytes) && packetfmt.CheckVCRC(c.bytes))
				assert.Equal(t, vl == 0, bytes.Equal(record.Data[end:], c.bytes[end:]))
			}
		}
		assert.Empty(t, w.out)
	}
}

func TestReplayTiming(t *testing.T) {
	file := captureOf(t, recorded(0, 1, 2, 1, 72), recorded(100*time.Second, 1, 2, 1, 72), recorded(1234, 1, 2, 0, 72))
	heads := func(timing string) (heads []units.Tick, vls []byte) {
		_, w := replayed(t, file, "", "traffic.start=1us", "traffic.timing="+timing)
		for _, c := range w.in {
			heads, vls = append(heads, c.head), append(vls, c.bytes[0]>>4)
		}
		return heads, vls
	}
	got, _ := heads("recorded")
	assert.Equal(t, []units.Tick{1e6, 1e6 + 1234e3, 1e6 + 100e12}, got)
	got, vls := heads("back-to-back")
	assert.Equal(t, []units.Tick{1e6, 1e6 + 2e3, 1e6 + 4e3}, got, "100 wire bytes take 2 ns")
	assert.Equal(t, []byte{1, 0, 1}, vls)
}

func TestReplayRemapsTheVL(t *testing.T) {
	sent := recorded(0, 1, 2, 3, 64)
	_, w := replayed(t, captureOf(t, sent), "")
	require.Len(t, w.out, 1)
	assert.Equal(t, sent.Data, w.in[0].bytes)
	assert.Equal(t, recorded(0, 1, 2, 0, 64).Data, w.out[0].bytes)
}

func TestReplayDropsAreCountedAndHoldNothingUp(t *testing.T) {
	spoiled := recorded(0, 1, 2, 0, 8)
	spoiled.Data[len(spoiled.Data)-1] ^= 1
	for _, timing := range []string{"recorded", "back-to-back"} {
		records := []capture.Record{
			spoiled, recorded(0, 0xFFFF, 0xFFFF, 15, 256), recorded(0, 1, 99, 0, 8), recorded(0, 1, 1, 0, 8), recorded(0, 1, 0, 0, 8),
			recorded(0, 1, 2, 9, 8),    // the link lacks the VL
			recorded(0, 1, 2, 0, 4096), // the buffer is too small
			recorded(0, 1, 2, 1, 8),    // no arbitration entry, but it gets through
		}
		for range 50 {
			records = append(records, recorded(0, 1, 2, 0, 512))
		}
		r, _ := replayed(t, captureOf(t, records...), "", "traffic.timing="+timing, "traffic.lids={99: none}", "chip.buffer.per_vl=1KiB", "chip.vlarb.low=0:64")
		assert.Equal(t, bench.StatusOK, r.Status)
		assert.Equal(t, bench.Packets{Injected: 58, Delivered: 51, Dropped: 7}, r.Packets)
		var reasons []string
		for _, d := range r.Drops {
			reasons = append(reasons, d.Reason)
		}
		assert.ElementsMatch(t, []string{"bad-crc", "management", "no-route", "loop", "bad-dlid", "bad-vl", "overrun"}, reasons)
		assert.Contains(t, fmt.Sprint(r.Warnings), "3 packets without credit")
	}
}

func TestReplayLIDs(t *testing.T) {
	file := captureOf(t, recorded(0, 1, 500, 0, 8), recorded(1000, 500, 3, 0, 8), recorded(2000, 3, 0xC000, 0, 8))
	for set, want := range map[string][2][]units.Port{
		"traffic.lids=null":             {{1, 2, 3}, {2, 3, 1, 2}},
		"traffic.lids={3: 7, 0x1f4: 0}": {{2, 1, 8}, {1, 8, 1, 2}},
		"traffic.to=5":                  {{1, 2, 3}, {2, 3, 6}},
	} {
		r, w := replayed(t, file, "", set)
		assert.Equal(t, want, [2][]units.Port{portsOf(w.in), portsOf(w.out)}, set)
		assert.EqualValues(t, 3, r.Traffic[0].MessagesCompleted, set)
		assert.InDelta(t, 1, r.Traffic[0].DeliveredShare, 1e-9, set)
		assert.InDelta(t, 3*8*8, r.Traffic[0].GoodputGbps*r.Window.LengthNS, 1e-9, set)
	}

	r, _ := replayed(t, file, "{pattern: multicast, from: 0, to: 4-7, messages: 5}, {messages: 5}")
	assert.Equal(t, []int64{4, 20, 40}, []int64{r.Traffic[0].Packets, r.Traffic[1].Packets, r.Traffic[2].Packets})
}

func TestReplayVerdictAndSaturation(t *testing.T) {
	var records []capture.Record
	for i := range 900 {
		records = append(records, recorded(time.Duration(i/3*100), units.LID(2+i%3), 1, 0, 4096))
	}
	file := captureOf(t, records...)
	r, _ := replayed(t, file, "", "run={warmup: 5us, duration: 20us}")
	assert.Equal(t, bench.StatusSaturated, r.Status)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
	assert.InDelta(t, 4124*8/400.0/100, r.Traffic[0].Offered, 1e-9)
	assert.InDelta(t, 1.0/3, r.Traffic[0].Throughput, 0.005)

	r, _ = replayed(t, file, "", "traffic.timing=back-to-back")
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
	assert.EqualValues(t, 900, r.Traffic[0].MessagesCompleted)
}

func TestReplaySkipsWithAWarning(t *testing.T) {
	good := recorded(0, 1, 2, 0, 64)
	out, snapped := good, good
	out.Interface, snapped.Length = 1, 200
	file := captureOf(t, good, out, snapped, capture.Record{Time: good.Time, Link: true, Data: make([]byte, 6)}, good, good)
	r, _ := replayed(t, file[:len(file)-9], "")
	assert.EqualValues(t, 2, r.Packets.Injected)
	require.Len(t, r.Warnings, 4)
	for i, want := range []string{"cut short in the record at byte", "1 record that left a switch port", "1 record of flow control", "1 record that the capture cut short"} {
		assert.Contains(t, r.Warnings[i], want)
	}
}

func TestReplayWarnsOfAClassicCaptureOfBothDirections(t *testing.T) {
	var file bytes.Buffer
	w := capture.NewClassicWriter(&file)
	for vl := range units.VL(2) {
		record := recorded(0, 1, 2, vl, 64)
		record.Time = time.Unix(0, 100)
		require.NoError(t, w.Write(&record))
	}
	require.NoError(t, w.Flush())
	r, _ := replayed(t, file.Bytes(), "")
	assert.Contains(t, fmt.Sprint(r.Warnings), "repeats 1 of its 2 packets")
}

func TestReplayRefusals(t *testing.T) {
	file := captureOf(t, recorded(0, 1, 2, 0, 256), recorded(2*time.Hour, 1, 2, 0, 8))
	for _, c := range []struct{ others, set, want string }{
		{"", "traffic.r.timing=recorded", "use timing: back-to-back"},
		{"", "traffic.r.replay=gone.pcap", "relative to the scenario"},
		{"", "traffic.r.replay=.", "not a regular file"},
		{"", "traffic.r.replay=s.yaml", "s.yaml"},
		{"", "traffic.r.load=0.5", "does not apply to a replay"},
		{"", "traffic.r.to=3", "the capture has none"},
		{"", "traffic.r.lids={1: none}", "needs a host"},
		{"", "traffic.r.lids={1: 8}", "use 0 to 7"},
		{"", "traffic.r.lids={1: 0, 0x1: 2}", "twice"},
		{"", "host.buffer=64B", "use at least 320B"},
		{"", "chip.vlarb.low=1:64", "no weight"},
		{"{name: u}", "traffic.u.timing=recorded", "only with replay"},
		{"{name: u}", "traffic.r.lids={2: 5}", "traffic.u needs it to lead to host 1; map LID 2 to host 1"},
		{"{name: u, replay: c.pcapng, timing: back-to-back}", "traffic.u.lids={2: 5}", "traffic.r needs it"},
	} {
		_, err := loadReplay(t, file, c.others, "traffic.r.timing=back-to-back", c.set)
		assert.ErrorContains(t, err, c.want, c.set)
	}
	_, err := loadReplay(t, captureOf(t), "")
	assert.ErrorContains(t, err, "it has no packets")
}

func TestReplayBesideOtherTrafficIsTheSameWhenEveryBlockWakes(t *testing.T) {
	var records []capture.Record
	for i := range 200 {
		records = append(records, recorded(time.Duration(i*13), units.LID(1+i%2), units.LID(3+i%3), units.VL(i%5), i*8))
	}
	for _, timing := range []string{"recorded", "back-to-back"} {
		s, err := loadReplay(t, captureOf(t, records...), "{messages: 10}", "traffic.r.timing="+timing)
		require.NoError(t, err)
		r, woken := benchtest.Run(t.Context(), t, s, bench.Options{}), benchtest.Run(t.Context(), t, s, bench.Options{WakeAll: true})
		assert.Equal(t, bench.Packets{Injected: 280, Delivered: 240, Dropped: 40}, r.Packets)
		woken.Perf = r.Perf
		assert.Equal(t, r, woken)
	}
}
