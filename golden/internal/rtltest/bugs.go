package rtltest

import (
	"testing"

	"github.com/ibchip/ibchip/bench"
)

// A Bug is a mistake in the example switch, and the verdict that it must get.
type Bug struct {
	Name   string
	Rule   string
	Seed   int64    // of a random scenario that shows it
	Sets   []string // how that scenario's chip differs from random.SmallChip
	Edits  []Edit
	Oracle Oracle
}

// Scenario returns the scenario that shows the bug.
func (b Bug) Scenario(tb testing.TB) *bench.Scenario {
	tb.Helper()
	return Random(tb, b.Seed, b.Sets...)
}

// The blocks of the example switch.
const (
	tables  = "switch_tables.sv"
	input   = "switch_input.sv"
	queue   = "switch_queue.sv"
	credit  = "switch_credit.sv"
	output  = "switch_output.sv"
	arbiter = "switch_vlarb.sv"
	weights = "switch_vlarb_table.sv"
)

// Conditions that several witnesses share.
const (
	updateLeaves = "update && update_ready"
	// A packet starts, and an update in this very cycle does not give it credit either.
	overdraws = `tx_valid && tx_ready && offset == 0 && vl != 15 &&
		12'((rx_update && rx_update_vl == vl ? rx_fccl : fccl[12*vl +: 12]) - fctbs[12*vl +: 12] - credit_blocks(length, block_bits)) > 2048`
	// The queue is empty, no packet is on its way in, and the port has given all its credit.
	settled = "write == read_start && !receiver.held && receiver.offset == 0 && !credit.owing"
)

// Bugs break every rule that a design can break in an export's bench.
var Bugs = []Bug{
	// The bytes of a packet.
	{
		Name: "stale-vcrc", Rule: "wrong-vcrc", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{output, "if (tx_valid && vcrc_at", "if (tx_bad && vcrc_at"}},
	},
	{
		Name: "vcrc-bytes-swapped", Rule: "wrong-vcrc", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{output, "vcrc[8*b +: 8]", "vcrc[8*(1-b) +: 8]"}},
	},
	{
		Name: "beat-of-another-packet", Rule: "content-changed", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{queue, "beats[read[B-1:0]]}", `beats[read[B-1:0]][8*BEAT +: 18],
			beats[B'(read == read_start + 2 && read_start > 2 ? read_start - 2 : read)][8*BEAT-1:0]}`}},
	},
	{
		Name: "damage-hidden", Rule: "content-changed", Seed: 6, Oracle: wrongPacket{},
		Edits: []Edit{{input, "put_bad = put_last && !sound", "put_bad = put_last && count_length != put_length"}},
	},
	{
		Name: "vcrc-unchecked", Rule: "content-changed", Seed: 6, Oracle: wrongPacket{},
		Edits: []Edit{{input, "bad || next_crc != GOOD_RESIDUE", "bad"}},
	},
	{
		Name: "bad-end-ignored", Rule: "content-changed", Seed: 6, Oracle: wrongPacket{},
		Edits: []Edit{{input, "bad || next_crc != GOOD_RESIDUE", "next_crc != GOOD_RESIDUE"}},
	},
	{
		Name: "lrh-inverted", Rule: "invented", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{output, "{beat[8*BEAT-1:8], vl,", "{beat[8*BEAT-1:64], ~beat[63:8], vl,"}},
	},
	{
		Name: "cut-through-from-a-slower-link", Rule: "wire-underrun", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "(members & keeps_up) != 0", "members != 0"}},
	},

	// Its way.
	{
		Name: "multicast-echoed", Rule: "wrong-port", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "out != PORT", "(out != PORT || !unicast)"}},
	},
	{
		Name: "groups-count-ports-from-0", Rule: "wrong-port", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "cfg_word[PORTS:1]", "cfg_word[PORTS-1:0]"}},
	},
	{
		Name: "sl2vl-of-the-input", Rule: "wrong-vl", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "sl2vl[16*out + 32'(sl)]", "sl2vl[16*PORT + 32'(sl)]"}},
	},
	{
		Name: "sl2vl-by-input-ignored", Rule: "wrong-vl", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "cfg_entry / 16 == PORT", "cfg_entry / 16 == PORTS"}},
	},
	{
		Name: "short-packets-overtake", Rule: "out-of-order", Seed: 4, Oracle: wrongPacket{},
		Edits: []Edit{{queue, "put && put_vl == 4'(VL)", "put && (put_length < 64 ? 4'd15 : put_vl) == 4'(VL)"}},
	},
	{
		Name: "multicast-copies-forgotten", Rule: "duplicated", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{queue, "served <= served | lowest", "served <= lowest"}},
	},
	{
		Name: "multicast-to-one-member", Rule: "out-of-order", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{queue, "copied && waiting == lowest", "copied"}},
	},
	{
		Name: "hang-after-six-packets", Rule: "lost", Seed: 1, Oracle: missingPacket{},
		Edits: []Edit{
			{output, "  always @* begin\n    {wanted", "  reg [2:0] tickets = 6;\n  always @* begin\n    {wanted"},
			{output, "requested && !sending", "requested && !sending && tickets != 0"},
			{output, "if (grant) begin", "if (grant) begin tickets <= tickets - 1;"},
		},
	},
	{
		Name: "hang-when-credit-wraps", Rule: "lost", Seed: 0, Oracle: missingPacket{},
		Edits: []Edit{{output, "ready[v] = wanted[v] &&", "ready[v] = wanted[v] && fccl[12*v +: 12] >= fctbs[12*v +: 12] &&"}},
	},

	// The drop rules.
	{
		Name: "loop-allowed", Rule: "not-dropped", Seed: 2, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "out != PORT", "(out != PORT || unicast)"}},
	},
	{
		Name: "lver-unchecked", Rule: "not-dropped", Seed: 16, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "lver == 0 && ", ""}},
	},
	{
		Name: "length-unchecked", Rule: "not-dropped", Seed: 16, Oracle: wrongPacket{},
		Edits: []Edit{{input, "!damaged && count_length == put_length", "!damaged && count_length <= put_length"}},
	},
	{
		Name: "neighbor-mtu-a-word-too-large", Rule: "not-dropped", Seed: 23, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "32'(mtu[out])) + 126", "32'(mtu[out])) + 130"}},
	},
	{
		Name: "upper-lid-bits-ignored", Rule: "not-dropped", Seed: 31, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "lft[dlid]", "lft[dlid % 512]"}, {tables, "dlid < lids", "dlid % 512 < lids"}},
	},
	{
		Name: "partition-in-unchecked", Rule: "not-dropped", Seed: 1, Oracle: wrongPacket{},
		Edits: []Edit{{tables, " && partition_passes(PORT, 0)", ""}},
	},
	{
		Name: "partition-out-unchecked", Rule: "not-dropped", Seed: 17, Oracle: wrongPacket{},
		Edits: []Edit{{tables, "!partition_passes(out, 1)", "0"}},
	},

	// Credit.
	{
		Name: "overdrawn-by-a-block", Rule: "credit-overdrawn", Seed: 13, Oracle: witness{file: output, when: overdraws},
		Edits: []Edit{{output, "block_bits)) <= 12'd2048", "block_bits)) + 12'd1 <= 12'd2049"}},
	},
	{
		Name: "credit-of-vl0-for-all", Rule: "credit-overdrawn", Seed: 23, Oracle: witness{file: output, when: overdraws},
		Edits: []Edit{{output, "fccl[12*v +: 12] - fctbs[12*v +: 12]", "fccl[11:0] - fctbs[11:0]"}},
	},
	{
		Name: "fctbs-of-vl0-for-all", Rule: "wrong-fctbs", Seed: 1,
		Oracle: witness{file: credit, when: updateLeaves + " && transmitter.tx_fctbs != transmitter.fctbs[12*update_vl +: 12]"},
		Edits:  []Edit{{output, "fctbs[12*update_vl +: 12]", "fctbs[11:0]"}},
	},
	{
		Name: "drops-leak-credit", Rule: "credit-leaked", Seed: 1, Oracle: witness{file: queue, when: "mine && cancel && VL != 15", since: settled},
		Edits: []Edit{{queue, "free - (stored ?", "free - (mine && put_last ?"}},
	},
	{
		Name: "damaged-packets-uncounted", Rule: "credit-leaked", Seed: 58,
		Oracle: witness{file: queue, when: "receiver.held && receiver.held_last && receiver.damaged && put_vl == VL && VL != 15", since: settled},
		Edits:  []Edit{{input, "(has_room || !sound)", "(has_room || !sound) && !damaged"}},
	},
	{
		Name: "overruns-never-repaired", Rule: "credit-leaked", Seed: 7,
		Oracle: witness{file: queue, when: "receiver.held && !receiver.has_room && put_vl == VL && VL != 15", since: settled},
		Edits:  []Edit{{credit, "if (repair) received", "if (0) received"}},
	},
	{
		Name: "blocks-of-32-bytes-offered", Rule: "credit-beyond-buffer", Seed: 2, Oracle: witness{file: credit, when: updateLeaves},
		Edits: []Edit{{queue, "cfg_word[95:64] >> bits", "cfg_word[95:64] >> 5"}},
	},
	{
		Name: "credit-returned-on-arrival", Rule: "credit-beyond-buffer", Seed: 3,
		Oracle: witness{file: queue, when: "credit.update && credit.update_ready && credit.update_vl == VL && oldest != newest", lasts: true},
		Edits:  []Edit{{queue, "free <= free - (stored", "if (0) free <= free - (stored"}},
	},
	{
		Name: "no-limit-of-2048-blocks", Rule: "credit-withdrawn", Seed: 2, Sets: []string{"chip.buffer.per_vl=160KiB"},
		Oracle: witness{file: credit, when: updateLeaves},
		Edits:  []Edit{{credit, "< 2048 ? free[32*v +: 32] : 2048", "< 4095 ? free[32*v +: 32] : 4095"}},
	},
	{
		Name: "fccl-of-11-bits", Rule: "credit-withdrawn", Seed: 0, Oracle: witness{file: credit, when: updateLeaves + " && update_limit[11]"},
		Edits: []Edit{{credit, "update_limit[11:0]", "{1'b0, update_limit[10:0]}"}},
	},

	// Arbitration.
	{
		Name: "weights-ignored", Rule: "wrong-share", Seed: 39,
		Oracle: witness{file: weights, when: "charge && left > 0 && ready[vls[4*current +: 4]] && entry != current", lasts: true},
		Edits:  []Edit{{weights, "stays = left > 0 && ready[vls[4*current +: 4]]", "stays = 0"}},
	},
	{
		Name: "strict-priority", Rule: "wrong-share", Seed: 39,
		Oracle: witness{file: output, when: "picked && ready != 1 << picked_vl", lasts: true},
		Edits:  []Edit{{output, "ib_vlarb arbiter (", "ib_vlarb arbiter (.ready(ready & -ready), "}},
	},
	{
		Name: "high-limit-ignored", Rule: "wrong-share", Seed: 5,
		Oracle: witness{file: arbiter, when: "charge && high && allowance < 0 && low_ready", lasts: true},
		Edits:  []Edit{{arbiter, "high_ready && (allowance >= 0 || !low_ready)", "high_ready"}},
	},
	{
		Name: "low-table-first", Rule: "wrong-share", Seed: 5,
		Oracle: witness{file: arbiter, when: "charge && !high && high_ready", lasts: true},
		Edits:  []Edit{{arbiter, "(allowance >= 0 || !low_ready)", "!low_ready"}},
	},
}
