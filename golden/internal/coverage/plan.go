package coverage

import (
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
)

// name is that of a point, as users see it.
type name string

type point struct {
	name     name
	hint     string            // how to hit it
	needs    func(*reach) bool // nil if any chip can reach it
	bins     *binSet
	optional bool // a legal design may never show it
}

const (
	forward  = "send a packet that is forwarded"
	withhold = "give the receiving host a small host.buffer and host.withhold, and send it more than that"
	backUp   = "let a host withhold credit, and send it more than the switch holds, in packets whose blocks divide the input buffer's"
	contest  = "backlog two VLs of one output, from inputs that send nothing else"
	blunt    = "; the chip's inner queues must hold a few rounds of the tables"
	export   = "verify the trace of a new export, without --partial"
	times    = "write head= and tail= on the lines of packets"
)

// plan is the verification plan. A rule is hit each time that a design could have broken it.
var plan = []struct {
	title  string
	points []point
}{
	{"Rules", []point{
		{name: judge.RuleOverdrawn, hint: withhold},
		{name: judge.RuleBeyondBuffer, hint: "keep packets waiting at an input while it returns the credit of others, as in an incast"},
		{name: judge.RuleCreditBack, hint: "send packets on a data VL, and write credit-out lines"},
		{name: judge.RuleLeaked, hint: "run finite traffic on a data VL until it is done, and write credit-out lines"},
		{name: judge.RuleFCTBS, hint: "send both ways on a VL of a port, and write fctbs= on credit-out lines"},
		{name: judge.RulePort, hint: forward},
		{name: judge.RuleVL, hint: forward + " on a data VL"},
		{name: judge.RuleContent, hint: "write sum= on both lines of a packet", needs: design},
		{name: judge.RuleVCRC, hint: "write vcrc= on both lines of a packet", needs: design},
		{name: judge.RuleOrder, hint: "keep several packets of one flow inside at once, as in an incast"},
		{name: judge.RuleEarly, hint: times},
		{name: judge.RuleWire, hint: times + ", and send two to one output"},
		{name: judge.RuleUnderrun, hint: "slow one link with links, and send a packet of several beats from it to a faster one", needs: twoRates},
		{name: judge.RuleLost, hint: "run finite traffic until it is done"},
		{name: judge.RuleDuplicated, hint: forward},
		{name: judge.RuleInvented, hint: forward},
		{name: judge.RuleMustDrop, hint: "send a packet that must be dropped, such as one with dlid: 0"},
		{name: judge.RuleDropped, hint: "write drop lines", optional: true},
		{name: judge.RuleStimulus, hint: export, needs: exported},
		{name: judge.RuleMissing, hint: export, needs: exported},
	}},
	{"Credit", []point{
		{name: "last-credit-in", hint: backUp},
		{name: "last-credit-out", hint: withhold + ", in packets whose blocks divide that buffer's"},
		{name: "zero-credit-in", hint: backUp},
		{name: "zero-credit-out", hint: withhold + ", in packets whose blocks divide that buffer's"},
		{name: "one-block-short", hint: withhold + "; make the buffer one block less than some whole packets", needs: twoBlocks},
		{name: "wrap-in", hint: "send over 4096 credit blocks on one VL of one input"},
		{name: "wrap-out", hint: "send over 4096 credit blocks to one VL of one output"},
		{name: "buffer-full", hint: backUp},
		{name: "after-overdraft", hint: "overrun an input with ignore_credit packets, and later send an ordinary one on that VL"},
		{name: judge.DamagedCredit, hint: "send a short packet with damage: bad-crc to a busy output, from a host that is sent nothing on that VL afterwards"},
	}},
	{"Drops", []point{
		{name: "bad-crc", hint: "send a packet with damage: bad-crc to a host"},
		{name: "bad-end", hint: "send a packet with damage: bad-end to a host"},
		{name: "bad-lver", hint: "send a packet with damage: bad-lver"},
		{name: "bad-length", hint: "send a packet with damage: bad-length"},
		{name: "over-mtu", hint: "send a packet that is too long for the mtu of its input", needs: beyondMTU},
		{name: "bad-dlid", hint: "send a packet with dlid: 0"},
		{name: "bad-vl", hint: "send a packet on a vl that its link lacks"},
		{name: "bad-vl15", hint: "send a packet with vl: 15 and grh: true"},
		{name: "overrun", hint: "let a host withhold credit, and send it more ignore_credit packets than the switch holds"},
		{name: "vl15-full", hint: "flood one output with VL15 packets, from several inputs or from a faster link"},
		{name: "management", hint: "send a packet with dlid: 0xFFFF"},
		{name: "no-route", hint: "send a packet to a DLID that no host has"},
		{name: "loop", hint: "send a packet to its own sender"},
		{name: "vl-mapping", hint: "map an SL to 15 in an output's sl2vl, and send it there"},
		{name: "inactive", hint: "route a LID to an uncabled port with fabric.hosts and fabric.routes, and send to it", needs: threePorts},
		{name: "neighbor-mtu", hint: "send a packet that is too long for the mtu of its output", needs: tighterOut},
		{name: "partition-in", hint: "set fabric.partitions, and send a pkey that the sender lacks"},
		{name: "partition-out", hint: "set fabric.partitions, and send a pkey that only the receiver lacks"},
		{name: "forwarded-bad", hint: "send a long damaged packet to an idle output", optional: true},
	}},
	{"Forwarding", []point{
		{name: "lanes-in", hint: "cable every port, and send from each on every VL", bins: lanes},
		{name: "lanes-out", hint: "cable every port, and send to each on every VL", bins: lanes},
		{name: "port-pairs", hint: "cable every port, and send all-to-all", bins: portPairs},
		{name: "service-levels", hint: "send packets of every SL on data VLs", bins: serviceLevels},
		{name: "vl-remap", hint: "send packets on a vl other than the one that the output's sl2vl gives them", bins: vlPairs, needs: twoVLs},
		{name: "vl-by-input", hint: "give a pair of ports another VL with chip.sl2vl_by_input, and send between them", needs: twoVLs},
		{name: "multicast", hint: "send to a group with two members besides the sender", needs: roomForGroup},
		{name: "multicast-refused", hint: "send to a group of which one member takes the packet, and another maps its SL to 15", needs: roomForGroup},
	}},
	{"Packets", []point{
		{name: "shortest", hint: "send a packet with size: 0"},
		{name: "longest", hint: "send a packet of the largest MTU and 126 bytes in all, or the longest that the buffers hold"},
		{name: "last-beat", hint: "send sizes that end at every place in the datapath", bins: lastBeats},
		{name: "block-filled", hint: "send a packet that ends 2 bytes before the end of a credit block", needs: wholeBlock},
		{name: "block-begun", hint: "send a packet that ends 2 bytes into a credit block", needs: twoBlocks},
		{name: "vl15", hint: "send a packet with vl: 15 to a host"},
		{name: "grh", hint: "send a packet with grh: true to a host", needs: roomForGRH},
		{name: "raw", hint: "send a packet in hex whose LNH is 0 or 1"},
	}},
	{"Timing", []point{
		{name: "back-to-back-in", hint: "send packets with a count and no spacing, and " + times},
		{name: "back-to-back-out", hint: "send an incast, and " + times, optional: true},
		{name: "cut-through", hint: "send a long packet to an idle output, and " + times, optional: true},
		{name: "same-cycle", hint: "let two hosts on like links send to one output at the same time", needs: threePorts},
		{name: "input-contention", hint: "send an incast", needs: threePorts},
		{name: "vl-contention", hint: "send incasts on two VLs to one output", needs: twoVLs},
		{name: "high-and-low", hint: "send incasts to one output on a VL of vlarb.high and on one of vlarb.low", needs: twoVLs},
		{name: "vl15-and-data", hint: "send VL15 packets to an output that has a backlog of data"},
		{name: "vl-bypass", hint: "let a host withhold one VL, and send it packets on that and on another", needs: twoVLs, optional: true},
	}},
	{"Shares", []point{
		{name: share.Rule, hint: contest, needs: twoVLs},
		{name: "share-turns", hint: contest + ", both in one table", needs: twoVLs},
		{name: "share-weights", hint: contest + ", with weights of one packet and of several" + blunt, needs: twoVLs},
		{name: "share-high-table", hint: contest + ", one in each table, with high_limit: 1" + blunt, needs: twoVLs},
		{name: "share-high-limit", hint: contest + ", one in each table, with high_limit: 0", needs: twoVLs},
	}},
}
