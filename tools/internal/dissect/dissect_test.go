package dissect

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
)

type object = map[string]any

func vectors(tb testing.TB) (all []object, wires [][]byte) {
	text, err := os.ReadFile("../../../packetfmt/testdata/packet-vectors.json")
	require.NoError(tb, err)
	var file struct{ Vectors []object }
	require.NoError(tb, json.Unmarshal(text, &file))
	for _, v := range file.Vectors {
		wire, err := hex.DecodeString(v["hex"].(string))
		require.NoError(tb, err)
		wires = append(wires, wire)
	}
	require.NotEmpty(tb, wires)
	return file.Vectors, wires
}

const hostileName = "ib\x1b[2J\u009b\""

// captureOf stores at most snap bytes of each packet, a nanosecond apart.
func captureOf(tb testing.TB, snap int, wires ...[]byte) []byte {
	var file bytes.Buffer
	w, err := pcapgo.NewNgWriterInterface(&file, pcapgo.NgInterface{Name: hostileName, LinkType: 247}, pcapgo.NgWriterOptions{})
	require.NoError(tb, err)
	for i, wire := range wires {
		n := min(snap, len(wire))
		require.NoError(tb, w.WritePacket(gopacket.CaptureInfo{Timestamp: time.Unix(0, int64(i)), CaptureLength: n, Length: len(wire)}, wire[:n]))
	}
	require.NoError(tb, w.Flush())
	return file.Bytes()
}

// both prints a capture in both formats, and checks that they agree.
func both(tb testing.TB, file []byte) (packets []object, text string, s Summary, err error) {
	var table, document bytes.Buffer
	s, err = Print(&table, bytes.NewReader(file), Table())
	_, jsonErr := Print(&document, bytes.NewReader(file), JSON())
	require.Equal(tb, err, jsonErr)
	var got struct {
		Packets []object
		Summary Summary
	}
	require.NoError(tb, json.Unmarshal(document.Bytes(), &got))
	require.Equal(tb, s, got.Summary)
	require.Len(tb, got.Packets, int(s.Packets))
	require.False(tb, strings.ContainsAny(table.String()+document.String(), "\x1b\u009b"))
	return got.Packets, table.String(), s, err
}

func TestFieldsAreThoseOfTheVectors(t *testing.T) {
	want, wires := vectors(t)
	got, text, s, err := both(t, captureOf(t, 9000, wires...))
	require.NoError(t, err)
	require.Equal(t, Summary{Packets: int64(len(want)), Link: 3}, s)
	for i, v := range want {
		for key, value := range v {
			if !slices.Contains([]string{"name", "note", "hex", "blocks"}, key) {
				assert.Equal(t, value, got[i][key], "%s of %s", key, v["name"])
			}
		}
		assert.Subset(t, got[i], object{"time_ns": float64(i), "interface_name": hostileName})
	}
	assert.Regexp(t, `2 +0.000000001 .* 17 +34 +7 +3 +58 +291 +43981 +ok +ok +RC SEND Only, FECN\n`, text)
	assert.Contains(t, text, "Flow control, FCTBS 269, FCCL 539\n")
}

func TestDamagedPacketsAreRows(t *testing.T) {
	_, wires := vectors(t)
	flip := func(wire []byte, at int) []byte {
		wire = bytes.Clone(wire)
		wire[at] ^= 0x10
		return wire
	}
	send, credit := wires[0], wires[len(wires)-1]
	got, _, s, err := both(t, captureOf(t, 9000, flip(send, 0), flip(send, 30), send[:40], flip(credit, 1), send[:3]))
	require.NoError(t, err)
	assert.Equal(t, Summary{Packets: 5, Link: 1, BadICRC: 2, BadVCRC: 4, BadLPCRC: 1, Malformed: 2}, s)
	assert.Subset(t, got[0], object{"icrc_ok": true, "vcrc_ok": false})
	assert.Contains(t, got[2]["error"], "PktLen")
	assert.NotContains(t, got[4], "lrh")

	got, text, s, err := both(t, captureOf(t, 20, send))
	require.NoError(t, err)
	assert.Equal(t, Summary{Packets: 1, Snapped: 1}, s)
	assert.Subset(t, got[0], object{"icrc_ok": nil, "vcrc_ok": nil, "length": 58.0, "captured_length": 20.0})
	assert.Contains(t, text, "RC SEND Only, snapped to 20 bytes")
}

func TestOutputIsCompleteWhenTheFileIsNot(t *testing.T) {
	_, wires := vectors(t)
	one, two := captureOf(t, 9000, wires[0]), captureOf(t, 9000, wires[:2]...)
	_, _, s, err := both(t, two[:len(two)-1])
	require.NoError(t, err)
	assert.Equal(t, Summary{Packets: 1, TruncatedAt: new(int64(len(one)))}, s)

	_, _, s, err = both(t, append(one, make([]byte, 12)...))
	assert.ErrorContains(t, err, "damaged")
	assert.Equal(t, Summary{Packets: 1, Error: err.Error()}, s)

	_, text, _, err := both(t, captureOf(t, 9000))
	require.NoError(t, err)
	assert.Contains(t, text, "Packets: 0.")
}

func TestHardwareCapture(t *testing.T) {
	file, err := os.ReadFile(testenv.Data(t, "captures", "infiniband.pcap"))
	require.NoError(t, err)
	got, _, s, err := both(t, file)
	require.NoError(t, err)
	assert.Equal(t, Summary{Packets: 43}, s)
	for _, p := range got {
		assert.Subset(t, p, object{"icrc_ok": true, "vcrc_ok": true})
	}
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(b []byte) (int, error) { return f(b) }

func TestRowsAppearBeforeTheInputEnds(t *testing.T) {
	_, wires := vectors(t)
	var out bytes.Buffer
	var seen string
	wait := readFunc(func([]byte) (int, error) { seen = out.String(); return 0, io.EOF })
	_, err := Print(&out, io.MultiReader(bytes.NewReader(captureOf(t, 9000, wires[0])), wait), Table())
	require.NoError(t, err)
	assert.Contains(t, seen, "RC SEND Only")
}

func FuzzAnyPacketIsARow(f *testing.F) {
	_, wires := vectors(f)
	for _, wire := range wires {
		f.Add(wire, uint16(9000))
		f.Add(wire, uint16(25))
	}
	f.Fuzz(func(t *testing.T, wire []byte, snap uint16) {
		got, _, _, err := both(t, captureOf(t, int(snap), wire))
		require.NoError(t, err)
		require.Len(t, got, 1)
	})
}
