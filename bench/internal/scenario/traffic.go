package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	defaultSize          = 4 * units.KiB
	defaultHotShare      = 0.2
	defaultBurstMessages = 8

	minLoad          = 1e-6
	maxMessage       = 2 * units.GiB
	maxMix           = 64
	minWeight        = 1e-12
	maxWeight        = 1e12
	maxQPs           = 1024
	maxMessages      = 1e12
	maxBurstMessages = 1e6
	maxOffset        = int(units.MaxUnicastLID)

	unlimited = "unlimited"
	never     = "never"
)

func (r *resolver) readTraffic() {
	list := r.root.get("traffic")
	list.node = listOrDefault(r.root.node, list.key, list.at)
	if list.node.Kind == document.Blank {
		list.fail("it has no entries", "add one, or write traffic: [] for an idle chip")
	}
	names := list.names()
	r.entries = list.entries()
	for i, v := range r.entries {
		t := Traffic{Name: names[i]}
		if v.get("replay").given() {
			r.readReplay(&t, v)
			r.Traffic = append(r.Traffic, t)
			continue
		}
		if v.get("flows").given() {
			r.readWorkload(&t, v)
			r.Traffic = append(r.Traffic, t)
			continue
		}
		for _, key := range replayOnlyKeys {
			v.only(key, false, "replay")
		}
		t.Partition = r.readPartition(v.get("partition"))
		t.readHosts(v, r.members(v.get("partition"), t.Partition), r.Fabric.Hosts)
		t.readMessages(v)
		t.readTimeline(v)
		if inStep := v.only("in_step", t.hasSteps(), "pattern all-to-all or arrivals constant"); t.hasSteps() {
			t.InStep = r.migrated(inStep, "traffic.NAME.in_step").flag(false)
		}
		t.MTU = r.pathMTU(t.From, t.To)
		r.adaptEntry(&t, v)
		r.Traffic = append(r.Traffic, t)
	}
}

// only returns a key, which it refuses unless it applies.
func (v value) only(key string, applies bool, needs string) value {
	v = v.get(key)
	if v.given() && !applies {
		v.fail("it applies only with "+needs, "remove it, or use "+needs)
	}
	return v
}

// has reports whether an ascending set has a host.
func has(hosts []int, h int) bool {
	_, found := slices.BinarySearch(hosts, h)
	return found
}

func (t *Traffic) partnered() bool { return t.Pattern == Shift || t.Pattern == PingPong }

// hasSteps reports whether the entry's senders follow a sequence in which they could keep in step.
func (t *Traffic) hasSteps() bool { return t.Pattern == AllToAll || t.Arrivals == Constant }

func (t *Traffic) readHosts(v value, all []int, count int) {
	t.Pattern = choose(v.get("pattern"), Uniform, Uniform, Shift, Permutation, Incast, Hotspot, AllToAll, Multicast, PingPong)
	from := v.get("from")
	t.From, t.To = from.hosts(all, count), all
	if t.Pattern == Incast {
		t.To = all[:1]
	}
	t.To = v.get("to").hosts(t.To, count)
	if len(t.To) == 1 {
		t.From = slices.DeleteFunc(slices.Clone(t.From), func(h int) bool { return h == t.To[0] })
		if len(t.From) == 0 {
			from.fail(fmt.Sprintf("host %d is the only sender and the only destination", t.To[0]), "change from or to")
		}
	}

	offset := v.only("offset", t.partnered(), "pattern shift or ping-pong")
	if t.partnered() {
		t.Offset = offset.count(1, -maxOffset, maxOffset)
		if i := slices.IndexFunc(t.From, func(h int) bool { return t.Partner(h) == h }); i >= 0 {
			offset.fail(fmt.Sprintf("with an offset of %d, host %d would send to itself", t.Offset, t.From[i]),
				fmt.Sprintf("use an offset that is not a multiple of %d, the number of hosts in to", len(t.To)))
		}
	}

	hot, share := v.only("hot", t.Pattern == Hotspot, "pattern hotspot"), v.only("hot_share", t.Pattern == Hotspot, "pattern hotspot")
	if t.Pattern == Hotspot {
		t.Hot, t.HotShare = hot.hosts(t.To[:1], count), share.share(defaultHotShare, 0)
		if i := slices.IndexFunc(t.Hot, func(h int) bool { return !has(t.To, h) }); i >= 0 {
			hot.fail(fmt.Sprintf("host %d is not a destination", t.Hot[i]), "choose from "+quantity.FormatHosts(t.To)+", or add it to the entry's to")
		}
	}
}

func (t *Traffic) readMessages(v value) {
	op, size := v.get("op"), v.get("size")
	t.Op = UCSend
	if t.Pattern == Multicast {
		t.Op = UDSend
	}
	t.Op = choose(op, t.Op, UCSend, UDSend, SMP, Send, RDMAWrite, RDMARead)
	if t.Pattern == PingPong && t.Op == RDMARead {
		op.fail("a read is a round trip already, and gets no answer of its own", "use send or rdma-write, or pattern shift")
	}
	if t.Pattern == Multicast && t.Op != UDSend {
		op.fail("multicast carries only ud-send", "remove op, or use another pattern")
	}
	if t.Op == SMP {
		t.Sizes = readSizes(size, SMPSize)
		if len(t.Sizes) != 1 || t.Sizes[0].Size != SMPSize {
			size.fail(fmt.Sprintf("an smp is always %d bytes", SMPSize), "remove size")
		}
	} else {
		t.Sizes = readSizes(size, defaultSize)
	}
	t.QPs = v.get("qps").count(1, 1, maxQPs)
	t.SL = units.SL(v.get("sl").count(0, 0, serviceLevels-1))
}

func (t *Traffic) readTimeline(v value) {
	t.Load = v.get("load").share(1, minLoad)
	t.Arrivals = choose(v.get("arrivals"), Poisson, Poisson, Constant, Bursty)
	if length := v.only("burst_messages", t.Arrivals == Bursty, "arrivals bursty"); t.Arrivals == Bursty {
		t.BurstMessages = length.number(defaultBurstMessages, 1, maxBurstMessages)
	}
	if messages := v.get("messages"); !messages.is(unlimited) {
		t.Messages = messages.count64(0, 1, maxMessages)
	}
	t.Start = v.get("start").time(0, 0, maxTime)
	if stop := v.get("stop"); stop.given() && !stop.is(never) {
		t.Stop = stop.time(0, 0, maxTime)
		if t.Stop <= t.Start {
			stop.fail("the entry would stop before it sends anything", "give a time after its start, "+quantity.FormatDuration(t.Start)+"; both count from time zero")
		}
	}
	period, burst := v.get("period"), v.get("burst")
	t.Period, t.Burst = period.time(0, units.Nanosecond, maxTime), burst.time(0, units.Nanosecond, maxTime)
	switch {
	case period.given() && !burst.given():
		period.fail("it needs burst, the time for which senders are on in each period", "add burst, or remove period")
	case burst.given() && !period.given():
		burst.fail("it needs period, the time from one burst to the next", "add period, or remove burst")
	case t.Burst > t.Period:
		burst.fail("the burst is longer than its period", "use at most "+quantity.FormatDuration(t.Period))
	}
}

// readSizes reads one size, a mapping from sizes to weights, or a list of {size, weight}.
func readSizes(v value, def units.Bytes) []WeightedSize {
	if !v.given() || v.node.Kind != document.Mapping && v.node.Kind != document.List {
		return []WeightedSize{{v.size(def, 0, maxMessage), 1}}
	}
	if n := len(v.node.Children); n == 0 || n > maxMix {
		v.fail(fmt.Sprintf("the mix has %d sizes", n), fmt.Sprintf("give 1 to %d, as in {64B: 3, 4KiB: 1}", maxMix))
		return nil
	}
	var mix []WeightedSize
	for _, n := range v.node.Children {
		item := value{n, v.key, n.At, v.report}
		size, weight := item.part(n.Key), item
		if v.node.Kind == document.List {
			size, weight = mixItem(item)
		}
		w := WeightedSize{size.size(0, 0, maxMessage), readWeight(weight)}
		if slices.ContainsFunc(mix, func(other WeightedSize) bool { return other.Size == w.Size }) {
			size.fail(quantity.FormatSize(w.Size)+" is in the mix twice", "add up its weights")
		}
		mix = append(mix, w)
	}
	if len(mix) == 1 {
		mix[0].Weight = 1
	}
	return mix
}

var mixSchema = &schema{keys: map[string]*schema{"size": {}, "weight": {}}}

func mixItem(item value) (size, weight value) {
	if item.node.Kind == document.Mapping {
		mixSchema.checkSection(item)
	}
	size = item.get("size")
	if !size.given() {
		item.fail("an item of the mix has no size key", "write [{size: 64B, weight: 3}, ...] or {64B: 3, 4KiB: 1}")
	}
	return size, item.get("weight")
}

func readWeight(v value) float64 {
	if text, _ := v.text(); len(text) > 0 && text[len(text)-1] == '%' {
		return v.share(1, minWeight)
	}
	return v.number(1, minWeight, maxWeight)
}
