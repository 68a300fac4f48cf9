package asic_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/serdes"
)

const settled = asic.Cycle(100_000)

// newChip returns a small EDR chip that routes LID n to port n.
func newChip(t *testing.T, changes ...func(*asic.Config)) *asic.Chip {
	t.Helper()
	config, err := asic.Preset("edr36")
	require.NoError(t, err)
	config.Ports = 6
	for _, change := range changes {
		change(&config)
	}
	chip, err := asic.New(config)
	require.NoError(t, err)
	for port := range asic.Port(config.Ports) {
		require.NoError(t, chip.Route(asic.LID(port+1), port+1))
	}
	return chip
}

func except(port asic.Port, change func(*asic.PortConfig)) func(*asic.Config) {
	return func(c *asic.Config) {
		p := c.Port
		change(&p)
		if c.Exceptions == nil {
			c.Exceptions = map[asic.Port]asic.PortConfig{}
		}
		c.Exceptions[port] = p
	}
}

func packetTo(dlid asic.LID, payload int, changes ...func(*packetfmt.Packet)) []byte {
	p := packetfmt.Packet{
		LRH:     packetfmt.LRH{LNH: packetfmt.LNHLocal, SLID: 1, DLID: dlid},
		BTH:     packetfmt.BTH{Opcode: packetfmt.UCSendOnly, PKey: 0xFFFF, DestQP: 2},
		Payload: make([]byte, payload),
	}
	for _, change := range changes {
		change(&p)
	}
	return p.Seal(nil)
}

func onVL(vl asic.VL) func(*packetfmt.Packet) { return func(p *packetfmt.Packet) { p.LRH.VL = vl } }

func withSL(sl packetfmt.SL) func(*packetfmt.Packet) {
	return func(p *packetfmt.Packet) { p.LRH.SL = sl }
}

func damaged(b []byte) []byte {
	b[len(b)-8] ^= 1
	return b
}

func counters(t *testing.T, chip *asic.Chip, port asic.Port) asic.Counters {
	t.Helper()
	c, err := chip.Counters(port)
	require.NoError(t, err)
	return c
}

func TestRemappingKeepsTheICRCAndMendsTheVCRC(t *testing.T) {
	chip := newChip(t)
	sent := packetTo(2, 100, withSL(3))
	require.NoError(t, chip.Send(1, sent))
	chip.RunTo(settled)

	out := chip.Receive()
	require.Len(t, out, 1)
	b := out[0].Bytes
	assert.Equal(t, byte(0x30), b[0])
	assert.Equal(t, sent[1:len(sent)-2], b[1:len(b)-2])
	assert.True(t, packetfmt.CheckVCRC(b))
	assert.True(t, packetfmt.CheckICRC(b))
	assert.Equal(t, asic.Counters{PortRcvPkts: 1, PortUnicastRcvPkts: 1, PortRcvData: 31}, counters(t, chip, 1))
	assert.Equal(t, asic.Counters{PortXmitPkts: 1, PortUnicastXmitPkts: 1, PortXmitData: 31}, counters(t, chip, 2))
	assert.Empty(t, chip.Receive())
}

func TestTickingEqualsRunning(t *testing.T) {
	ticked, ran := newChip(t), newChip(t)
	for i := range 40 {
		for _, chip := range []*asic.Chip{ticked, ran} {
			require.NoError(t, chip.Send(asic.Port(1+i%3), packetTo(4, 50*i, withSL(packetfmt.SL(i%4)))))
		}
		for range 100 {
			ticked.Tick()
		}
		ran.RunTo(ticked.Now())
	}
	out := ran.Receive()
	assert.Greater(t, len(out), 30)
	assert.Equal(t, out, ticked.Receive())
}

func TestEachDropRuleRaisesItsCounter(t *testing.T) {
	malformed := asic.Counters{PortRcvErrors: 1, PortMalformedPktErrors: 1}
	shortened := packetTo(2, 40)
	shortened = shortened[:len(shortened)-4]
	packetfmt.SetVL(shortened, 0)
	for name, c := range map[string]struct {
		bytes []byte
		port  asic.Port
		want  asic.Counters
	}{
		"CRC":          {damaged(packetTo(2, 8)), 1, asic.Counters{PortRcvErrors: 1, PortLocalPhysicalErrors: 1}},
		"LVer":         {packetTo(2, 8, func(p *packetfmt.Packet) { p.LRH.LVer = 1 }), 1, malformed},
		"PktLen":       {shortened, 1, malformed},
		"over the MTU": {packetTo(2, 5000), 1, malformed},
		"DLID 0":       {packetTo(0, 8), 1, malformed},
		"VL":           {packetTo(2, 8, onVL(9)), 1, malformed},
		"VL15 with GRH": {
			packetTo(2, 8, onVL(15), func(p *packetfmt.Packet) { p.LRH.LNH = packetfmt.LNHGlobal }), 1, malformed,
		},
		"permissive LID": {packetTo(0xFFFF, 256, onVL(15)), 1, asic.Counters{}},
		"no route":       {packetTo(99, 8), 1, asic.Counters{PortRcvSwitchRelayErrors: 1, PortDLIDMappingErrors: 1}},
		"no group":       {packetTo(0xC005, 8), 1, asic.Counters{PortRcvSwitchRelayErrors: 1, PortDLIDMappingErrors: 1}},
		"loop":           {packetTo(1, 8), 1, asic.Counters{PortRcvSwitchRelayErrors: 1, PortLoopingErrors: 1}},
		"SL drops":       {packetTo(3, 8, withSL(1)), 1, asic.Counters{PortRcvSwitchRelayErrors: 1, PortVLMappingErrors: 1}},
		"output down":    {packetTo(4, 8), 4, asic.Counters{PortXmitDiscards: 1, PortInactiveDiscards: 1}},
		"neighbour MTU":  {packetTo(5, 1024), 5, asic.Counters{PortXmitDiscards: 1, PortNeighborMTUDiscards: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			chip := newChip(t,
				except(3, func(p *asic.PortConfig) { p.SL2VL = make([]asic.VL, 16); p.SL2VL[1] = 15 }),
				except(4, func(p *asic.PortConfig) { p.Down = true }),
				except(5, func(p *asic.PortConfig) { p.MTU = 512 }),
			)
			require.NoError(t, chip.Send(1, c.bytes))
			chip.RunTo(settled)
			assert.Empty(t, chip.Receive())
			got := counters(t, chip, c.port)
			got.PortRcvPkts, got.PortRcvData, got.PortUnicastRcvPkts, got.PortMulticastRcvPkts = 0, 0, 0, 0
			assert.Equal(t, c.want, got)
		})
	}
}

func TestDroppedPacketsGiveTheirCreditBack(t *testing.T) {
	chip := newChip(t)
	for range 100 {
		require.NoError(t, chip.Send(1, packetTo(99, 4096)))
	}
	require.NoError(t, chip.Send(1, packetTo(2, 4096)))
	chip.RunTo(settled)
	assert.Len(t, chip.Receive(), 1)
}

func TestCutThroughEndsADamagedPacketAsBad(t *testing.T) {
	for forwarding, leaves := range map[asic.Forwarding]int{asic.CutThrough: 1, asic.StoreAndForward: 0} {
		chip := newChip(t, func(c *asic.Config) { c.Forwarding = forwarding })
		require.NoError(t, chip.Send(1, damaged(packetTo(2, 4096))))
		chip.RunTo(settled)
		out := chip.Receive()
		require.Len(t, out, leaves)
		for _, o := range out {
			assert.True(t, o.BadEnd)
			assert.False(t, packetfmt.CheckVCRC(o.Bytes))
		}
		assert.EqualValues(t, 1, counters(t, chip, 1).PortRcvErrors)
	}
}

func TestMulticastSkipsItsInputAndCountsRefusals(t *testing.T) {
	for _, queueing := range []asic.Queueing{asic.VOQ, asic.FIFO} {
		chip := newChip(t, func(c *asic.Config) { c.Queueing = queueing }, except(4, func(p *asic.PortConfig) { p.Down = true }))
		require.NoError(t, chip.RouteMulticast(0xC001, 5, 1, 2, 4, 2))
		const packets = 50 // more than the buffer holds, so the last copy must free it
		for range packets {
			require.NoError(t, chip.Send(1, packetTo(0xC001, 4096)))
		}
		chip.RunTo(200)
		require.ErrorContains(t, chip.RouteMulticast(0xC001, 3), "on their way")
		chip.RunTo(settled)

		copies := map[asic.Port]int{}
		for _, o := range chip.Receive() {
			copies[o.Port]++
		}
		assert.Equal(t, map[asic.Port]int{2: packets, 5: packets}, copies)
		assert.EqualValues(t, packets, counters(t, chip, 4).PortInactiveDiscards)
		assert.EqualValues(t, packets, counters(t, chip, 5).PortMulticastXmitPkts)
	}
}

func TestVL15GoesFirstAndIsDroppedWhenFull(t *testing.T) {
	chip := newChip(t, except(3, func(p *asic.PortConfig) { p.Link.Speed = serdes.SDR }))
	for range 10 {
		require.NoError(t, chip.Send(1, packetTo(3, 4096)))
	}
	chip.RunTo(2000) // the first is now on the slow wire, and the rest wait
	const burst = 20
	for range burst {
		require.NoError(t, chip.Send(2, packetTo(3, 256, onVL(15))))
	}
	chip.RunTo(settled)

	out := chip.Receive()
	passed := len(out) - 10
	require.Positive(t, passed)
	assert.Less(t, passed, burst)
	assert.EqualValues(t, burst-passed, counters(t, chip, 2).VL15Dropped)
	for _, o := range out[1 : 1+passed] {
		assert.EqualValues(t, 15, o.Bytes[0]>>4)
	}
}

func TestPortsBeyond64(t *testing.T) {
	for _, algorithm := range crossbar.Algorithms() {
		chip := newChip(t, func(c *asic.Config) { c.Ports, c.Allocator = 254, algorithm })
		for port := asic.Port(1); port < 254; port++ {
			require.NoError(t, chip.Send(port, packetTo(254, 64)))
			require.NoError(t, chip.Send(254, packetTo(asic.LID(port), 64)))
		}
		chip.RunTo(settled)
		assert.Len(t, chip.Receive(), 2*253, algorithm)
	}
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for want, change := range map[string]func(*asic.Config){
		"ports is 255":                       func(c *asic.Config) { c.Ports = 255 },
		"datapath is 0":                      func(c *asic.Config) { c.Datapath = 0 },
		"clock in Hz is 0":                   func(c *asic.Config) { c.Clock = 0 },
		`allocator "best"`:                   func(c *asic.Config) { c.Allocator = "best" },
		`queueing ""`:                        func(c *asic.Config) { c.Queueing = "" },
		`forwarding "wormhole"`:              func(c *asic.Config) { c.Forwarding = "wormhole" },
		"exception for port 40":              except(40, func(*asic.PortConfig) {}),
		"port 2: VLs is 16":                  except(2, func(p *asic.PortConfig) { p.VLs = 16 }),
		`speed "LDR"`:                        func(c *asic.Config) { c.Port.Link.Speed = "LDR" },
		"Input of 4096 bytes":                func(c *asic.Config) { c.Port.Input = []asic.Bytes{4096} },
		"Egress has 0 sizes":                 func(c *asic.Config) { c.Port.Egress = nil },
		"VL15 of 0 bytes":                    func(c *asic.Config) { c.Port.VL15 = 0 },
		"MTU is 1500":                        func(c *asic.Config) { c.Port.MTU = 1500 },
		"credit block is 0":                  func(c *asic.Config) { c.Port.CreditBlock = 0 },
		"SL2VLFrom has a table for input 99": func(c *asic.Config) { c.Port.SL2VLFrom = map[asic.Port][]asic.VL{99: nil} },
		"for input 2: SL 0 maps to VL 9":     func(c *asic.Config) { c.Port.SL2VLFrom = map[asic.Port][]asic.VL{2: slices.Repeat([]asic.VL{9}, 16)} },
		"SL2VL has 1 entries":                func(c *asic.Config) { c.Port.SL2VL = []asic.VL{0} },
		"has no arbitration entry":           func(c *asic.Config) { c.Port.VLArb.Low = []crossbar.Entry{{VL: 0, Weight: 1}} },
	} {
		config, err := asic.Preset("edr36")
		require.NoError(t, err)
		change(&config)
		_, err = asic.New(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadCallsAreNamed(t *testing.T) {
	chip := newChip(t, except(4, func(p *asic.PortConfig) { p.Down = true }))
	_, unknownPreset := asic.Preset("xdr1")
	_, noPort := chip.Counters(0)
	for want, err := range map[string]error{
		"not a unicast LID":   chip.Route(0xC000, 1),
		"no port 7":           chip.Route(1, 7),
		"not a multicast LID": chip.RouteMulticast(5, 1),
		"port 4 is down":      chip.Send(4, packetTo(1, 0)),
		"packet of 3 bytes":   chip.Send(1, []byte{1, 2, 3}),
		"no port 0":           noPort,
		`preset "xdr1"`:       unknownPreset,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestAnInputHasItsOwnVLTable(t *testing.T) {
	chip := newChip(t, except(3, func(p *asic.PortConfig) { p.SL2VLFrom = map[asic.Port][]asic.VL{2: slices.Repeat([]asic.VL{3}, 16)} }))
	for _, in := range []asic.Port{1, 2, 2} {
		require.NoError(t, chip.Send(in, packetTo(3, 36)))
	}
	chip.RunTo(settled)
	for vl, want := range map[asic.VL]int{0: 1, 3: 2} {
		lane, err := chip.Lane(3, vl)
		require.NoError(t, err)
		assert.EqualValues(t, want, lane.Out.FCTBS, "VL %d", vl)
	}
}
