package pcap

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

func fatTree(t *testing.T, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("tree.yaml", []byte(`
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
traffic:
  - {name: bulk, load: 0.6, size: 1KiB, messages: 10}
  - {name: group, pattern: multicast, from: 1, load: 0.1, size: 256B, messages: 3}`), sets...)
	require.NoError(t, err)
	return s
}

func TestACableBetweenSwitchesShowsTheSameAtBothEnds(t *testing.T) {
	s := fatTree(t)
	net, byName := s.Network(), map[string][]capture.Record{}
	for _, c := range record(t, s, everything(t, s)).records {
		if !c.Link {
			byName[c.InterfaceName] = append(byName[c.InterfaceName], c)
		}
	}
	at := func(e sim.End, way string) []capture.Record {
		return byName[fmt.Sprintf("%s/%d:%s", net.Name(e.Node), e.Port, way)]
	}
	crossed := 0
	for _, l := range net.Links {
		if !net.IsSwitch(l.Ends[0].Node) || !net.IsSwitch(l.Ends[1].Node) {
			continue
		}
		for side, from := range l.Ends {
			out, in := at(from, "out"), at(l.Ends[1-side], "in")
			require.Len(t, in, len(out))
			for i := range out {
				require.Equal(t, out[i].Data, in[i].Data)
				require.InDelta(t, l.Cable.Nanoseconds(), float64(in[i].Time.Sub(out[i].Time).Nanoseconds()), 1)
			}
			crossed += len(out)
		}
	}
	assert.Greater(t, crossed, 100)
}

func TestWiresharkNamesThousandsOfInterfacesAndReadsTheirAddresses(t *testing.T) {
	s := fatTree(t, "chip.ports=32", "fabric.hosts=512", "traffic.bulk.from=500-511", "traffic.bulk.messages=2", "traffic.group.to=2,511")
	net, hostAt := s.Network(), map[string]sim.Host{}
	for _, l := range net.Links {
		for side, end := range l.Ends {
			if far := l.Ends[1-side]; !net.IsSwitch(end.Node) {
				hostAt[fmt.Sprintf("%s/%d", net.Name(far.Node), far.Port)] = net.Hosts[int(end.Node)-len(net.Switches)]
			}
		}
	}
	o := everything(t, s)
	o.Credits = false
	require.Len(t, o.Ports, 1536)
	r := record(t, s, o)
	rows, sent, delivered := tshark(t, r.file), int64(0), int64(0)
	require.Len(t, rows, len(r.records))
	for i, row := range rows {
		require.Equal(t, r.records[i].InterfaceName, row["frame.interface_name"])
		port, way, _ := strings.Cut(row["frame.interface_name"], ":")
		host, found := hostAt[port]
		dlid, err := strconv.Atoi(row[".lrh.dlid"])
		require.NoError(t, err)
		multicast := units.LID(dlid).Multicast()
		switch {
		case found && way == "in":
			sent++
			require.Equal(t, fmt.Sprint(host.LID), row[".lrh.slid"])
			if multicast {
				require.Equal(t, netip.MustParseAddr(fmt.Sprintf("fe80::200:0:0:%x", uint16(host.LID))).String(), row[".grh.sgid"])
			}
		case found:
			delivered++
			require.True(t, multicast || units.LID(dlid) == host.LID, "%v", row)
		}
	}
	assert.Equal(t, []int64{12*2 + 3, 12*2 + 3*2}, []int64{sent, delivered})
}
