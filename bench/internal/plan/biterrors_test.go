package plan

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
)

func TestBitErrorsAreLowered(t *testing.T) {
	for link, want := range map[string]sim.Errors{
		"retransmission: true": {},
		"ber: 1e-6":            {}, // far under one error in 30,000 years
		"ber: 1":               {Unit: 12801, KeepAlive: 5243},
		"ber: 1, speed: XDR, retransmission: true":  {Unit: 12801, KeepAlive: 2622, Replay: 12},
		"ber: 1, speed: FDR, fec: fire":             {Unit: 150187, KeepAlive: 38448},
		"ber: 1, credit_update: {keep_alive: 2us}":  {Unit: 12801, KeepAlive: 2000},
		"ber: 1e-12, speed: SDR":                    {Unit: 1, KeepAlive: 262144, Spacing: math.Round(1e14/(1<<23)) * (1 << 23)},
		"ber: 1, speed: QDR, retransmission: true ": {Unit: 1, KeepAlive: 65536, Replay: 79040 + 32000},
	} {
		assert.Equal(t, want, mustLoad(t, "link: {"+link+"}").Link.Sim.Errors, link)
	}
}

func TestErrorKeysReachTheirPortsAndRunAgain(t *testing.T) {
	const tree = "fabric: {topology: fat-tree, hosts: 8}, "
	for _, text := range []string{
		"{chip: {ports: 4, lifetimes: {switch: 5us}}, link: {ber: 1e-7, retransmission: true}, links: [{hosts: 0, ber: 0, retransmission: false, lifetimes: {switch: never}}]}",
		"{chip: {ports: 4}, links: [{hosts: 1, ber: 1e-3, credit_update: {keep_alive: 1us}, lifetimes: {head_of_queue: 9us, stall_count: 0}}]}",
		"{" + tree + "chip: {ports: 4, lifetimes: {stall_count: 2}}, link: {credit_update: {keep_alive: 3us}}, tiers: {spine: {lifetimes: {head_of_queue: 9us}, link: {ber: 1e-3}}}}",
		"{" + tree + "chip: {ports: 4}, link: {ber: 1e-3}, chips: [{switches: leaf0, lifetimes: {switch: 9us}, link: {speed: HDR, retransmission: true}}]}",
		"{chip: {ports: 4, lifetimes: {switch: 5us}}, fabric: {switches: [{name: a, hosts: 1}, {name: b, hosts: 1}], cables: [{from: a, to: b, ber: 1e-3, retransmission: true}]}}",
	} {
		s := mustLoad(t, text)
		n := s.Network()
		assert.True(t, s.Link.BER != 0 || slices.ContainsFunc(n.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 }), text)
		assert.True(t, slices.ContainsFunc(n.Links, func(l sim.Link) bool {
			return n.Settings(l.Ends[0]).Lifetimes != sim.Lifetimes{} || n.Settings(l.Ends[1]).Lifetimes != sim.Lifetimes{}
		}), text)
		again := mustLoad(t, filledIn(t, s))
		assert.Equal(t, s.Ports, again.Ports, text)
		assert.Equal(t, s.Trunks, again.Trunks, text)
		assert.Empty(t, append(s.Warnings, again.Warnings...), text)
	}
	assert.NotRegexp(t, "retransmission|keep_alive|lifetimes", filledIn(t, mustLoad(t, "links: [{hosts: 0, length: 3m}]")))
}

func TestErrorKeysAreAdvisedOn(t *testing.T) {
	for text, want := range map[string]string{
		"link: {retransmission: true, length: 30m}":                                    "",
		"link: {retransmission: true, length: 31m}":                                    "at most 30m",
		"link: {credit_update: {keep_alive: 1us}}":                                     "no effect without bit errors",
		"chip: {lifetimes: {stall_count: 1}}":                                          "no effect without a head-of-queue lifetime",
		"chip: {lifetimes: {switch: 50ns}}":                                            "every packet is discarded",
		"{chip: {lifetimes: {head_of_queue: 268ms}}, run: {warmup: 0, duration: 1ms}}": "outlasts the run",
	} {
		warnings := strings.Join(mustLoad(t, text).Warnings, "\n")
		assert.Equal(t, want == "", warnings == "", text)
		assert.Contains(t, warnings, want, text)
	}
	for set, want := range map[string]string{
		"link.ber=-1e-3":               "use 0 to 1",
		"link.retransmission=2":        "true",
		"chip.lifetimes.switch=0":      "write never",
		"chip.lifetimes.switch=18":     "has no unit",
		"chip.lifetimes.switch=61s":    "out of range",
		"chip.lifetimes.stall_count=8": "use 0 to 7",
	} {
		_, err := load("{}", set)
		assert.ErrorContains(t, err, want, set)
	}
}
