package explain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPartitionDropsAreExplained(t *testing.T) {
	const scenario = `
fabric:
  switches: [{name: "row 1", hosts: ["n:1 it's", b]}, {name: row2, hosts: [c, d]}]
  cables: [["row 1", row2]]
  groups: {0xC000: 0-3}
  partitions: [{pkey: 0x10, full: "0,2"}]
packets:
  - {from: 0, dlid: 0xC000, opcode: ud-send-only, grh: true, pkey: 0x8010}
  - {from: 0, to: 2, pkey: 0x8020}`
	for _, set := range []string{"chip.queueing=voq", "chip.queueing=fifo"} {
		s := parse(t, scenario, set)
		checkAgainstEngine(t, s, map[string]float64{})
		_, journeys := followAll(t, s)
		var ends []string
		for _, j := range journeys {
			ends = append(ends, j.Stages[len(j.Stages)-1].Node+" "+j.DropReason)
		}
		require.Equal(t, []string{"c ", "row2 partition-out", "row 1 partition-out", "row 1 partition-in"}, ends)
		assert.Contains(t, journeys[0].Capture, "--pcap n_1_it_s-0.pcapng --record-ports 'row 1/1,row 1/3,row2/3,row2/1' ")
	}
}
