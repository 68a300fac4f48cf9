package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

// pair returns two hosts on a switch whose third port has no cable.
func pair() *Network {
	n := &Network{Clock: units.GHz, Switches: []Switch{{
		Name: "chip", Datapath: 64, Allocator: ISLIP, Iterations: 1, ReadPorts: 1,
		Ports: []*PortSettings{{}, {}, nil}, MFT: map[units.LID][]units.Port{0xC000: {1, 3}},
	}}}
	for i, name := range []string{"a", "b"} {
		n.Hosts = append(n.Hosts, Host{Name: name, Port: &PortSettings{}})
		n.Links = append(n.Links, Link{
			Ends: [2]End{{0, units.Port(i + 1)}, {n.HostNode(i), 1}}, Rate: units.Rate{Bits: 100e9, Seconds: 1},
			VLs: 1, MTU: 4096, CreditBlock: 64, UpdateBlocks: 4,
		})
	}
	return n
}

func TestTheLimitsThemselvesAreValid(t *testing.T) {
	n := pair()
	n.Clock = MinClock
	require.NoError(t, n.Validate())

	n.Clock = MaxClock
	s, l := &n.Switches[0], &n.Links[0]
	s.Ports = append(s.Ports, make([]*PortSettings, MaxPorts-len(s.Ports))...)
	s.Datapath, s.Pipeline, s.Iterations, s.ReadPorts = MaxDatapath, MaxPipeline, MaxIterations, MaxReadPorts
	s.Ports[0].Input[0], s.Ports[0].VLArb.Low = MaxBuffer, make([]VLWeight, MaxVLArbEntries)
	l.VLs, l.Framing, l.CreditBlock, l.UpdateBlocks = MaxDataVLs, MaxFraming, MaxCreditBlock, CreditLimit
	l.Cable, l.PHY, l.FEC, l.UpdateTimeout = units.Second, units.Second, units.Second, units.Second
	n.Hosts[0].Drain = units.Rate{Bits: 1e6, Seconds: 1}
	require.NoError(t, n.Validate())
}

func TestValidateNamesTheFault(t *testing.T) {
	var n *Network
	var s *Switch
	var l *Link
	for want, spoil := range map[string]func(){
		"clock in Hz is 9999999":                       func() { n.Clock = MinClock - 1 },
		"clock in Hz is 20000000001":                   func() { n.Clock = MaxClock + 1 },
		"chip: ports is 1":                             func() { s.Ports, s.MFT = s.Ports[:1], nil },
		"chip: ports is 255":                           func() { s.Ports = make([]*PortSettings, 255) },
		"chip: datapath is 0":                          func() { s.Datapath = 0 },
		"chip: pipeline is -1":                         func() { s.Pipeline = -1 },
		"chip: iterations is 17":                       func() { s.Iterations = 17 },
		"chip: read ports is 0":                        func() { s.ReadPorts = 0 },
		"multicast LID 0xc001: port 0":                 func() { s.MFT[0xC001] = []units.Port{0} },
		"multicast LID 0xc001: port 4":                 func() { s.MFT[0xC001] = []units.Port{4} },
		"multicast LID 0xc001: port 2":                 func() { s.MFT[0xC001] = []units.Port{2, 2} },
		"port 4 of node 0, which does not exist":       func() { l.Ends[0].Port = 4 },
		"port 0 of node 0, which does not exist":       func() { l.Ends[0].Port = 0 },
		"port 2 of node 2, which does not exist":       func() { l.Ends[1].Port = 2 },
		"port 1 of node 3, which does not exist":       func() { l.Ends[1].Node = 3 },
		"port 1 of node -1, which does not exist":      func() { l.Ends[1].Node = -1 },
		"chip port 1: it has two cables":               func() { l.Ends[0].Port = 1 },
		"a port 1: it is cabled to another host":       func() { n.Links[0].Ends = [2]End{{1, 1}, {2, 1}} },
		"b has no cable":                               func() { n.Links = n.Links[:1] },
		"chip port 3: it has no settings":              func() { l.Ends[0].Port = 3 },
		"b port 1: it has no settings":                 func() { n.Hosts[1].Port = nil },
		"a drains 0 bits every 1 s":                    func() { n.Hosts[0].Drain.Seconds = 1 },
		"a drains 1 bits every 0 s":                    func() { n.Hosts[0].Drain.Bits = 1 },
		"chip port 2: its link has no rate":            func() { l.Rate.Seconds = 0 },
		"MTU is 1500":                                  func() { l.MTU = 1500 },
		"credit block is 96; it must be a power":       func() { l.CreditBlock = 96 },
		"credit block is 0":                            func() { l.CreditBlock = 0 },
		"VLs is 16":                                    func() { l.VLs = 16 },
		"framing is 257":                               func() { l.Framing = 257 },
		"update blocks is 3":                           func() { l.UpdateBlocks = 3 },
		"update timeout in ps is -1":                   func() { l.UpdateTimeout = -1 },
		"cable delay in ps is -1":                      func() { l.Cable = -1 },
		"PHY latency in ps is -1":                      func() { l.PHY = -1 },
		"FEC latency in ps is 1000000000001":           func() { l.FEC = units.Second + 1 },
		"b port 1: entries of a VL table is 65":        func() { n.Hosts[1].Port.VLArb.High = make([]VLWeight, 65) },
		"chip port 2: smallest buffer is -1":           func() { s.Ports[1].Egress[15] = -1 },
		"chip port 1: largest buffer is 134217729; it": func() { s.Ports[0].Input[3] = MaxBuffer + 1 },
	} {
		n = pair()
		s, l = &n.Switches[0], &n.Links[1]
		spoil()
		t.Run(want, func(t *testing.T) { assert.ErrorContains(t, n.Validate(), want) })
	}
}

func TestWithinLeavesTheTablesAlone(t *testing.T) {
	tables := VLArb{High: []VLWeight{{VL: 2, Weight: 1}, {VL: 0, Weight: 2}}, Low: []VLWeight{{VL: 15, Weight: 3}, {VL: 1, Weight: 4}}, HighLimit: 9}
	assert.Equal(t, VLArb{High: []VLWeight{{VL: 0, Weight: 2}}, Low: []VLWeight{{VL: 1, Weight: 4}}, HighLimit: 9}, tables.Within(2))
	assert.Equal(t, VLArb{High: []VLWeight{{VL: 2, Weight: 1}, {VL: 0, Weight: 2}}, Low: []VLWeight{{VL: 15, Weight: 3}, {VL: 1, Weight: 4}}, HighLimit: 9}, tables)
}
