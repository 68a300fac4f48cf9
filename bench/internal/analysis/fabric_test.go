package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// smallTree has four hosts on each of four leaves.
const smallTree = "fabric: {topology: fat-tree, hosts: 16, levels: 2}, "

func onFabric(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return benchtest.Measured(t, "{run: {warmup: 20us, duration: 20us}, "+text+"}", sets...)
}

func TestTheVerdictFindsTheRoot(t *testing.T) {
	const far = "tiers: {spine: {link: {length: 300m, medium: fibre}}}, "
	for _, c := range []struct {
		cause            bench.Cause
		text, root, says string // root is how "switch>peer" begins
	}{
		{bench.CauseNone, smallTree + "traffic: [{load: 0.3}]", "", "Nothing limits"},
		{bench.CauseSenderLink, smallTree + "traffic: [{pattern: shift, offset: 4}]", "", "own links are full"},

		{bench.CauseOversubscribed, smallTree + "traffic: [{from: 1-11, to: 0}]", "leaf0>host0", "host0 is offered 1100% of its link's rate by 11 senders"},
		// The senders meet on the way, and the host's own link has no queue.
		{bench.CauseOversubscribed, smallTree + "traffic: [{from: 4-7, to: 0}]", "leaf1>spine", "A hot host: host0"},
		{bench.CauseOversubscribed, smallTree + "traffic: [{pattern: hotspot, hot: 5, load: 0.7}]", "leaf1>host5", "A hot host: host5"},
		{bench.CauseOversubscribed, smallTree + "traffic: [{from: 0, to: 9}], tiers: {spine: {link: {speed: HDR}}}", "leaf0>spine", "400 Gb/s at its 200 Gb/s"},

		// Hosts 4 and 8 are the first of their leaves, so they have the same way up.
		{bench.CauseSharedLink, smallTree + "traffic: [{from: 0, to: 4}, {from: 1, to: 8}]", "leaf0>spine", "2 senders aim 200% of its rate at it, while the mean use of the 4 links out of leaf0 is 25%"},
		{
			bench.CauseOversubscribedTier, "fabric: {topology: fat-tree, hosts: 18, levels: 2, oversubscription: 3}, traffic: [{pattern: shift, offset: 6}]",
			"leaf", "The leaf tier is oversubscribed 3:1: 300% of their rate",
		},
		// Two flows would fit the two links of an oversubscribed leaf.
		{
			bench.CauseSharedLink, "fabric: {topology: fat-tree, hosts: 18, levels: 2, oversubscription: 3}, traffic: [{from: 0, to: 6}, {from: 1, to: 8}]",
			"leaf0>spine", "Static routing",
		},

		{bench.CauseCreditLoop, smallTree + far + "traffic: [{from: 0, to: 9}]", "leaf0>spine", "(the 64 KiB buffer binds); back-pressure spreads 1 hop"},
		{bench.CauseCreditLoop, smallTree + far + "traffic: [{from: 0-3, to: 9, load: 0.2}]", "leaf0>spine", "between two switches"},
		{bench.CauseCreditLoop, smallTree + "traffic: [{from: 0, to: 9}], chips: [{switches: leaf2, link: {length: 300m, medium: fibre}}]", "spine", "between two switches"},
		{bench.CauseCreditLoop, smallTree + "traffic: [{from: 0, to: 9}], links: [{hosts: 0, length: 300m, medium: fibre}]", "", "host0 lacks credit"},
		{bench.CauseReceiver, smallTree + "traffic: [{from: 0, to: 9}], links: [{hosts: 9, host: {drain: 100Gb/s}}]", "leaf2>host9", "3 hops upstream, to 3 links and 1 sender"},
		{bench.CauseCrossbar, smallTree + "traffic: [{from: 0, to: 9}], tiers: {spine: {datapath: 25B}}", "spine", "2 hops upstream"},
		{bench.CauseHeadOfLine, smallTree + "traffic: [{load: 1}], chip: {queueing: fifo, datapath: 50B}", "leaf", "behind one bound"},
	} {
		r := onFabric(t, c.text)
		assert.Equal(t, c.cause, r.BottleneckCause, "%s\n%s", c.text, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, c.says, c.text)
		assert.True(t, strings.HasSuffix(r.Bottleneck, ".") && !strings.Contains(r.Bottleneck, ". "), "one sentence: %s", r.Bottleneck)
		if root := r.Fabric.Congestion; c.root == "" {
			assert.Nil(t, root, c.text)
		} else if assert.NotNil(t, root, c.text) {
			assert.Regexp(t, "^"+c.root, root.Switch+">"+root.Peer, c.text)
			assert.Equal(t, root.Switch+root.Peer, r.Fabric.Links[0].From+r.Fabric.Links[0].To, c.text)
			assert.Contains(t, r.Bottleneck, "(to "+root.Peer+") of "+root.Switch)
		}
	}
}

func TestVictimsShareALinkWithTheCulpritsButNotTheRoot(t *testing.T) {
	r := onFabric(t, smallTree+`traffic: [{name: hot, from: 1-5, to: 0},
		{name: victim, from: 6, to: 8, load: 0.9}, {name: apart, from: 7, to: 9, load: 0.9}]`)
	c := r.Fabric.Congestion
	require.NotNil(t, c)
	assert.Equal(t, "host0", c.Peer)
	// The five culprits' links, the victim's, and the way up from leaf1 and down to leaf0.
	assert.Equal(t, []int{8, 3, 6}, []int{c.Links, c.Hops, c.Senders})
	require.Len(t, c.Victims, 1)
	assert.Equal(t, bench.Victim{Name: "victim", Hosts: []int{6}, Offered: r.Traffic[1].Offered, Throughput: r.Traffic[1].Throughput}, c.Victims[0])
	assert.Contains(t, r.Bottleneck, "victim from host6 runs at")
	assert.Equal(t, "leaf0>host0", r.Fabric.Links[0].From+">"+r.Fabric.Links[0].To)
}

func TestTheVerdictFollowsListedFlows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(path, []byte("start,from,to,size\n0us,0,4,4MiB\n0us,1,8,4MiB\n"), 0o600))
	r := onFabric(t, smallTree+"traffic: [{flows: '"+path+"'}]")
	assert.Equal(t, bench.CauseSharedLink, r.BottleneckCause, r.Bottleneck)
}

func TestASampleOfALargeFabricFindsItsHotHost(t *testing.T) {
	// There are more pairs than are traced, and the queue has not yet reached the senders.
	r := benchtest.Unchecked(t, `{fabric: {topology: fat-tree, hosts: 512}, run: {warmup: 5us, duration: 10us},
		traffic: [{pattern: hotspot, hot: 77, hot_share: 0.04, load: 0.5}]}`, "chip.ports=32")
	assert.Equal(t, bench.StatusSaturated, r.Status)
	assert.Contains(t, r.Bottleneck, "A hot host: host77 ")
}

func TestALongWayIsNotSaturation(t *testing.T) {
	r := onFabric(t, smallTree+"tiers: {spine: {link: {length: 1km, medium: fibre}}}, traffic: [{pattern: shift, offset: 4, load: 0.1, arrivals: constant, size: 256}]",
		"run.warmup=0us")
	assert.Less(t, r.Traffic[0].DeliveredShare, 0.6)
	assert.Equal(t, bench.StatusOK, r.Status)
}

func TestTiersAddUpThePorts(t *testing.T) {
	r := onFabric(t, smallTree+"tiers: {spine: {buffer: {per_vl: 128KiB}}}, traffic: [{pattern: hotspot, hot: 5, load: 0.7}]")
	f := r.Fabric
	require.Len(t, f.Tiers, 2)
	assert.Equal(t, bench.Tier{Name: "spine", Switches: f.Switches - 4, SRAMBytes: r.SRAMBytes, Cost: f.Tiers[1].Cost}, f.Tiers[1])
	assert.InDelta(t, r.Cost.AreaMM2, f.Tiers[1].Cost.AreaMM2, 1e-9)
	assert.Less(t, f.Tiers[0].SRAMBytes, r.SRAMBytes)
	var ways []string
	for _, tier := range f.TierLinks {
		ways = append(ways, tier.From+" "+string(tier.Direction))
		var links, busy, stall, queued, waited, packets float64
		for _, p := range r.Ports {
			if l := p.VLs[0]; strings.HasPrefix(p.Switch, tier.From) && strings.HasPrefix(p.Peer, tier.To) {
				links, busy, stall, queued = links+1, busy+p.TxUtilization, stall+l.CreditStall, queued+l.Egress.Mean
				waited, packets = waited+l.Wait.Total()*float64(l.TxPackets), packets+float64(l.TxPackets)
			}
		}
		if tier.From != "host" {
			assert.InDeltaSlice(t, []float64{links, busy / links, stall / links, queued / links, waited / packets},
				[]float64{float64(tier.Links), tier.Utilization, tier.CreditStall, tier.Egress.Mean, tier.Wait.Total()}, 1e-6)
		}
	}
	assert.Equal(t, []string{"host up", "leaf up", "spine down", "leaf down"}, ways)
	assert.InDelta(t, r.SenderCreditStall, f.TierLinks[0].CreditStall, 1e-9)
	assert.Nil(t, benchtest.Measured(t, "{run: {duration: 1us}}").Fabric)
}

func TestALargeFabricKeepsItsBusiestPorts(t *testing.T) {
	s := benchtest.SmallChip(t, "{fabric: {topology: fat-tree, hosts: 288}, traffic: [{from: 280-286, to: 287}], run: {warmup: 2us, duration: 3us}}", "chip.ports=24")
	some, all := benchtest.Run(t.Context(), t, s, bench.Options{}), benchtest.Run(t.Context(), t, s, bench.Options{AllPorts: true})
	assert.Equal(t, []int{512, 3*288 - 512, 32}, []int{len(some.Ports), some.Fabric.PortsLeftOut, len(some.Fabric.Links)})
	assert.Equal(t, []int{3 * 288, 0, 4 * 288}, []int{len(all.Ports), all.Fabric.PortsLeftOut, len(all.Fabric.Links)})
	for _, p := range all.Ports {
		if p.Counters != (bench.Counters{}) {
			assert.Contains(t, some.Ports, p)
		}
	}
	assert.Equal(t, all.Fabric.TierLinks, some.Fabric.TierLinks)
	assert.Equal(t, all.Bottleneck, some.Bottleneck)
}
