package scenario

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// TimerUnit is the unit of the CCTI timer.
	TimerUnit = 1024 * units.Nanosecond
	// MaxThreshold is the threshold that marks soonest.
	MaxThreshold = 15
	// DefaultLeastStep keeps that threshold from marking 1% of 256 B packets at 60% load, as the specification demands.
	DefaultLeastStep = 2 * units.KiB

	maxDelays     = 1024
	maxShift      = 3
	maxMultiplier = 1<<14 - 1

	hostPorts, allPorts = "hosts", "all"
	generatedTable      = "default"
)

// Congestion is the settings of congestion control, for all switches and adapters alike.
type Congestion struct {
	Enabled     bool
	Threshold   int
	LeastStep   units.Bytes
	PacketSize  units.Bytes
	MarkingRate int

	Increase, Min, Limit int // of the index into Table
	Timer                int // in TimerUnits
	TimerPackets         int // if not 0, a plan works Timer out from this many full packets
	Table                []Delay
	SetsPause            bool   // an entry gives the time after a packet's end, not after its start
	SLs                  uint16 // bit n is SL n
	PerSL                bool   // an adapter has an index for each SL, not for each queue pair

	victims victims
}

// victims is the ports that mark even when they lack credit: a word, or else a list.
type victims struct {
	word  string
	ports []int
}

// Delay is an entry of the congestion control table.
type Delay struct{ Shift, Multiplier int }

func (d Delay) String() string { return fmt.Sprintf("%d:%d", d.Shift, d.Multiplier) }

func (d Delay) packets() float64 { return float64(d.Multiplier) / float64(int(1)<<d.Shift) }

// Interval returns the least time from one packet's start to the next at an index, in units of the packet's time on the wire.
func (c *Congestion) Interval(index int) float64 {
	switch {
	case c.SetsPause:
		return 1 + c.Table[index].packets()
	case index == 0:
		return 1
	}
	return max(1, c.Table[index].packets())
}

func (c *Congestion) keys(n *Names) schema.Keys {
	index := schema.Count(0, maxDelays-1)
	return schema.Keys{
		schema.Of("enabled", &c.Enabled, schema.Flag, "While it is false, the other keys are only checked"),
		schema.Of("threshold", &c.Threshold, schema.Count(0, MaxThreshold), "An output marks when 16 − `threshold` steps wait for the VL; 0 never marks").
			Otherwise("8, or more with small buffers or MTUs").Version1("8"),
		schema.Of("least_step", &c.LeastStep, schema.Size(0, MaxMTU), "A step of `threshold` is the link's MTU, or this if it is larger").
			Default(quantity.FormatSize(DefaultLeastStep)).Version1("0B").Optional(),
		schema.Of("packet_size", &c.PacketSize, schema.Size(0, math.MaxUint8*sim.MinCreditBlock), "Shorter packets are not marked"),
		schema.Of("marking_rate", &c.MarkingRate, schema.Count(0, sim.MaxMarkingRate), "The mean number of packets passed over between marks"),
		schema.Of("victim_mask", &c.victims, schema.Late(schema.Custom(n.readVictims, printVictims, commaList...)),
			"The ports that mark even without credit: `hosts` (those that face one), `all`, `none`, `1-18` or `0x7fffe`").Default(hostPorts),
		schema.Of("ccti_increase", &c.Increase, schema.Count(0, math.MaxUint8), "What a notification adds to the index").Default("1"),
		schema.Of("ccti_timer", &c.Timer, c.timer(), "How often the index falls by 1, in units of 1.024us. Or in MTUs on the slowest host link: `32 packets`").
			Otherwise("Long enough for the largest incast").Version1("32 packets"),
		schema.Of("ccti_min", &c.Min, index, "The index starts here, and falls no lower"),
		schema.Of("ccti_limit", &c.Limit, index, "It rises no higher").Otherwise("The table's last index"),
		schema.Of("table_sets", &c.SetsPause, schema.Either("interval", "pause"),
			"What an entry of `table` gives: the time from one packet's start to the next, as in `cc_cct`, or the pause between the two").
			Default("interval").Version1("pause").Optional().Shown(c.hasOwnTable),
		schema.Of("table", &c.Table, schema.Custom(c.readDelays, c.printDelays, commaList...),
			"The [delays](congestion.md#the-table) by index: 1 to 1024 entries of `shift:multiplier`, with shifts to 3 and multipliers to 16383").Default(generatedTable),
		schema.Of("sls", &c.SLs, schema.Custom(readSLs, printMask, commaList...), "The SLs that hosts control, such as `0-3` or `0x000f`").Default("all"),
		schema.Of("control", &c.PerSL, schema.Either("qp", "sl"), "An index for each queue pair, or for each SL of a host"),
	}
}

// ReadCongestion is left to a plan, which first adds the keys of an opensm.conf.
// It checks the keys even while control is off, so that one scenario serves for both.
func ReadCongestion(v schema.Value) *Congestion {
	if !v.Given() {
		return nil
	}
	c := &Congestion{}
	c.keys(nil).Read(v)
	unlessGiven(v.Get("ccti_limit"), &c.Limit, len(c.Table)-1)
	check := func(key string, index, most int, bound string) {
		if index > most {
			v.Get(key).Fail(fmt.Sprintf("%d is beyond %s, which is %d", index, bound, most), fmt.Sprintf("use 0 to %d", most))
		}
	}
	check("ccti_limit", c.Limit, len(c.Table)-1, "the table's last index")
	check("ccti_min", c.Min, c.Limit, "ccti_limit")
	c.warnOfIdleEntries(v.Get("table"))
	return c
}

// warnOfIdleEntries points out the entries that look as if they were written as pauses, and slow nothing as intervals.
func (c *Congestion) warnOfIdleEntries(v schema.Value) {
	if !c.Enabled || c.SetsPause {
		return
	}
	const ifPauses = ", or add table_sets: pause if the entries are pauses"
	if first := c.Table[0]; first.packets() > 1 {
		v.Warn(fmt.Sprintf("its first entry, %v, has no effect, because index 0 never delays", first), "put 0:0 before it and set ccti_min: 1"+ifPauses)
	}
	if i := slices.IndexFunc(c.Table[1:], func(d Delay) bool { return d.Multiplier > 0 && d.packets() < 1 }); i >= 0 {
		v.Warn(fmt.Sprintf("%v slows nothing, because it starts the next packet before this one has ended", c.Table[1+i]), "use a multiplier above 2^shift"+ifPauses)
	}
}

// Bind reads the key that names ports. v is the congestion_control section.
func (c *Congestion) Bind(v schema.Value, n *Names) { c.keys(n).ReadLate(v) }

// Marking returns the settings of a switch port.
func (c *Congestion) Marking(port units.Port, mtu units.Bytes, facesHost bool) sim.Marking {
	if c.Threshold == 0 {
		return sim.Marking{Rate: 1} // it marks nothing, but tells that congestion control is on
	}
	return sim.Marking{
		Threshold: units.Bytes(MaxThreshold+1-c.Threshold) * c.Step(mtu), Shortest: c.PacketSize, Rate: c.MarkingRate,
		Victims: c.victims.word == allPorts || c.victims.word == hostPorts && facesHost || Has(c.victims.ports, int(port)),
	}
}

// Step returns the bytes from one threshold to the next on a link.
func (c *Congestion) Step(mtu units.Bytes) units.Bytes { return max(mtu, c.LeastStep) }

// Controls reports whether adapters act on an SL.
func (c *Congestion) Controls(sl units.SL) bool { return c.SLs>>sl&1 != 0 }

// timer reads a number of TimerUnits, or of packets.
func (c *Congestion) timer() schema.Kind[int] {
	count := schema.Count(1, math.MaxUint16)
	return count.ReadBy(func(v schema.Value) int {
		number, inPackets := strings.CutSuffix(strings.ToLower(v.Text()), "packets")
		if !inPackets {
			return count.Read(v)
		}
		c.TimerPackets = count.Read(v.Part(number))
		return 0
	})
}

// generatedDelays has fine steps near full rate, and then takes about the same share off with each.
// Its rates are the same whether it is written as intervals or as pauses.
func (c *Congestion) generatedDelays() []Delay {
	const packet = 1 << maxShift
	table, interval := make([]Delay, 128), packet
	for i := 1; i < len(table); i++ {
		interval += max(1, interval/16)
		table[i] = Delay{maxShift, interval}
		if c.SetsPause {
			table[i].Multiplier -= packet
		}
	}
	return table
}

func (c *Congestion) hasOwnTable() bool { return !slices.Equal(c.Table, c.generatedDelays()) }

func (c *Congestion) readDelays(v schema.Value) []Delay {
	const example = `as in "0:0,2:5,1:3,0:2"`
	if v.Is(generatedTable) || v.Is(openSMUnset) {
		return c.generatedDelays()
	}
	texts := fields(v)
	if len(texts) == 0 || len(texts) > maxDelays {
		v.Fail(fmt.Sprintf("it has %d entries", len(texts)), fmt.Sprintf("list 1 to %d, %s", maxDelays, example))
	}
	table := make([]Delay, len(texts))
	for i, text := range texts {
		shift, multiplier, paired := strings.Cut(text, ":")
		if !paired {
			v.Fail(quantity.Quote(text)+" is not shift:multiplier", "write the entries "+example)
		}
		table[i] = Delay{schema.Count(0, maxShift).Read(v.Part(shift)), schema.Count(0, maxMultiplier).Read(v.Part(multiplier))}
	}
	return table
}

func (c *Congestion) printDelays(table []Delay) any {
	if slices.Equal(table, c.generatedDelays()) {
		return generatedTable
	}
	texts := make([]string, len(table))
	for i, d := range table {
		texts[i] = d.String()
	}
	return strings.Join(texts, ",")
}

func readSLs(v schema.Value) uint16 {
	mask := maskOf[uint16](readBits(v, "SL", 0, ServiceLevels-1))
	if mask == 0 {
		v.Fail("it names no SL", "list some, or use enabled: false")
	}
	return mask
}

func (n *Names) readVictims(v schema.Value) victims {
	words := []string{hostPorts, allPorts, none}
	if i := slices.IndexFunc(words, v.Is); i >= 0 {
		return victims{word: words[i]}
	}
	if ports := readBits(v, "port", 1, n.ports); len(ports) > 0 {
		return victims{ports: ports}
	}
	return victims{word: none}
}

func printVictims(v victims) any {
	if v.word != "" {
		return v.word
	}
	return quantity.FormatHosts(v.ports)
}
