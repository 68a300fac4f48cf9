package opensm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

func content(tb testing.TB, elements ...string) string {
	data, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(tb, err)
	return string(data)
}

func conf(t *testing.T, text string) *Conf {
	c, err := ReadConf("f", strings.NewReader(text))
	require.NoError(t, err)
	return c
}

// rows returns the numbers of each row of smpquery's tables.
func rows(text string) (all [][]uint8) {
	for line := range strings.Lines(text) {
		if cells := strings.Split(line, "|"); line[0] != '#' && len(cells) > 2 {
			var row []uint8
			for _, cell := range cells[1 : len(cells)-1] {
				n, _ := number(cell)
				row = append(row, uint8(n))
			}
			all = append(all, row)
		}
	}
	return all
}

func TestTablesEqualThoseOpenSMProgrammed(t *testing.T) {
	for _, name := range []string{"defaults", "folded-4vl", "max-vls-2", "prefixes"} {
		dir := testenv.Data(t, "fabrics", "generated", "qos", name)
		for class, port := range map[Class]string{Adapter: "ca", SwitchPort: "switch-port2", SwitchPort0: "switch-port0"} {
			if name == "folded-4vl" && class == SwitchPort {
				port += "-second-run" // the first folds for the VLs that the port had before
			} else if name == "folded-4vl" && class == SwitchPort0 {
				continue // which has no link, and no second run on record
			}
			q := conf(t, content(t, dir, "opensm.conf")).Port(class, 8, 8)
			for sl, vl := range rows(content(t, dir, "smpquery-sl2vl-"+port+".txt"))[0] {
				assert.Equal(t, units.VL(vl), q.SL2VL[sl], "%s %s SL %d", name, port, sl)
			}
			var got [][]uint8
			for _, table := range [][]sim.VLWeight{q.Arb.Low, q.Arb.High} {
				vls, weights := make([]uint8, 8), make([]uint8, 8)
				for i, e := range table {
					vls[i], weights[i] = uint8(e.VL), e.Weight
				}
				got = append(got, vls, weights)
			}
			assert.Equal(t, rows(content(t, dir, "smpquery-vlarb-"+port+".txt")), got, "%s %s", name, port)
		}
	}
	template := conf(t, content(t, testenv.Data(t, "fabrics", "generated", "qos", "opensm-template.conf")))
	assert.Regexp(t, "^[^\n]*QoS is off.*\n.*other keys[^\n]*$", strings.Join(template.Warnings, "\n"))
}

func TestEachSettingResolvesOnItsOwn(t *testing.T) {
	c := conf(t, "qos 'TRUE' # on\r\nmax_op_vls 3\nqos_high_limit 4\nqos_ca_high_limit 255\nqos_swe_high_limit -1\n"+
		"qos_vlarb_low \"5:300,15:2\"\nqos_ca_vlarb_low (null)\nqos_swe_vlarb_high 2:9\nqos_sl2vl 5,15,2\n")
	q := c.Port(SwitchPort, 15, 64)
	assert.Equal(t, 4, q.VLs)
	assert.Equal(t, [16]units.VL{1, 15, 2}, q.SL2VL)
	assert.Equal(t, sim.VLArb{High: []sim.VLWeight{{VL: 2, Weight: 9}}, Low: []sim.VLWeight{{VL: 1, Weight: 44}, {Weight: 2}}, HighLimit: 4}, q.Arb)
	ca := c.Port(Adapter, 3, 64)
	assert.Equal(t, 2, ca.VLs)
	assert.Equal(t, q.Arb.Low, ca.Arb.Low)
	assert.Equal(t, uint8(255), ca.Arb.HighLimit)
	assert.Equal(t, sim.VLWeight{Weight: 4}, ca.Arb.High[0])
	assert.Equal(t, PortQoS{VLs: 8}, conf(t, "qos true\nqos_sl2vl 1").Port(Adapter, 8, 8))
}

func TestConfSurprises(t *testing.T) {
	for line, want := range map[string]string{
		"qos true":                      `f:2: OpenSM reads "true" as FALSE`,
		"qos TRUE":                      "f:2: qos is also set on line 1",
		"max_op_vls 8":                  "f:2: max_op_vls is a code",
		"qos_max_vls 2":                 "f:2: qos_max_vls has no effect",
		"qos_high_limit 256":            "f:2: qos_high_limit must be",
		"qos_sl2vl 0,1":                 "f:2: qos_sl2vl lists 2 of the 16",
		"qos_sl2vl 9":                   "so VL 9 becomes 1",
		"qos_vlarb_low 1:300":           "weight 300, which becomes 44",
		"qos_vlarb_low 15:1":            "VL 15, which becomes 0",
		"qos_vlarb_low 1:010":           "reads it as [1 8]",
		"qos_vlarb_low 1,2":             "not all VL:weight pairs",
		"qos_vlarb_low 1:1":             "SL 2 uses VL 2, which has no weight",
		"qos_vlarb_low 0:1,1:1,2:1,3:1": "f:2: qos_vlarb_low is cut to the 3 entries",
		"qos_sl2lv 0":                   "f:2: OpenSM does not know the key qos_sl2lv",
		"routing_engine ftree":          `f:2: routing_engine "ftree" is not taken`,
		"congestion_control TRUE":       "f:2: congestion_control and the cc_ keys are not taken",
		"$ cat opensm.conf":             "f:2: skipped a foreign line",
	} {
		c := conf(t, "qos TRUE\n"+line)
		assert.Contains(t, strings.Join(append(c.Warnings, c.Port(Adapter, 8, 3).Warnings...), "\n"), want)
	}
	_, err := ReadConf("f", strings.NewReader("Default : ALL ;"))
	assert.ErrorContains(t, err, "no QoS key found")
}

// eightHosts has the GUIDs of the fabric on which testdata/partitions.conf was given to OpenSM.
func eightHosts() *topology.Topology {
	t := &topology.Topology{}
	for i := range 8 {
		guid := 0x0200000200000010 + topology.GUID(i)<<4
		t.Hosts = append(t.Hosts, topology.Host{Name: string(rune('a' + i)), GUID: guid, PortGUID: guid + 1, Router: i == 7})
	}
	return t
}

func resolve(t *testing.T, text string) (*Partitions, *Membership) {
	p, err := ReadPartitions("f", strings.NewReader(text))
	require.NoError(t, err)
	m, err := p.Resolve(eightHosts(), 0)
	require.NoError(t, err)
	return p, m
}

func TestPKeysEqualThoseOpenSMProgrammed(t *testing.T) {
	p, m := resolve(t, content(t, "testdata", "partitions.conf"))
	assert.Equal(t, []Partition{{"Default", 0x7fff}, {"blue", 0x10}, {"storage", 0x20}, {"mixed", 0x30}}, p.List)
	// As smpquery pkeys read them back.
	assert.Equal(t, [][]uint16{
		{0xffff}, {0x7fff, 0x8010, 0x20}, {0x7fff, 0x8010}, {0x7fff, 0x8020}, {0x7fff, 0x20}, {0x7fff, 0x10}, {0x7fff, 0x8030}, {0x7fff},
	}, m.Hosts)
	assert.Regexp(t, "^f:4: .* sl is not applied.*\nf:8: both counts as full.*$", strings.Join(m.Warnings, "\n"))
}

func TestPartitionSurprises(t *testing.T) {
	for text, want := range map[string]struct {
		second  []uint16
		warning string
	}{
		"a=1 : ALL=full ;": {[]uint16{0x7fff, 0x8001}, "no rule for the default"},
		"a=1 : ALL ;":      {[]uint16{0x7fff, 1}, "f:1: no host is a full member of a"},
		"a=1 : ALL=full ; b : ALL_CAS ; b : ALL=full;":    {[]uint16{0x7fff, 0x8001, 0x8002}, "OpenSM picks one: 0x0002"},
		"a=1 : ALL=full ;\nb=0x8001 : ALL ;":              {[]uint16{0x7fff, 1}, "f:2: this makes a a limited member of a, which line 1"},
		"a=1 : ; b=1 : ALL_ROUTERS ;":                     {[]uint16{0x7fff}, "the two are one partition"},
		"a=010, indx0 : 144115196665790497=full ;":        {[]uint16{0x8008, 0x7fff}, `"010" as 0x0008`},
		"a=1 : 0x0200000200000020 ;":                      {[]uint16{0x7fff}, "is the node GUID of b"},
		"a=1 : 0x99 ;":                                    {[]uint16{0x7fff}, "no port of the fabric"},
		"a=1, defmembers=full : ALL=Full ;":               {[]uint16{0x7fff, 1}, `unknown flag "defmembers"`},
		"Default=0x7fff :\nmgid=ff12::1,sl=1\nALL=full ;": {[]uint16{0xffff}, "f:2: the multicast group"},
		"Default=0x7fff : ALL=full":                       {[]uint16{0xffff}, "no closing semicolon"},
	} {
		_, m := resolve(t, text)
		assert.Equal(t, want.second, m.Hosts[1], text)
		assert.Contains(t, strings.Join(m.Warnings, "\n"), want.warning)
	}
}

func TestPartitionSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a=1 : ALL\nb=2 : ALL ;": "f:2: .*rule from line 1 with a semicolon",
		"a=1\n: ALL ;":           "f:1: .*starts no rule",
		"a=x1 : ALL ;":           "f:1: the P_Key",
		"a=1 : node7 ;":          `f:1: "node7" is not a port GUID`,
		"# nothing":              "no rule found",
	} {
		_, err := ReadPartitions("f", strings.NewReader(text))
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}

func TestAStrayByteIsHarmlessOnlyInAComment(t *testing.T) {
	_, err := ReadConf("f", strings.NewReader("qos TRUE # \xb5\nqos_sl2vl 0,\xa01"))
	assert.Regexp(t, "^f:2: .* not UTF-8; save", err)
	_, err = ReadPartitions("f", strings.NewReader("# \xb5\nGr\xfcn=0x10 : ALL ;"))
	assert.Regexp(t, "^f:2: .* not UTF-8; save", err)
}

func FuzzReadConf(f *testing.F) {
	f.Add("qos TRUE\nmax_op_vls 3\nqos_high_limit 1\nqos_ca_vlarb_low 0:1,9:300\nqos_sl2vl \"0,7,15\"\n", uint8(8))
	f.Fuzz(func(t *testing.T, text string, vls uint8) {
		c, err := ReadConf("f", strings.NewReader(text))
		if err != nil {
			return
		}
		q := c.Port(Adapter, int(vls), MaxArbEntries)
		for _, vl := range q.SL2VL {
			assert.True(t, int(vl) < q.VLs || vl == units.VL15)
		}
		for _, e := range append(q.Arb.High, q.Arb.Low...) {
			assert.Less(t, int(e.VL), q.VLs)
		}
	})
}

func FuzzReadPartitions(f *testing.F) {
	f.Add("Default=0x7fff, ipoib : ALL, SELF=full ;\nx, indx0, defmember=both :\nmgid=ff12::1\n0x0200000200000021=limited ; 5 : ALL_CAS ;")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ReadPartitions("f", strings.NewReader(text))
		if err != nil {
			return
		}
		m, err := p.Resolve(eightHosts(), 0)
		require.NoError(t, err)
		for _, keys := range m.Hosts {
			seen := map[uint16]bool{0: true}
			for _, key := range keys {
				assert.False(t, seen[key&^FullMember])
				seen[key&^FullMember] = true
			}
			assert.True(t, seen[DefaultPKey])
		}
	})
}
