// Package random makes constrained-random scenarios for the RTL of a chip. What is silicon stays
// as given, so that one compiled design runs them all. What a subnet manager or the far end of a
// link sets is drawn, and so is the traffic. docs/reference/rtl-coverage.md describes them.
package random

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
)

// SmallChip is a scenario of a chip that is small enough for any simulator.
const SmallChip = `chip: {preset: hdr40, ports: 5, mtu: 1024, pipeline: 8, buffer: {per_vl: 6KiB, egress: 3KiB}}
link: {fec: none, phy_latency: 10ns}
traffic: []
`

// Scenario returns the YAML text of a finite scenario for the chip of another. The same chip and
// seed give the same text. A fabric is refused, and so is a mechanism that verify has no rules for.
func Scenario(given *bench.Scenario, seed int64) ([]byte, error) {
	chip, err := siliconOf(given)
	if err != nil {
		return nil, err
	}
	d := newDice(seed)
	theme := themeOf(seed)
	text := &document{seed: seed, chip: chip}
	sub := drawSubnet(d, chip, theme.calm, text)

	// The traffic must suit the tables and buffers, so it is drawn from the network that the text gives so far.
	idle, err := bench.Parse("the drawn scenario", text.bytes(), "run.duration=1us")
	if err != nil {
		return nil, fmt.Errorf("seed %d: %w", seed, err)
	}
	t := newTraffic(idle.Network(), sub, text)
	if text.purpose = theme.purpose; !theme.draw(t) {
		text.purpose = mixed.purpose
		mixed.draw(t)
	}
	if _, err := bench.Parse("the drawn scenario", text.bytes()); err != nil {
		return nil, fmt.Errorf("seed %d: %w", seed, err)
	}
	return text.bytes(), nil
}

// A theme is a kind of scenario.
type theme struct {
	purpose string
	calm    bool                // links keep their rates, and hosts take all that comes
	draw    func(*traffic) bool // false, with nothing added, if the chip does not allow it
}

var (
	mixed   = theme{"Mixed traffic, with bad packets among it", false, (*traffic).mixed}
	pairs   = theme{"Every port sends to every other, beside mixed traffic", true, (*traffic).pairs}
	wrap    = theme{"A stream that is long enough to wrap the credit counters", false, (*traffic).wrap}
	fill    = theme{"A host withholds credit until the buffers on the way to it are full", false, (*traffic).fill}
	overrun = theme{"Packets that come without credit overrun full buffers", false, (*traffic).overrun}
	shares  = theme{"Several VLs stay backlogged at one output, which shows their shares", true, (*traffic).shares}
)

// themeOf takes the themes in turn, so that any ten seeds in a row have them all.
func themeOf(seed int64) theme {
	return [...]theme{wrap, mixed, mixed, fill, mixed, shares, mixed, overrun, pairs, shares}[uint64(seed)%10]
}

// document is the text of a scenario, section by section. An item of a list is one line.
type document struct {
	seed    int64
	purpose string
	chip    *silicon

	byInput, links, fabric, traffic, packets []string
}

func (d *document) bytes() []byte {
	var b strings.Builder
	section := func(comment, key, indent string, lines []string) {
		if len(lines) == 0 {
			return
		}
		if comment != "" {
			fmt.Fprintf(&b, "\n# %s\n", comment)
		}
		fmt.Fprintf(&b, "%s:\n%s%s\n", key, indent, strings.Join(lines, "\n"+indent))
	}
	fmt.Fprintf(&b, "# %s.\n# Made by ibchip golden random, with seed %d.\nversion: 2\n", d.purpose, d.seed)
	section("The silicon, as given.", "chip", "  ", d.chip.chip)
	section("", "  # Not silicon: tables for pairs of ports.\n  sl2vl_by_input", "    - ", d.byInput)
	fmt.Fprintf(&b, "link: %s\n", flow(d.chip.link...))
	section("What the subnet manager sets in each port, and how its host behaves.", "links", "  - ", d.links)
	section("The cabled ports, and the tables of the switch. Host h has port and LID h+1.", "fabric", "  ", d.fabric)
	if b.WriteString("\n"); len(d.traffic) == 0 {
		b.WriteString("traffic: []\n")
	}
	section("", "traffic", "  - ", d.traffic)
	section("", "packets", "  - ", d.packets)
	fmt.Fprintf(&b, "\nrun: {duration: until-done, seed: %d}\n", d.seed)
	return []byte(b.String())
}

// flow returns a mapping on one line.
func flow(keys ...string) string { return "{" + strings.Join(keys, ", ") + "}" }
