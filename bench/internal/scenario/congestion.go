package scenario

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	congestionName = "congestion_control"

	// TimerUnit is the unit of the CCTI timer.
	TimerUnit = 1024 * units.Nanosecond
	// CNPPayload is the reserved bytes that follow the BTH of a notification.
	CNPPayload units.Bytes = 16

	maxThreshold  = 15
	maxDelays     = 1024
	maxShift      = 3
	maxMultiplier = 1<<14 - 1

	defaultMarkingRate = 0
	defaultIncrease    = 1
	defaultDelays      = 128

	hostPorts, allPorts, noPorts = "hosts", "all", "none"
	generatedTable               = "default"
	perQP, perSL                 = "qp", "sl"
)

var congestionKeys = []string{
	"enabled", "threshold", "packet_size", "marking_rate", "victim_mask",
	"ccti_increase", "ccti_timer", "ccti_min", "ccti_limit", "table", "sls", "control",
}

// Congestion is the settings of congestion control, for all switches and adapters alike.
type Congestion struct {
	Threshold   int // 0 never marks, and 15 marks soonest
	PacketSize  units.Bytes
	MarkingRate int

	Increase, Min, Limit int // of the index into Table
	Timer                int // in TimerUnits
	Table                []Delay
	SLs                  uint16 // bit n is SL n
	PerSL                bool   // an adapter has an index for each SL, not for each queue pair

	victimWord string // or else
	victims    []int  // ports, ascending
}

// Delay is an entry of the congestion control table.
type Delay struct{ Shift, Multiplier int }

// Packets returns the pause after a packet, in units of that packet's time on the wire.
func (d Delay) Packets() float64 { return float64(d.Multiplier) / float64(int(1)<<d.Shift) }

// Marking returns the settings of a switch port.
func (c *Congestion) Marking(port units.Port, mtu units.Bytes, facesHost bool) sim.Marking {
	if c.Threshold == 0 {
		return sim.Marking{Rate: 1} // it marks nothing, but tells that congestion control is on
	}
	return sim.Marking{
		Threshold: units.Bytes(maxThreshold+1-c.Threshold) * mtu, Shortest: c.PacketSize, Rate: c.MarkingRate,
		Victims: c.victimWord == allPorts || c.victimWord == hostPorts && facesHost || has(c.victims, int(port)),
	}
}

// Controls reports whether adapters act on an SL.
func (c *Congestion) Controls(sl units.SL) bool { return c.SLs>>sl&1 != 0 }

// Paced reports whether congestion control may hold the entry back. Packets that are given
// one by one keep their times, and management has no congestion control.
func (t *Traffic) Paced() bool { return t.Op != SMP && (t.List == nil || t.Workload != nil) }

// readCongestion checks the keys even while control is off, so that one scenario serves for both.
func (r *resolver) readCongestion() {
	v := r.root.get(congestionName)
	if !v.given() {
		return
	}
	c := &Congestion{
		Threshold:   r.migrated(v.get("threshold"), "congestion_control.threshold").count(r.defaultThreshold(), 0, maxThreshold),
		PacketSize:  v.get("packet_size").size(0, 0, math.MaxUint8*sim.MinCreditBlock),
		MarkingRate: v.get("marking_rate").count(defaultMarkingRate, 0, sim.MaxMarkingRate),
		Increase:    v.get("ccti_increase").count(defaultIncrease, 0, math.MaxUint8),
		Timer:       r.readTimer(r.migrated(v.get("ccti_timer"), "congestion_control.ccti_timer")),
		Table:       readDelays(v.get("table")),
		PerSL:       choose(v.get("control"), perQP, perQP, perSL) == perSL,
	}
	c.Limit = readIndex(v.get("ccti_limit"), len(c.Table)-1, len(c.Table)-1, "the table's last index")
	c.Min = readIndex(v.get("ccti_min"), 0, c.Limit, "ccti_limit")
	c.SLs = readSLs(v.get("sls"))
	c.readVictims(v.get("victim_mask"), r.Chip.Ports)

	switch enabled := v.get("enabled"); {
	case enabled.flag(false):
		r.Congestion = c
		r.checkNotifications()
		if len(r.Collectives) > 0 {
			enabled.warn("collectives ignore marks, so they are not slowed while other traffic is", "compare with enabled: false")
		}
	case !enabled.given() && len(v.node.Children) > 0:
		v.warn("its keys have no effect, because it is not enabled", "add enabled: true")
	}
}

func readIndex(v value, def, most int, bound string) int {
	index := v.count(def, 0, maxDelays-1)
	if index > most {
		v.fail(fmt.Sprintf("%d is beyond %s, which is %d", index, bound, most), fmt.Sprintf("use 0 to %d", most))
		return most
	}
	return index
}

// generatedDelays has fine steps near full rate, and then takes about the same share off with each.
func generatedDelays() []Delay {
	table := make([]Delay, defaultDelays)
	for i := 1; i < len(table); i++ {
		last := table[i-1].Multiplier
		table[i] = Delay{maxShift, last + max(1, (last+1<<maxShift)/16)}
	}
	return table
}

func readDelays(v value) []Delay {
	if !v.given() || v.is(generatedTable) || v.is(openSMUnset) {
		return generatedDelays()
	}
	texts := fields(v)
	if len(texts) == 0 || len(texts) > maxDelays {
		v.fail(fmt.Sprintf("it has %d entries", len(texts)), fmt.Sprintf("list 1 to %d, as in \"0:0,2:1,1:1,0:1\"", maxDelays))
		return generatedDelays()
	}
	table := make([]Delay, len(texts))
	for i, text := range texts {
		shift, multiplier, paired := strings.Cut(text, ":")
		if !paired {
			v.fail(quantity.Quote(text)+" is not shift:multiplier", "write the entries as in \"0:0,2:1,1:1,0:1\"")
		}
		table[i] = Delay{v.part(shift).count(0, 0, maxShift), v.part(multiplier).count(0, 0, maxMultiplier)}
	}
	return table
}

func readSLs(v value) (mask uint16) {
	if !v.given() || v.is(allPorts) {
		return math.MaxUint16
	}
	for _, sl := range readBits(v, "SL", 0, serviceLevels-1) {
		mask |= 1 << sl
	}
	if mask == 0 {
		v.fail("it names no SL", "list some, or use enabled: false")
	}
	return mask
}

func (c *Congestion) readVictims(v value, ports int) {
	words := []string{hostPorts, allPorts, noPorts}
	switch i := slices.IndexFunc(words, v.is); {
	case !v.given():
		c.victimWord = hostPorts
	case i >= 0:
		c.victimWord = words[i]
	default:
		c.victims = readBits(v, "port", 1, ports)
		if len(c.victims) == 0 {
			c.victimWord = noPorts
		}
	}
}

// readBits reads a set of numbers, such as 1-4,9, or OpenSM's hexadecimal mask. A mask
// is often all ones, so its bits outside the range are left out.
func readBits(v value, noun string, lo, hi int) (set []int) {
	text := v.commaList()
	if digits, masked := strings.CutPrefix(strings.ToLower(text), "0x"); masked && len(digits) <= 64 {
		if mask, ok := new(big.Int).SetString(digits, 16); ok && mask.Sign() >= 0 {
			for n := lo; n <= hi; n++ {
				if mask.Bit(n) != 0 {
					set = append(set, n)
				}
			}
			return set
		}
	}
	set, err := quantity.ParseHosts(text, hi+1)
	if err != nil || len(set) == 0 || set[0] < lo {
		v.fail(fmt.Sprintf("%s is not a set of %ss from %d to %d", quantity.Quote(text), noun, lo, hi),
			"write all, numbers such as 1-2,4, or a mask such as 0x16")
		return nil
	}
	return set
}

// checkNotifications refuses traffic whose receivers could not answer a mark.
func (r *resolver) checkNotifications() {
	const why = ", which congestion notifications need"
	for i := range r.Traffic {
		t, entry := &r.Traffic[i], r.entries[i]
		if !t.Paced() || t.Pattern == Multicast {
			continue
		}
		back := Traffic{From: t.To, To: t.From, Op: UCSend, MTU: t.MTU, Sizes: []WeightedSize{{CNPPayload, 1}}}
		sls := t.serviceLevels() & r.Congestion.SLs
		if sls == 0 {
			continue
		}
		notifying := entry
		notifying.key = "the congestion notification of " + entry.key
		for back.SL = range units.SL(serviceLevels) {
			if sls>>back.SL&1 == 0 {
				continue
			}
			for _, d := range r.draftsOf(t.To) {
				d.checkLane(&back, notifying, true, false)
			}
			for _, d := range r.draftsOf(t.From) {
				d.checkLane(&back, notifying, false, true)
			}
		}
		if r.Fabric.Topology == Single || r.complete {
			continue
		}
		listed, pairs := t.List != nil || t.partnered(), &back
		if listed {
			pairs = t
		}
		for from, to := range r.pairs(pairs, func(h int) int { return int(r.Fabric.Attachment(h).Node) }) {
			if listed {
				from, to = to, from
			}
			if !r.Fabric.leads(r.Fabric.Attachment(from).Node, r.Fabric.LID(to), to) {
				entry.fail(r.noWay(from, to)+why, noWayRemedy)
				return
			}
		}
	}
}

func (c *Congestion) object() object {
	victims, control, table := c.victimWord, perQP, generatedTable
	if victims == "" {
		victims = quantity.FormatHosts(c.victims)
	}
	if c.PerSL {
		control = perSL
	}
	if !slices.Equal(c.Table, generatedDelays()) {
		texts := make([]string, len(c.Table))
		for i, d := range c.Table {
			texts[i] = fmt.Sprintf("%d:%d", d.Shift, d.Multiplier)
		}
		table = strings.Join(texts, ",")
	}
	var sls []int
	for sl := range serviceLevels {
		if c.Controls(units.SL(sl)) {
			sls = append(sls, sl)
		}
	}
	return object{
		{"enabled", true}, {"threshold", c.Threshold}, {"packet_size", quantity.FormatSize(c.PacketSize)},
		{"marking_rate", c.MarkingRate}, {"victim_mask", victims},
		{"ccti_increase", c.Increase}, {"ccti_timer", c.Timer}, {"ccti_min", c.Min}, {"ccti_limit", c.Limit},
		{"table", table}, {"sls", quantity.FormatHosts(sls)}, {"control", control},
	}
}
