package dump

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const slurmPairTree = `# two racks
SwitchName=a Nodes=n[1-2]
SwitchName=b Nodes=n3   # the new one
SwitchName=top Switches=a,b
`

func TestHostlists(t *testing.T) {
	for list, want := range map[string]string{
		"login":                "login",
		"n[8-10],gpu1":         "n8 n9 n10 gpu1",
		"n[098-100,7]":         "n098 n099 n100 n7",
		"r[1-2]n[01-02]-ib, x": "r1n01-ib r1n02-ib r2n01-ib r2n02-ib x",
		"":                     "",
	} {
		got, err := expandHosts(list, 5)
		require.NoError(t, err, list)
		assert.Equal(t, want, strings.Join(got, " "))
	}
	for _, list := range []string{"n[1-6]", "a[1-3]b[1-2]", "a,b,c,d,e,f", "n[0-999999999999999999]"} {
		_, err := expandHosts(list, 5)
		assert.ErrorIs(t, err, errLongList, list)
	}
}

func TestSlurmsTreeHasNoOversubscription(t *testing.T) {
	const want = "a:1 n1:1, a:2 n2:1, a:3 top:1, a:4 top:2, b:1 n3:1, b:2 top:3"
	for name, c := range map[string]struct{ text, cables, warning string }{
		"plain":        {slurmPairTree, want, "^f: topology.conf has no rates.*no oversubscription[^\n]*$"},
		"as typed":     {edited(slurmPairTree, "SwitchName=", "switchname = ", "a,b", "a,\\\n  b", "n[1-2]", `"n1 n2 n1"`), want, "no rates"},
		"LinkSpeed":    {edited(slurmPairTree, " Nodes", " LinkSpeed=900 Nodes"), want, "LinkSpeed has no unit"},
		"scontrol":     {edited(slurmPairTree, "top ", "top Level=1 Nodes=n[1-3] ", "n3 ", "n3 Switches=(null) "), want, "no rates"},
		"two spines":   {slurmPairTree + "SwitchName=up Switches=a,b", "a:1 n1:1, a:2 n2:1, a:3 top:1, a:4 up:1, b:1 n3:1, b:2 top:2, b:3 up:2", "no rates"},
		"two adapters": {"SwitchName=a Nodes=n1\nSwitchName=b Nodes=n1", "a:1 n1-p1:1, b:1 n1-p2:1", "lists it, and no free ports"},
	} {
		t.Run(name, func(t *testing.T) {
			got := parse(t, c.text)
			assert.Equal(t, c.cables, edited(cables(got), " ?????", ""))
			assertWarns(t, got.Warnings, c.warning)
			assertRoundTrip(t, got)
		})
	}
}

func TestOneTopSwitchMayStandForSeveral(t *testing.T) {
	got := parse(t, "SwitchName=top Switches=a,b,c\nSwitchName=a Nodes=a[1-100]\nSwitchName=b Nodes=b[1-100]\nSwitchName=c Nodes=c[1-100]")
	assertWarns(t, got.Warnings, `f:1: "top" .* modelled as 2 switches`)
	require.Len(t, got.Switches, 5)
	assert.Equal(t, []int{200, 150, 150}, []int{got.Switches[0].Ports, got.Switches[3].Ports, got.Switches[4].Ports})
}

func TestBadSlurmTrees(t *testing.T) {
	for want, text := range map[string]string{
		`f:4: the switch "c" has no line`:        edited(slurmPairTree, "a,b", "a,c"),
		`f:3: the switch "a" is also on line 2`:  edited(slurmPairTree, "Name=b", "Name=a"),
		`f:4: the switch "top" is below itself`:  edited(slurmPairTree, "a,b", "a,top"),
		`f:4: "b" is not KEY=VALUE`:              edited(slurmPairTree, "a,b", "a, b"),
		`f:3: "SwitchName=.* is not KEY=VALUE`:   edited(slurmPairTree, "b Nodes=n3", `"b Nodes=n3"`),
		`f:3: "Node" does not belong`:            edited(slurmPairTree, "Nodes=n3", "Node=n3"),
		`f:3: the line names no switch`:          edited(slurmPairTree, "a Nodes", "a\nNodes"),
		`f:2: .* brackets do not pair up`:        edited(slurmPairTree, "2]", "2"),
		`f:2: .* a range runs backwards`:         edited(slurmPairTree, "1-2", "2-1"),
		`f:2: .* only numbers and ranges`:        edited(slurmPairTree, "1-2", "a-b"),
		`f:2: "a" would need more than 254`:      edited(slurmPairTree, "1-2", "1-128"),
		`f:1: "all" would need more than 254`:    "SwitchName=all Nodes=n[1-99999999]",
		`f:5: Include is not followed`:           slurmPairTree + "Include more.conf",
		`f:5: the last line ends in a backslash`: slurmPairTree + `SwitchName=c \`,
	} {
		_, err := ReadTopology("f", strings.NewReader(text))
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
}
