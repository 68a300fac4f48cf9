package analysis_test

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// lift eases one kind of resource, and leaves the offered bytes as they are. It is a change of keys, or faster wires.
type lift struct {
	sets   []string
	full   float64 // of the wire that is named
	edit   func(*sim.Network)
	faster func(net *sim.Network, from, to sim.End) bool
}

func eachSwitch(edit func(*sim.Switch)) lift {
	return lift{edit: func(net *sim.Network) {
		for i := range net.Switches {
			edit(&net.Switches[i])
		}
	}}
}

// moreCredit makes the buffers of switches, or those of hosts, four times as large. If that passes the 2048-block limit
// the credit block grows too, and the other buffers are made to hold as many full packets as before.
func moreCredit(atSwitches bool) lift {
	const block, limit = 64, 2048 * 64
	return lift{edit: func(net *sim.Network) {
		lifted, coarse := map[*sim.PortSettings]bool{}, false
		for _, link := range net.Links {
			for _, e := range link.Ends {
				port := net.Settings(e)
				lifted[port] = net.IsSwitch(e.Node) == atSwitches
				coarse = coarse || lifted[port] && 2*port.Input[0] > limit
			}
		}
		for port, more := range lifted {
			for vl, size := range port.Input[:units.VL15] {
				if more {
					port.Input[vl] *= 4
				} else if coarse {
					port.Input[vl] = min(size, limit) * 68 / 65 // a full packet takes 65 blocks, or 17 of four times the size
				}
			}
		}
		for i := 0; coarse && i < len(net.Links); i++ {
			net.Links[i].CreditBlock, net.Links[i].UpdateBlocks = 4*block, 4
		}
	}}
}

func fourfold(sizes sim.Sizes) (larger sim.Sizes) {
	for _, size := range sizes {
		larger = append(larger, 4*size)
	}
	return larger
}

func fromSwitch(net *sim.Network, from, _ sim.End) bool { return net.IsSwitch(from.Node) }

func betweenSwitches(net *sim.Network, from, to sim.End) bool {
	return net.IsSwitch(from.Node) && net.IsSwitch(to.Node)
}

// hostBuffer is the kind of receiver that does not drain slowly.
const hostBuffer = bench.CauseReceiver + " buffer"

var lifts = map[bench.Cause]lift{
	bench.CauseCreditLoop: moreCredit(true),
	hostBuffer:            moreCredit(false),
	bench.CauseReceiver: {edit: func(net *sim.Network) {
		for h := range net.Hosts {
			net.Hosts[h].Drain.Bits *= 4
		}
	}},
	bench.CauseHeadOfLine:         eachSwitch(func(s *sim.Switch) { s.FIFO = false }),
	bench.CauseCrossbar:           eachSwitch(func(s *sim.Switch) { s.Datapath *= 4 }),
	bench.CauseBus:                eachSwitch(func(s *sim.Switch) { s.Datapath *= 4 }),
	bench.CauseMulticastReads:     eachSwitch(func(s *sim.Switch) { s.Datapath *= 4 }),
	bench.CauseBanks:              eachSwitch(func(s *sim.Switch) { s.Banks *= 4 }),
	bench.CauseSharedMemory:       eachSwitch(func(s *sim.Switch) { s.Memory.Size, s.Memory.Cap = 4*s.Memory.Size, 4*s.Memory.Cap }),
	bench.CauseRowBlocking:        eachSwitch(func(s *sim.Switch) { s.Tiles.Size = min(s.Tiles.Size, 1) }),
	bench.CauseCoreBuffer:         eachSwitch(func(s *sim.Switch) { s.Crosspoint, s.Tiles.Column = fourfold(s.Crosspoint), fourfold(s.Tiles.Column) }),
	bench.CauseVLArbitration:      {sets: []string{"chip.vlarb=null"}},
	bench.CauseWindow:             {sets: []string{"reliable={window: 4096, outstanding_reads: 255}"}},
	bench.CauseSenderLink:         {faster: func(net *sim.Network, from, _ sim.End) bool { return !net.IsSwitch(from.Node) }},
	bench.CauseOversubscribed:     {faster: fromSwitch},
	bench.CauseOutputContention:   {faster: fromSwitch},
	bench.CauseSharedLink:         {faster: betweenSwitches},
	bench.CauseOversubscribedTier: {faster: betweenSwitches},
}

var fullness = regexp.MustCompile(`(?:is|are|sends|to) ([\d.]+)% (?:full|of the time|on average)`)

// heldBelow is the share of its offer under which traffic is held back.
const heldBelow = 0.9

// heldBack is the traffic that fares worst: of the entry that gets the least of its offer, the senders within a tenth of the worst one's share.
type heldBack struct {
	scenario *bench.Scenario
	before   *bench.Result
	entry    int
	senders  []int
}

// findHeldBack returns false if every entry gets most of what it offers.
func findHeldBack(s *bench.Scenario, r *bench.Result) (heldBack, bool) {
	worst := slices.MinFunc(r.Traffic, func(a, b bench.TrafficResult) int { return cmp.Compare(a.DeliveredShare, b.DeliveredShare) })
	h := heldBack{scenario: s, before: r, entry: slices.IndexFunc(r.Traffic, func(e bench.TrafficResult) bool { return e.Name == worst.Name })}
	least := 1.0
	for _, source := range worst.Sources {
		if source.Offered > 0 {
			least = min(least, source.Throughput/source.Offered)
		}
	}
	for i, source := range worst.Sources {
		if source.Throughput <= 1.1*least*source.Offered {
			h.senders = append(h.senders, i)
		}
	}
	return h, worst.DeliveredShare < heldBelow
}

// gains returns what lifts add to the throughput of the worst-off senders, and to that of all that are held back.
// Faster wires are those of a lift's kind that were within 3% of being as full as the named one, and have twice the rate.
func (h heldBack) gains(t *testing.T, lifts ...lift) (worst, all float64) {
	t.Helper()
	var sets []string
	for _, l := range lifts {
		sets = append(sets, l.sets...)
	}
	s, err := h.scenario.With(sets...)
	require.NoError(t, err)
	after, err := bench.Run(t.Context(), s, bench.Options{Workers: 1, Engine: benchtest.EditedEngine(func(net *sim.Network) {
		for i := range net.Links {
			link := &net.Links[i]
			if slices.ContainsFunc(lifts, func(l lift) bool {
				return h.speedsUp(l, net, link.Ends[0], link.Ends[1]) || h.speedsUp(l, net, link.Ends[1], link.Ends[0])
			}) {
				link.Rate.Bits *= 2
			}
		}
		for _, l := range lifts {
			if l.edit != nil {
				l.edit(net)
			}
		}
	})})
	require.NoError(t, err)
	var worstOff, heldBack gain
	for e, entry := range h.before.Traffic {
		for i, source := range entry.Sources {
			if e == h.entry && slices.Contains(h.senders, i) {
				worstOff.add(source, after.Traffic[e].Sources[i])
			}
			if source.Throughput < heldBelow*source.Offered {
				heldBack.add(source, after.Traffic[e].Sources[i])
			}
		}
	}
	return worstOff.share(), heldBack.share()
}

// gain adds up some senders before and after a lift.
type gain struct{ offered, had, has float64 }

func (g *gain) add(before, after bench.SourceResult) {
	g.offered, g.had, g.has = g.offered+before.Offered, g.had+before.Throughput, g.has+after.Throughput
}

// share returns the gain as a share of what they had, or of a tenth of their offer if that is more.
func (g *gain) share() float64 { return (g.has - g.had) / max(g.had, g.offered/10) }

func (h heldBack) speedsUp(l lift, net *sim.Network, from, to sim.End) bool {
	return l.faster != nil && l.faster(net, from, to) && slices.ContainsFunc(h.before.Ports, func(p bench.PortResult) bool {
		return p.Switch == net.Name(from.Node) && p.Port == from.Port && p.TxUtilization >= l.full-0.03 ||
			p.Switch == net.Name(to.Node) && p.Port == to.Port && p.RxUtilization >= l.full-0.03
	})
}

// helpful is the least gain that counts.
const helpful = 0.05

// secondCauses is how a verdict words a limit that is nearly as tight as its cause.
var secondCauses = map[string]bench.Cause{
	"the link of": bench.CauseSenderLink, "the wire of": bench.CauseOversubscribed, "the crossbar": bench.CauseCrossbar,
	"the credit loop": bench.CauseCreditLoop, "the receive buffer": hostBuffer, "the drain rate": bench.CauseReceiver,
	"head-of-line": bench.CauseHeadOfLine, "the transport window": bench.CauseWindow,
	"the reading": bench.CauseMulticastReads, "a bus": bench.CauseBus, "the banks": bench.CauseBanks, "row blocking": bench.CauseRowBlocking,
}

// named returns the lifts that a verdict calls for: none for unknown or none, and two if it names a second limit.
func named(r *bench.Result) (all []lift) {
	add := func(cause bench.Cause, words string) {
		l, known := lifts[cause]
		if match := fullness.FindStringSubmatch(words); match != nil && l.faster != nil {
			percent, _ := strconv.ParseFloat(match[1], 64)
			l.full = percent / 100
		}
		if known {
			all = append(all, l)
		}
	}
	first, second, _ := strings.Cut(r.Bottleneck, "; nearly as tight is ")
	if r.BottleneckCause == bench.CauseReceiver && !strings.Contains(first, "drains slowly") {
		add(hostBuffer, first)
	} else {
		add(r.BottleneckCause, first)
	}
	for words, cause := range secondCauses {
		if strings.HasPrefix(second, words) {
			add(cause, second)
		}
	}
	return all
}

// These lifts need not be tried among all the others.
var (
	sameAsAnother  = []bench.Cause{bench.CauseOutputContention, bench.CauseOversubscribedTier, bench.CauseBus, bench.CauseMulticastReads}
	notOfACrossbar = []bench.Cause{bench.CauseBanks, bench.CauseSharedMemory, bench.CauseRowBlocking, bench.CauseCoreBuffer}
)

// anyLiftGains is false where so many resources bind at once that no other cause would have done better.
func (h heldBack) anyLiftGains(t *testing.T, least float64) bool {
	t.Helper()
	for cause, l := range lifts {
		l.full = 0.98
		if slices.Contains(sameAsAnother, cause) || len(h.before.Cores) == 0 && slices.Contains(notOfACrossbar, cause) {
			continue
		}
		if worst, _ := h.gains(t, l); worst >= least {
			return true
		}
	}
	return false
}

// TestLiftingTheNamedCauseHelps is the experiment of docs/reference/verdict.md.
func TestLiftingTheNamedCauseHelps(t *testing.T) {
	t.Run("crossbar", func(t *testing.T) {
		missed, useless, double := liftNamedCauses(t, sim.FlatCrossbar, testenv.Pick(25, 1000))
		assert.LessOrEqual(t, useless, testenv.Pick(1, 9))
		assert.LessOrEqual(t, missed, testenv.Pick(2, 35))
		assert.LessOrEqual(t, double, testenv.Pick(8, 200), "a verdict that names everything cannot fail")
	})
	for _, o := range sim.Organisations()[1:] {
		t.Run(o.String(), func(t *testing.T) {
			missed, useless, double := liftNamedCauses(t, o, testenv.Pick(4, 300))
			assert.LessOrEqual(t, useless, testenv.Pick(0, 6))
			assert.LessOrEqual(t, missed, testenv.Pick(1, 18))
			assert.LessOrEqual(t, double, testenv.Pick(2, 90))
		})
	}
}

// liftNamedCauses counts, among so many verdicts, those that do not help the worst-off senders, those that help nobody, and those that name two limits.
func liftNamedCauses(t *testing.T, o sim.Organisation, wanted int) (missed, useless, double int) {
	t.Helper()
	const firstSeed = 2000000 // the rules were tuned on others
	var verdicts, needed, tied int
	given, wrong := map[bench.Cause]int{}, map[bench.Cause]int{}
	for seed := uint64(firstSeed); verdicts < wanted; seed++ {
		text := strainedScenario(seed)
		s := benchtest.Parse(t, text)
		if o != sim.FlatCrossbar {
			sets := strainedCore(seed, o, s.Network())
			s, text = benchtest.Parse(t, text, sets...), text+strings.Join(sets, "\n")+"\n"
		}
		r := benchtest.Run(t.Context(), t, s, bench.Options{Workers: 1})
		h, held := findHeldBack(s, r)
		if !held {
			continue
		}
		causes := named(r)
		worst, all := h.gains(t, causes...)
		if worst < helpful && len(causes) > 0 && !h.anyLiftGains(t, max(worst, 0)+helpful) {
			tied++
			continue
		}
		verdicts++
		given[r.BottleneckCause]++
		if len(causes) > 1 {
			double++
			if alone, _ := h.gains(t, causes[0]); alone < helpful && worst >= helpful {
				needed++
			}
		}
		if worst < helpful {
			missed++
			wrong[r.BottleneckCause]++
			if all < helpful {
				useless++
			}
			t.Logf("seed %d: the worst-off gain %.2f, and all that is held back %.2f\n%s%s: %s", seed, worst, all, text, r.BottleneckCause, r.Bottleneck)
		}
	}
	t.Logf("of %d verdicts %d name two limits (%d help only with both lifted), %d do not help the worst-off senders, and %d help no held-back traffic; in %d more scenarios no cause does better",
		verdicts, double, needed, missed, useless, tied)
	t.Logf("the causes are %v; those that do not help the worst-off are %v", given, wrong)
	return missed, useless, double
}
