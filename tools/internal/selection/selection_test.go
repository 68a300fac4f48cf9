package selection

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

func TestPorts(t *testing.T) {
	s, err := bench.Parse("s.yaml", []byte("{chip: {ports: 8}, fabric: {hosts: 6}}"))
	require.NoError(t, err)
	for list, want := range map[string][]units.Port{
		"": {1, 2, 3, 4, 5, 6}, "switch0": {1, 2, 3, 4, 5, 6},
		"5, 1-2,2": {1, 2, 5}, "host3": {4}, "switch0/2-3,host0": {1, 2, 3},
	} {
		ends, err := Ports(s.Network(), list)
		require.NoError(t, err)
		var got []units.Port
		for _, end := range ends {
			got = append(got, end.Port)
		}
		assert.Equal(t, want, got, list)
	}
	for list, want := range map[string]string{
		"0": "no cabled port 0", "5-7": "no cabled port 7", "257": "no cabled port 257",
		"3-1": "names no port", "host6": "names no port", "leaf0/1": "names no port", "1,": "names no port",
	} {
		_, err := Ports(s.Network(), list)
		assert.ErrorContains(t, err, want, list)
	}
}

func TestPortsTakeNamesFromDumps(t *testing.T) {
	end := func(node sim.NodeID, port units.Port) sim.End { return sim.End{Node: node, Port: port} }
	n := &sim.Network{
		Switches: []sim.Switch{{Name: "MF0;sw:SX6036/U1"}, {Name: `row 2, "top"`}},
		Hosts:    []sim.Host{{Name: "row 2"}, {Name: "n7 HCA-1"}},
		Links: []sim.Link{
			{Ends: [2]sim.End{end(0, 1), end(1, 3)}}, {Ends: [2]sim.End{end(0, 2), end(2, 1)}}, {Ends: [2]sim.End{end(3, 1), end(1, 4)}},
		},
	}
	for list, want := range map[string][]sim.End{
		"MF0;sw:SX6036/U1":                   {end(0, 1), end(0, 2)},
		`row 2, "top"`:                       {end(1, 3), end(1, 4)},
		`row 2, "top"/3, MF0;sw:SX6036/U1/1`: {end(0, 1), end(1, 3)},
		"row 2, n7 HCA-1":                    {end(0, 2), end(1, 4)},
	} {
		got, err := Ports(n, list)
		require.NoError(t, err, list)
		assert.Equal(t, want, got, list)
	}
	for list, want := range map[string]string{`row 2, "top"/9`: "no cabled port 9", "1": "names no port"} {
		_, err := Ports(n, list)
		assert.ErrorContains(t, err, want, list)
	}
}
