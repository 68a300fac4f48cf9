package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/tools/internal/explain"
)

func TestFollowTakesNamesAsDumpsAndTracesWriteThem(t *testing.T) {
	n := &sim.Network{Hosts: []sim.Host{{Name: "rack"}, {Name: `rack:1 "a"`}}}
	for text, want := range map[string]explain.ID{
		"rack:1": {Seq: 1}, `rack:1 "a":7`: {Host: 1, Seq: 7}, `"rack:1 \"a\"":7`: {Host: 1, Seq: 7},
	} {
		id, err := packetNamed(n, text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, id, text)
	}
	for text, want := range map[string]string{"7": "write a sender", "rack:2:7": "no such sender"} {
		_, err := packetNamed(n, text)
		assert.ErrorContains(t, err, want, text)
	}
}
