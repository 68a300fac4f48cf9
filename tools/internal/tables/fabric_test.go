package tables

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

func fabricResult(leaf string) *bench.Result {
	r := result("bulk")
	figures := bench.LinkFigures{
		Utilization: 0.25, CreditStall: 0.5, Packets: 9, Input: bench.Fill{Mean: 512, Peak: 8 * units.KiB}, Wait: bench.Wait{NoCredit: 1500},
	}
	r.Ports[0].Switch = leaf
	r.LinkRates = []bench.LinkRate{{Links: 2047, Speed: "NDR", Lanes: 4}, {Links: 1, Speed: "NDR", Lanes: 2}}
	r.Fabric = &bench.FabricResult{
		Switches: 6, Hosts: 1024, Cables: 2048, Tiers: []bench.Tier{{Name: "leaf", Switches: 4}, {Name: "spine", Switches: 2}},
		Congestion: &bench.Congestion{Switch: leaf, Port: 3, Victims: []bench.Victim{{Name: "bulk", Hosts: []int{4, 7}, Offered: 0.5, Throughput: 0.1}}},
	}
	for _, tiers := range [][2]string{{"host", "leaf"}, {"leaf", "spine"}, {"spine", "leaf"}, {"leaf", "host"}} {
		r.Fabric.TierLinks = append(r.Fabric.TierLinks, bench.TierLinks{
			From: tiers[0], To: tiers[1], Direction: bench.Up, Links: 1024, MinGbps: 200, MaxGbps: 400,
			LinkFigures: figures, MaxUtilization: 0.75, MaxCreditStall: 0.9,
		})
	}
	for port := range units.Port(32) {
		r.Fabric.Links = append(r.Fabric.Links, bench.LinkResult{From: leaf, FromPort: port + 1, To: leaf, ToPort: 40, LinkFigures: figures})
	}
	return r
}

func TestAFabricFitsOneScreen(t *testing.T) {
	out := render(t, fabricResult("leaf0"), Options{})
	assert.LessOrEqual(t, strings.Count(out, "\n"), layout.ScreenHeight, out)
	for _, line := range []string{
		`Fabric +1,024 hosts, 6 switches \(4 leaf, 2 spine\), 2,048 cables`,
		`Links +200 Gb/s to 400 Gb/s: NDR 4x on 2,047, NDR 2x on 1; .*`,
		`leaf → spine +up +1,024 +25.0% +75.0% +50.0% +90.0% +512 B +8 KiB +1.50 µs`,
		`leaf0/3 → leaf0/40 +25.0% +50.0% +512 B +8 KiB +1.50 µs`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", out)
	}
	assert.NotContains(t, out, "leaf0/32")

	out = render(t, fabricResult("leaf0"), Options{Ports: true})
	for _, line := range []string{`leaf0/32 → leaf0/40 .*`, `bulk +4,7 +2 +50.0% +10.0%`, `leaf0/1 +0 +64 KiB .*`} {
		assert.Regexp(t, "(?m)^"+line+"$", out)
	}
}

func TestNamesOfSwitchesStayTextAndFit(t *testing.T) {
	leaf := "\x1b[31mred\n" + strings.Repeat("MF0;long", 8)
	r := fabricResult(leaf)
	r.Deadlock = []bench.DeadlockHop{{Switch: leaf, Port: 1, Peer: "b", PeerPort: 2, VL: 3}, {Switch: "b", Port: 4, Peer: leaf, PeerPort: 5, VL: 3}}
	out := render(t, r, Options{Ports: true})
	assert.Regexp(t, `(?m)^\\x1b\[31mred.*/1 +b/2 +3\nb/4 +\\x1b.*/5 +3$`, out)
}

func TestOnlyTiersWithTheirOwnLinksAreExceptionsToTheCable(t *testing.T) {
	var s scenario
	require.NoError(t, json.Unmarshal([]byte(`{"link": {"length": "2m", "medium": "copper"}, "chips": [{"pipeline": 80}],
		"tiers": {"leaf": {"organisation": "tiled"}, "spine": {"link": {"length": "30m"}}}}`), &s))
	assert.Equal(t, "; by default 2m of copper; exceptions in tiers.spine", s.cables())
}
