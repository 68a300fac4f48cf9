package pcap

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/dissect"
)

// everyCollective has each way, operator and type. Tree 0 sums 2500 bytes over three hosts.
func everyCollective() string {
	text := `
chip: {ports: 4}
traffic: [{messages: 2, size: 100B}]
collectives:
  - {op: allreduce, algorithm: sharp-llt, hosts: 0-2, size: 2500B, dtype: uint32, reduce: sum}
  - {op: allreduce, algorithm: sharp-llt, hosts: 0-3, size: 3B, dtype: int8, results: multicast}
  - {op: reduce, algorithm: sharp-sat, hosts: 1-3, root: 2, size: 5002B, dtype: int16}
  - {op: allreduce, algorithm: ring, hosts: 0-2, size: 101B, dtype: uint8}
  - {op: barrier, algorithm: sharp-llt, hosts: 0-3}
`
	const job = "  - {op: allreduce, algorithm: recursive-doubling, hosts: 0-1, size: 16B, dtype: %s, reduce: %s}\n"
	for _, o := range sharp.Operators() {
		text += fmt.Sprintf(job, sharp.Int32, o)
	}
	for _, t := range sharp.Types() {
		text += fmt.Sprintf(job, t, sharp.Max)
	}
	return text
}

// columns returns some fields of each packet, as tshark finds them in two passes.
func columns(t *testing.T, file []byte, script, names string) (rows [][]string) {
	t.Helper()
	home := t.TempDir()
	path, lua := filepath.Join(home, "capture"), filepath.Join(home, "script.lua")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	require.NoError(t, os.WriteFile(lua, []byte(script), 0o600))
	args := []string{"-2", "-n", "-r", path, "-X", "lua_script:" + lua, "-T", "fields"}
	for name := range strings.FieldsSeq(names) {
		args = append(args, "-e", name)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "tshark"), args...)
	cmd.Env = append(os.Environ(), "WIRESHARK_CONFIG_DIR="+home)
	out, err := cmd.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows
}

func TestWiresharkReadsCollectives(t *testing.T) {
	s, err := bench.Parse("test", []byte(everyCollective()), "version=1") // whose hosts send segments to each other too
	require.NoError(t, err)
	o := everything(t, s)
	o.Credits = false
	r := record(t, s, o)

	bare := columns(t, r.file, "", "_ws.malformed frame.protocols")
	require.Len(t, bare, len(r.records))
	for _, row := range bare {
		require.Equal(t, []string{"", "erf:infiniband:data"}, row)
	}

	var text bytes.Buffer
	summary, err := dissect.Print(&text, bytes.NewReader(r.file), dissect.JSON())
	require.NoError(t, err)
	require.Equal(t, dissect.Summary{Packets: int64(len(r.records))}, summary)
	var decoded struct {
		Packets []struct {
			At          int `json:"payload_offset"`
			Aggregation *struct {
				Way, Operator, Type                   string
				Version, Target, Tree, Number, Offset int
				Length                                int `json:"data_len"`
			}
		}
	}
	require.NoError(t, json.Unmarshal(text.Bytes(), &decoded))

	rows := columns(t, r.file, frame.Dissector,
		"_ws.malformed _ws.lua.error ibagg.version ibagg.target ibagg.tree ibagg.number ibagg.offset ibagg.length ibagg.data _ws.col.Info")
	require.Len(t, rows, len(r.records))
	sums, answers, ways := make([]uint32, 2500/4), 0, map[string]bool{}
	for i, row := range rows {
		a := decoded.Packets[i].Aggregation
		if a == nil {
			require.Empty(t, strings.Join(row[:9], ""), "other traffic is left alone")
			continue
		}
		ways[a.Way] = true
		require.Equal(t, fmt.Sprint("  ", a.Version, a.Target, a.Tree, a.Number, a.Offset, a.Length), strings.Join(row[:8], " "))
		require.Equal(t, fmt.Sprintf("Aggregation %s, tree %d, segment %d, %s of %s", a.Way, a.Tree, a.Number, a.Operator, a.Type), row[9])
		data, err := hex.DecodeString(row[8])
		require.NoError(t, err)
		require.Equal(t, r.records[i].Data[decoded.Packets[i].At+32:][:a.Length], data)

		for at := 0; a.Tree == 0 && a.Way != "across" && at < len(data); at += 4 {
			sum, value := &sums[(a.Offset+at)/4], binary.LittleEndian.Uint32(data[at:])
			if a.Way == "up" {
				*sum += value
			} else {
				require.Equal(t, *sum, value)
				answers++
			}
		}
	}
	assert.Len(t, ways, 3)
	assert.Equal(t, 3*len(sums), answers)
	assert.NotEqual(t, make([]uint32, len(sums)), sums)
}

func TestWiresharkReadsTheWritesAndHandshakesOfARing(t *testing.T) {
	vectors := make([]byte, 2*5001)
	for i := range vectors {
		vectors[i] = byte(i * i / 7)
	}
	input := filepath.Join(t.TempDir(), "vectors")
	require.NoError(t, os.WriteFile(input, vectors, 0o600))
	s, err := bench.Parse("test", fmt.Appendf(nil, `
chip: {ports: 2}
host: {software: mpi, adapter: {preset: ideal, eager: 1KiB}}
collectives: [{op: allgather, algorithm: ring, size: 5001B, dtype: uint8, input: %q}]`, input))
	require.NoError(t, err)
	o := everything(t, s)
	o.Credits, o.Out = false, false

	written, handshakes := map[string][]byte{}, 0
	for _, row := range columns(t, record(t, s, o).file, "", "infiniband.lrh.slid infiniband.bth.opcode infiniband.bth.padcnt data.data _ws.malformed frame.protocols") {
		require.Empty(t, row[4], row[5])
		data, err := hex.DecodeString(row[3])
		require.NoError(t, err)
		switch row[1] {
		case "4": // a send
			handshakes++
		case "6", "8": // the first and the last packet of a write
			written[row[0]] = append(written[row[0]], data[:len(data)-int(row[2][0]-'0')]...)
		}
	}
	assert.Equal(t, 4, handshakes)
	assert.Equal(t, map[string][]byte{"1": vectors[:5001], "2": vectors[5001:]}, written)
}
