package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheRanksOfAServerTakeItsRails(t *testing.T) {
	for _, placement := range []string{"linear", "random"} {
		p := mustLoad(t, "{fabric: {topology: superpod-h100, units: 1}, workloads: [{llm: {layers: 1, data: 4, tensor: 8}}]}", "workloads.placement="+placement)
		ranks := p.Workloads[0].Ranks
		for rank, r := range ranks {
			const leafHosts = 32
			assert.Equal(t, ranks[rank/8*8].Host+rank%8*leafHosts, r.Host, "%s, rank %d", placement, rank)
		}
		assert.Equal(t, placement == "linear", ranks[8].Host == 1 && ranks[16].Host == 2)
	}
}
