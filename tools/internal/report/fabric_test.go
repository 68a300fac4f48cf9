package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePageOfAFabric(t *testing.T) {
	r, result, page := recordRun(t.Context(), t, `
chip: {ports: 4}
fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}
links: [{hosts: [0, 4], host: {latency: 2us}}, {hosts: 3, length: 3m}]
traffic: [{pattern: shift, offset: 4}]
run: {warmup: 0us, duration: 100us}`)
	assertAgreement(t, r, result)
	require.Len(t, result.Deadlock, 5)
	assert.Contains(t, page, `<section id="s0"><h2>Deadlock</h2>`)
	for _, part := range []string{"<h2>Tiers", "<h2>Hottest links", "<h2>Occupancy", "<h3>Balance within each tier", "<h3>Use of the hottest links"} {
		assert.Contains(t, page, part)
	}

	const markup = "<script>x"
	f := result.Fabric
	f.Links[0].From, f.TierLinks[0].To, f.Tiers[0].Name, result.Deadlock[0].Peer, result.Ports[0].Switch = markup, markup, markup, markup, markup
	var out strings.Builder
	require.NoError(t, r.Write(&out, "test", result))
	assert.NotContains(t, out.String(), "<script")
	assert.Contains(t, out.String(), "&lt;script&gt;x")
}
