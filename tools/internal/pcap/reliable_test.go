package pcap

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/packetfmt"
)

func TestWiresharkReadsReliableExchanges(t *testing.T) {
	s, err := bench.Parse("test", []byte(`
chip: {preset: edr36, ports: 6, mtu: 256}
reliable: {timeout: 3us, ack_every: 2, first_psn: 0xFFFFFC}
events: [{at: 300ns, link_down: [0, 2, 5]}, {at: 330ns, link_up: [0, 2, 5]}]
traffic:
  - {op: send, from: 0, to: 1, messages: 30, size: {16: 1, 1001: 2}}
  - {op: rdma-write, from: 2, to: 3, messages: 30, size: {0: 1, 1001: 2}}
  - {op: rdma-read, from: 4, to: 5, messages: 30, size: {0: 1, 1001: 2}}`))
	require.NoError(t, err)
	o := everything(t, s)
	o.Credits, o.In = false, false
	r := record(t, s, o)
	rows := tsharkColumns(t, r.file, "_ws.malformed .bth.opcode .bth.psn .bth.a .aeth.syndrome .aeth.msn .reth.dmalen .reth.r_key")
	require.Len(t, rows, len(r.records))

	opcodes, syndromes, lengths := map[uint64]int{}, map[uint64]int64{}, map[uint64]bool{}
	sent, again, asked := map[[3]uint64]bool{}, map[uint64]bool{}, 0
	for i, row := range rows {
		var p packetfmt.Packet
		require.NoError(t, p.Decode(r.records[i].Data))
		require.Empty(t, row[0], "packet %d is malformed", i+1)
		var n [8]uint64
		for j, text := range row {
			n[j], _ = strconv.ParseUint(strings.NewReplacer("False", "0", "True", "1").Replace(text), 0, 64) // 0 if absent
		}
		op, psn, ackReq, syndrome, msn, length, key := n[1], n[2], n[3], n[4], n[5], n[6], n[7]
		require.Equal(t, []uint64{uint64(p.BTH.Opcode), uint64(p.BTH.PSN), uint64(p.AETH.Syndrome), uint64(p.AETH.MSN), uint64(p.RETH.DMALen), uint64(p.RETH.RKey)},
			[]uint64{op, psn, syndrome, msn, length, key}, "packet %d", i+1)
		opcodes[op]++
		lengths[length], asked = true, asked+int(ackReq)
		id := [3]uint64{uint64(p.BTH.DestQP), uint64(p.LRH.SLID), psn}
		if p.BTH.Opcode == packetfmt.RCAcknowledge {
			syndromes[syndrome]++
		} else if sent[id] {
			again[id[0]] = true
		}
		sent[id] = true
	}
	for _, op := range []uint64{0x00, 0x01, 0x02, 0x04, 0x06, 0x07, 0x08, 0x0A, 0x0C, 0x0D, 0x0E, 0x0F, 0x10, 0x11} {
		assert.Positive(t, opcodes[op], "opcode %#x", op)
	}
	assert.Len(t, syndromes, 2)
	assert.Positive(t, syndromes[0x1F])
	assert.Positive(t, syndromes[0x60])
	assert.Len(t, again, 3, "each operation has a retransmission")
	assert.True(t, lengths[1001] && asked > 0 && asked < len(rows))
}

func TestARetryAsksForTheSameMemory(t *testing.T) {
	t.Parallel()
	// requests returns the PSN, address and length of each RETH that host 0 sends, as Wireshark reads them.
	requests := func(sets ...string) (all [][3]int64) {
		s, err := bench.Parse("test", []byte(`
chip: {ports: 2, mtu: 1024}
link: {fec: none, ber: 2e-5}
reliable: {timeout: 10us}
traffic: [{name: a, op: rdma-read, from: 0, to: 1, size: 8KiB, messages: 1}]
run: {seed: 2}`), sets...)
		require.NoError(t, err)
		o := everything(t, s)
		o.Credits, o.Out = false, false
		for _, row := range tsharkColumns(t, record(t, s, o).file, "infiniband.bth.psn .reth.va .reth.dmalen") {
			if row[1] == "" {
				continue
			}
			var r [3]int64
			for i := range r {
				r[i], err = strconv.ParseInt(row[i], 0, 64)
				require.NoError(t, err)
			}
			all = append(all, r)
		}
		return all
	}
	assert.Equal(t, [][3]int64{{0, 0, 8192}, {2, 0x800, 6144}}, requests()[:2])

	// Messages of six packets follow each other, and the first spans the wrap of PSNs.
	const first, packets, size, mtu, psns = 1<<24 - 1, 6, 1400, 256, 1 << 24
	for _, op := range []string{"rdma-read", "rdma-write"} {
		all := requests("traffic.a.op="+op, "chip.mtu=256", "traffic.a.size=1400", "traffic.a.messages=20", "link.ber=5e-5", "reliable.first_psn=0xFFFFFF")
		assert.Greater(t, len(all), 20, "some are retries")
		for _, r := range all {
			done := (r[0] - first + psns) % psns % packets
			start := (r[0] - done + psns) % psns
			assert.Equal(t, [3]int64{r[0], 4096*start + done*mtu, size - done*mtu}, r, op)
		}
	}
}

func tsharkColumns(t *testing.T, file []byte, names string) [][]string {
	t.Helper()
	return columns(t, file, "", strings.ReplaceAll(names, " .", " infiniband."))
}
