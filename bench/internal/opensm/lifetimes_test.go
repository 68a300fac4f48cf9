package opensm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangedLifetimeIsWarnedOfByName(t *testing.T) {
	warnings := conf(t, "qos TRUE\npacket_life_time 0x12\nhead_of_queue_lifetime 0x03\n").Warnings
	require.Len(t, warnings, 2)
	assert.Regexp(t, "head_of_queue_lifetime .* set chip.lifetimes", warnings[0])
	assert.Contains(t, warnings[1], "such as packet_life_time, are not (1 in all)")
}
