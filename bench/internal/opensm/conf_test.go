package opensm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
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
	assert.Empty(t, template.Warnings, "every key is known")
	assert.Empty(t, template.Unmodelled)
	assert.Empty(t, template.OnlyQoS().Warnings, "and has its default")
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
		"qos true":                              `f:2: OpenSM reads "true" as FALSE`,
		"qos TRUE":                              "f:2: qos is also set on line 1",
		"max_op_vls 8":                          "f:2: max_op_vls is a code",
		"qos_max_vls 2":                         "f:2: qos_max_vls has no effect",
		"qos_high_limit 256":                    "f:2: qos_high_limit must be",
		"qos_sl2vl 0,1":                         "f:2: qos_sl2vl lists 2 of the 16",
		"qos_sl2vl 9":                           "so VL 9 becomes 1",
		"qos_vlarb_low 1:300":                   "weight 300, which becomes 44",
		"qos_vlarb_low 15:1":                    "VL 15, which becomes 0",
		"qos_vlarb_low 1:010":                   "reads it as [1 8]",
		"qos_vlarb_low 1,2":                     "not all VL:weight pairs",
		"qos_vlarb_low 1:1":                     "SL 2 uses VL 2, which has no weight",
		"qos_vlarb_low 0:1,1:1,2:1,3:1":         "f:2: qos_vlarb_low is cut to the 3 entries",
		"qos_sl2lv 0":                           "f:2: OpenSM does not know the key qos_sl2lv, and ignores it; did you mean qos_sl2vl?",
		"vendor_knob 1":                         "f:2: keys that OpenSM 3.3.23 does not have are not simulated: vendor_knob",
		"qos_sl2vl 0\nqos FALSE":                "f:3: QoS is off",
		"lmc 010":                               `f:2: lmc must be a number from 0 to 7, so OpenSM ignores "010"`,
		"packet_life_time 010":                  `reads "010" as 8`,
		"vl_stall_count 9":                      "3 bits, so 9 becomes 1",
		"part_enforce IN":                       `OpenSM takes "IN" as both`,
		"cc_cct 0:0,0:2":                        "congestion control is off",
		"cc_cct 0:0,4:2":                        `reads "4:2" in cc_cct as 0:2`,
		"cc_cct 0:0,4":                          "ignores all of cc_cct",
		"cc_cct " + strings.Repeat("0:1,", 129): "cuts cc_cct to 128",
		"cc_cct " + strings.Repeat("0:16000,", 128): "only the first 1022 bytes",
		"cc_sw_cong_setting_threshold 15":           "because bit 2 of cc_sw_cong_setting_control_map is not set",
		"cc_ca_cong_setting_ccti_timer 150":         "takes an SL and a value",
		"$ cat opensm.conf":                         "f:2: skipped a foreign line",
	} {
		c := conf(t, "qos TRUE\n"+line)
		assert.Contains(t, strings.Join(append(c.Warnings, c.Port(Adapter, 8, 3).Warnings...), "\n"), want)
	}
	_, err := ReadConf("f", strings.NewReader("Default : ALL ;"))
	assert.ErrorContains(t, err, "no key that OpenSM knows")
}

func TestLifetimeCodes(t *testing.T) {
	const unit = 4096 * units.Nanosecond
	assert.Equal(t, &Lifetimes{
		ToSwitch: sim.Lifetimes{Switch: unit << 18, HeadOfQueue: unit << 18, StallCount: 7},
		ToHost:   sim.Lifetimes{Switch: unit << 18, HeadOfQueue: unit << 16, StallCount: 7},
	}, conf(t, "sm_priority 7").Lifetimes)
	assert.Equal(t, &Lifetimes{ToSwitch: sim.Lifetimes{HeadOfQueue: unit << 19, StallCount: 2}, ToHost: sim.Lifetimes{HeadOfQueue: unit, StallCount: 1}},
		conf(t, "packet_life_time 0x14\nhead_of_queue_lifetime 19\nleaf_head_of_queue_lifetime 0x20\nvl_stall_count 2\nleaf_vl_stall_count 1").Lifetimes)
}

func TestOnlyKeysThatChangeSomethingAreUnmodelled(t *testing.T) {
	c := conf(t, "port_shifting TRUE\nscatter_ports 0x0\nforce_link_speed 0xf\nforce_link_width 1\nlog_flags 0xff\nqos_policy_file /site/policy")
	assert.Equal(t, []Unmodelled{{"port_shifting", 1, OnRoutes}, {"force_link_width", 4, OnRates}}, c.Unmodelled)
	assert.Empty(t, c.Warnings)
	assert.Equal(t, []Unmodelled{{"qos_policy_file", 2, OnSLs}}, conf(t, "qos TRUE\nqos_policy_file /site/policy").Unmodelled)
}

func TestAStrayByteIsHarmlessOnlyInAComment(t *testing.T) {
	_, err := ReadConf("f", strings.NewReader("qos TRUE # \xb5\nqos_sl2vl 0,\xa01"))
	assert.Regexp(t, "^f:2: .* not UTF-8; save", err)
	_, err = ReadPartitions("f", strings.NewReader("# \xb5\nGr\xfcn=0x10 : ALL ;"))
	assert.Regexp(t, "^f:2: .* not UTF-8; save", err)
}

func FuzzReadConf(f *testing.F) {
	f.Add("qos TRUE\nmax_op_vls 3\nqos_high_limit 1\nqos_ca_vlarb_low 0:1,9:300\nqos_sl2vl \"0,7,15\"\n", uint8(8))
	f.Add("congestion_control TRUE\ncc_cct 0:0,1:3\ncc_sw_cong_setting_control_map 0x1f\ncc_sw_cong_setting_victim_mask 0xfe\ncc_ca_cong_setting_ccti_min 1 2\n"+
		"routing_engine updn,minhop\npart_enforce in\npacket_life_time 3\nguid 0x10\nfdr10 2\nlmcc 1", uint8(4))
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
