package subnet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

func TestAssignLIDs(t *testing.T) {
	for name, c := range map[string]struct {
		lmc         uint8
		given, want [4]units.LID // three hosts and their switch
		givenLMC    uint8
		err         string
	}{
		"fresh":          {want: [4]units.LID{1, 2, 3, 4}},
		"kept":           {given: [4]units.LID{65535, 2, 0, 1}, want: [4]units.LID{3, 2, 4, 1}},
		"aligned":        {lmc: 2, given: [4]units.LID{0, 0, 0, 9}, want: [4]units.LID{4, 12, 16, 9}},
		"LMC of a dump":  {givenLMC: 1, given: [4]units.LID{0, 2, 0, 0}, want: [4]units.LID{4, 2, 6, 1}},
		"duplicate":      {given: [4]units.LID{7, 0, 7, 0}, err: `LID 7 belongs to both "h0" (line 10) and "h2" (line 12)`},
		"within a range": {givenLMC: 1, given: [4]units.LID{2, 0, 0, 3}, err: `LID 3 belongs to both "h0" (line 10) and "s0"`},
		"unaligned":      {givenLMC: 1, given: [4]units.LID{3, 0, 0, 0}, err: "use a multiple of 2"},
		"multicast":      {given: [4]units.LID{0xC000, 0, 0, 0}, err: "for multicast"},
		"another LMC":    {lmc: 1, given: [4]units.LID{0, 8, 0, 0}, err: "cannot have LMC 1"},
		"LMC 8":          {lmc: 8, err: "use 0 to 7"},
	} {
		t.Run(name, func(t *testing.T) {
			f := cabled(1, []int{0, 0, 0})
			for h := range f.Hosts {
				f.Hosts[h].LID, f.Hosts[h].LMC, f.Hosts[h].Line = c.given[h], c.givenLMC, 10+h
			}
			f.Switches[0].LID = c.given[3]
			if err := AssignLIDs(f, c.lmc); c.err != "" {
				assert.ErrorContains(t, err, c.err)
				c.want = c.given
			} else {
				require.NoError(t, err)
				assert.Equal(t, max(c.lmc, c.givenLMC), f.Hosts[0].LMC)
			}
			assert.Equal(t, c.want, [4]units.LID{f.Hosts[0].LID, f.Hosts[1].LID, f.Hosts[2].LID, f.Switches[0].LID})
		})
	}
}

func TestLIDsFillTheUnicastRange(t *testing.T) {
	assign := func(hosts int, lmc uint8) error {
		return AssignLIDs(&topology.Topology{Hosts: make([]topology.Host, hosts), Switches: make([]topology.Switch, 1)}, lmc)
	}
	assert.NoError(t, assign(49150, 0))
	assert.ErrorContains(t, assign(49151, 0), "49151 unicast LIDs")
	assert.NoError(t, assign(383, 7))
	assert.ErrorContains(t, assign(384, 7), "49151 unicast LIDs")
}
