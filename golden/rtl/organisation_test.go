package rtl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Host 2 stalls for good, so the connection to it fails. Host 0 then sends to host 3, which is in the same column of tiles, and to host 1.
const behindAStall = `
chip: {ports: 4, vls: 1, mtu: 256, queueing: %s, %s}
host: {buffer: 320B}
reliable: {timeout: 1us}
traffic: [{from: 0, to: 2, op: send, size: 256B, messages: 6}]
packets: [{at: 500ns, from: 0, to: 3}, {at: 500ns, from: 0, to: 1}]
events: [{at: 0ns, host_stall: host2}]`

func TestARowBufferMayKeepAPacketBehindOneThatIsStuck(t *testing.T) {
	const tiled = "organisation: tiled, buffer: {egress: 400B}, tiles: {size: 2, row_buffer: 2KiB, column_buffer: 400B}"
	for _, c := range []struct {
		queueing, chip string
		out            int64 // the first for host 2, and those that pass the rest
	}{
		{"voq", tiled, 2},
		{"fifo", strings.Replace(tiled, "2KiB", "1200B", 1), 1},
		{"voq", "organisation: crosspoint, buffer: {egress: 400B, crosspoint: 400B}", 3},
		{"voq", "organisation: shared-memory, buffer: {memory: 2KiB}", 3},
	} {
		text := record(t, parse(t, fmt.Sprintf(behindAStall, c.queueing, c.chip)))
		require.Contains(t, text, "status=ok", "a deadlock would excuse any packet")
		r, err := verifyText(t, text)
		require.NoError(t, err, c)
		assert.Equal(t, c.out, r.Out, c)
		assert.Equal(t, r.In-r.Out, r.InFlight, c)
		if c.queueing == "voq" {
			_, err = verifyText(t, strings.Replace(text, "switch0 2 0 transmit", "host1 1 0 transmit", 1))
			assert.ErrorContains(t, err, "never leaves by port 2", c)
		}
	}
}

// The middle packet is longer than a buffer of the core.
const tooLongForTheCore = `
chip: {ports: 4, vls: 2, %s}
packets: [{from: 0, to: 1, size: 8B}, {from: 0, to: 1, size: 1KiB}, {from: 0, to: 1, size: 1KiB, sl: 1}]`

func TestAPacketMustFitInTheCore(t *testing.T) {
	for chip, sizes := range map[string]string{
		"organisation: tiled, tiles: {row_buffer: [1KiB, 2KiB]}":       "00000400_00002000_00000000\n00000800_00002000_00000000\n",
		"organisation: tiled, tiles: {column_buffer: [1KiB, 2KiB]}":    "00004000_00000400_00000000\n00004000_00000800_00000000\n",
		"organisation: crosspoint, buffer: {crosspoint: [1KiB, 2KiB]}": "00000000_00000000_00000400\n00000000_00000000_00000800\n",
	} {
		s, dir := parse(t, fmt.Sprintf(tooLongForTheCore, chip)), t.TempDir()
		own, err := verifyText(t, record(t, s))
		require.NoError(t, err, chip)
		sum, err := Export(t.Context(), s, filepath.Join(dir, "v"))
		require.NoError(t, err)
		assert.Equal(t, []int{2, 1, 2, 1}, []int{int(own.Out), int(own.Dropped), sum.Expected, sum.Drops}, chip)
		written, err := os.ReadFile(filepath.Join(dir, "v", "core_buffers.hex"))
		require.NoError(t, err)
		assert.Contains(t, string(written), "by VL\n"+sizes)

		out, err := simulate(t, dir)
		require.NoError(t, err, out)
		r, err := Verify(t.Context(), filepath.Join(dir, "rtl.trace"), VerifyOptions{})
		require.NoError(t, err, chip)
		assert.Equal(t, own.Out, r.Out)
	}
}

func TestAnExportHasTheSharedMemory(t *testing.T) {
	dir := t.TempDir()
	_, err := Export(t.Context(), parse(t, fmt.Sprintf(tooLongForTheCore, "organisation: shared-memory, buffer: {memory: 1MiB, banks: 5}")), dir)
	require.NoError(t, err)
	written, err := os.ReadFile(filepath.Join(dir, "core.hex"))
	require.NoError(t, err)
	assert.Contains(t, string(written), "\n00_0080_00000005_0000000000100000_0000000000000000_00000400\n")
}
