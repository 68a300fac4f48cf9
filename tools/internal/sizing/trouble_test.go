package sizing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

func TestLossesAreNoted(t *testing.T) {
	var a Answer
	a.noteLosses(&bench.Result{Traffic: []bench.TrafficResult{{Name: "clean", Packets: 9}, {Name: "lossy", Packets: 3, DroppedPackets: 1}}})
	notes := strings.Join(a.Notes, " ")
	assert.Contains(t, notes, "lossy loses 25")
	assert.NotContains(t, notes, "clean")
}
