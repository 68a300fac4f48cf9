package selection

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
