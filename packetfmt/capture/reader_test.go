package capture_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

func drain(file []byte) (records []capture.Record, err error) {
	r, err := capture.NewReader(bytes.NewReader(file))
	for err == nil {
		var record capture.Record
		if record, err = r.Next(); err == nil {
			records = append(records, record)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, err
}

func zipped(file []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(file) // a bytes.Buffer cannot fail
	_ = w.Close()
	return b.Bytes()
}

// forge builds containers field by field, without the package's writer.
type forge struct{ binary.AppendByteOrder }

var (
	little, big = forge{binary.LittleEndian}, forge{binary.BigEndian}
	anAck       = (&packetfmt.Packet{
		LRH: packetfmt.LRH{LNH: packetfmt.LNHLocal, SLID: 1, DLID: 4}, BTH: packetfmt.BTH{Opcode: packetfmt.RCAcknowledge},
	}).Seal(nil)
	aCredit = packetfmt.FlowControl{FCCL: 9}.Append(nil)
)

func (f forge) words(b []byte, words ...uint32) []byte {
	for _, w := range words {
		b = f.AppendUint32(b, w)
	}
	return b
}

func (f forge) halves(a, b uint16) []byte { return f.AppendUint16(f.AppendUint16(nil, a), b) }

func (f forge) pcap(link uint32, records ...[]byte) []byte {
	b := f.words(append(f.words(nil, 0xA1B2C3D4), f.halves(2, 4)...), 0, 0, 65535, link)
	for _, r := range records {
		b = append(f.words(b, 7, 250, uint32(len(r)), uint32(len(r))), r...)
	}
	return b
}

func (f forge) block(kind uint32, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	body = append(body, make([]byte, -len(body)&3)...)
	size := uint32(len(body) + 12)
	return f.words(append(f.words(nil, kind, size), body...), size)
}

// section starts with an interface "ib0" whose clock has the given resolution and starts at 100 s.
func (f forge) section(link uint16, resolution byte) []byte {
	return append(f.block(0x0A0D0D0A, f.words(nil, 0x1A2B3C4D), f.halves(1, 0), make([]byte, 8)),
		f.block(1, f.halves(link, 0), make([]byte, 4), f.halves(2, 3), []byte("ib0\x00"),
			f.halves(9, 1), []byte{resolution, 0, 0, 0}, f.halves(14, 8), f.AppendUint64(nil, 100))...)
}

func (f forge) packet(id, ticks uint32, r []byte) []byte {
	return f.block(6, f.words(nil, id, 0, ticks, uint32(len(r)), uint32(len(r))), r)
}

// inERF is stamped 1.5 s on port 2, and has two extension headers and some padding.
func inERF(kind byte, wlen uint16, packet []byte) []byte {
	return slices.Concat(little.AppendUint64(nil, 3<<31), []byte{kind | 0x80, 6, 0, 0}, big.halves(0, wlen),
		[]byte("\x81-------\x01-------"), packet, make([]byte, 48))
}

func (f forge) samples() (pcap, pcapng []byte) {
	data, link := inERF(21, 30, anAck), inERF(25, 48, aCredit)
	return f.pcap(197, data, inERF(48, 0, nil), link, data[:32+20]), slices.Concat(
		f.section(197, 12), f.packet(0, 5999, data), f.block(5, make([]byte, 12)),
		f.section(247, 0x82), f.packet(0, 5, aCredit), f.block(3, f.words(nil, 30), anAck))
}

func TestReadsBothContainers(t *testing.T) {
	stamp := time.Unix(1, 5e8).UTC()
	for _, f := range []forge{little, big} {
		pcap, pcapng := f.samples()
		for file, want := range map[string][]capture.Record{
			string(pcap): {
				{Time: stamp, Interface: 2, Data: anAck, Length: 30},
				{Time: stamp, Interface: 2, Data: aCredit, Length: 6, Link: true},
				{Time: stamp, Interface: 2, Data: anAck[:20], Length: 30},
			},
			string(pcapng): {
				{Time: time.Unix(100, 5).UTC(), InterfaceName: "ib0", Data: anAck, Length: 30},
				{Time: time.Unix(101, 25e7).UTC(), Interface: 1, InterfaceName: "ib0", Data: aCredit, Length: 6, Link: true},
				{Interface: 1, InterfaceName: "ib0", Data: anAck, Length: 30},
			},
			string(f.pcap(247, anAck)): {{Time: time.Unix(7, 250e3).UTC(), Data: anAck, Length: 30}},
		} {
			for _, form := range [][]byte{[]byte(file), zipped([]byte(file))} {
				got, err := drain(form)
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
		}
	}
}

func TestEveryCutYieldsWholePacketsAndAnOffset(t *testing.T) {
	block := little.packet(0, 0, anAck)
	for _, c := range []struct{ header, record []byte }{
		{little.pcap(247), little.pcap(247, anAck)[24:]}, {little.section(247, 9), block},
	} {
		file := slices.Concat(c.header, c.record, c.record)
		for n := range 2 * len(c.record) {
			records, err := drain(file[:len(c.header)+n])
			whole := n / len(c.record)
			require.Len(t, records, whole)
			if n%len(c.record) == 0 {
				require.NoError(t, err)
			} else {
				require.Equal(t, &capture.TruncatedError{Offset: int64(len(c.header) + whole*len(c.record))}, err)
			}
		}
		packed := zipped(file)
		records, err := drain(packed[:len(packed)-4])
		assert.Len(t, records, 2)
		assert.Equal(t, &capture.TruncatedError{Offset: int64(len(file))}, err)
	}
}

func refusals() map[string][]byte {
	f, section := little, little.section(197, 9)
	return map[string][]byte{
		"it is empty":            nil,
		"it is text":             zipped([]byte("chip: {}\n")),
		"zip or tar":             []byte("PK\x03\x04"),
		"bare ERF":               inERF(21, 30, anAck),
		"an Ethernet capture":    f.pcap(1),
		"Ethernet capture, not":  f.section(1, 9),
		"RoCE":                   f.pcap(197, inERF(2, 30, anAck)),
		"link type 113":          append(f.section(113, 9), f.packet(0, 0, anAck)...),
		"ERF type 9":             f.pcap(197, inERF(9, 30, anAck)),
		"inside its ERF header":  f.pcap(197, inERF(21, 30, anAck)[:20]),
		"over the limit of 16":   f.words(f.pcap(197), 0, 0, 1<<32-1, 0),
		"interface 1":            slices.Concat(section, f.packet(1, 0, anAck)),
		"two ends":               slices.Concat(section, f.words(nil, 5, 12, 16)),
		"a length of 0":          slices.Concat(section, make([]byte, 12)),
		"runs past its block":    slices.Concat(section, f.block(6, f.words(nil, 0, 0, 0, 99, 99))),
		"does not fit 64 bits":   f.section(197, 0xC0),
		"the limit of 256 bytes": slices.Concat(section, f.block(1, make([]byte, 8), f.halves(2, 257), make([]byte, 257))),
	}
}

func TestRefusalsSayWhatTheFileIs(t *testing.T) {
	for want, file := range refusals() {
		_, err := drain(file)
		assert.ErrorContains(t, err, want)
	}
}

func TestHardwareCaptureEncodesBack(t *testing.T) {
	file, err := os.ReadFile(testenv.Data(t, "captures", "infiniband.pcap"))
	require.NoError(t, err)
	records, err := drain(file)
	require.NoError(t, err)
	require.Len(t, records, 43)
	for _, r := range records {
		var p packetfmt.Packet
		require.NoError(t, p.Decode(r.Data))
		assert.True(t, packetfmt.CheckICRC(r.Data) && packetfmt.CheckVCRC(r.Data))
		assert.Equal(t, r.Data, p.Append(nil))
		assert.Equal(t, r.Data, p.Seal(nil))
	}
	t.Run("converted", func(t *testing.T) { convertedReadsAlike(t, file) })
}

func TestConvertedFilesReadAlike(t *testing.T) {
	convertedReadsAlike(t, big.pcap(197, inERF(21, 30, anAck), inERF(25, 48, aCredit)))
}

func convertedReadsAlike(t *testing.T, file []byte) {
	editcap, gzipTool := testenv.Tool(t, "editcap"), testenv.Tool(t, "gzip")
	want, err := drain(file)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "in.pcap")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	for _, args := range [][]string{{editcap, "-F", "pcapng", path, "-"}, {editcap, "-F", "nsecpcap", path, "-"}, {gzipTool, "-c", path}} {
		converted, err := exec.CommandContext(t.Context(), args[0], args[1:]...).Output()
		require.NoError(t, err)
		got, err := drain(converted)
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for i, w := range want {
			w.Interface, w.InterfaceName = got[i].Interface, got[i].InterfaceName // editcap renumbers and names them
			require.Equal(t, w, got[i], args)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, order := range []forge{little, big} {
		pcap, pcapng := order.samples()
		f.Add(pcap)
		f.Add(pcapng)
		f.Add(zipped(pcapng))
	}
	for _, file := range refusals() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		records, err := drain(file)
		for _, r := range records {
			require.LessOrEqual(t, len(r.Data), r.Length)
		}
		if cut, ok := errors.AsType[*capture.TruncatedError](err); ok && cut.Offset > 0 && file[0] != 0x1F {
			before, err := drain(file[:cut.Offset])
			require.Equal(t, records, before)
			require.NotErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	})
}
