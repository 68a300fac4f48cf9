package scenario

import (
	"cmp"

	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Software is the library through which a host's programs send.
type Software string

// The kinds of software.
const (
	Verbs Software = "verbs"
	MPI   Software = "mpi"
)

// IdealAdapter is the preset that costs nothing.
const IdealAdapter = "ideal"

// Adapter is what a host's adapter and software cost. Its table of keys says what the fields mean. A rate of zero is unlimited.
type Adapter struct {
	Preset   string
	Software Software

	Post, Latency, Fetch units.Duration
	Inline, Fragment     units.Bytes
	FragmentRate, PCIe   units.Rate
	MessageRate          float64

	MPIPost, Complete      units.Duration
	Eager                  units.Bytes
	Copy                   units.Rate
	MPIReduce, VerbsReduce units.Rate
	CollectiveStart        units.Duration
}

// Written returns the value of host.adapter that gives this adapter without a preset.
func (a Adapter) Written() schema.Object { return a.keys().Object(nil) }

func (a *Adapter) keys() schema.Keys {
	const byPreset = "The preset's"
	time, size, rate := schema.Time(0, units.Millisecond), schema.Size(0, units.GiB), schema.Or(drainRate(), unlimited)
	keys := schema.Keys{
		schema.Of("software", &a.Software, schema.Choice(Verbs, MPI), "The default of `host.software`: what the parameters were fitted under"),
		schema.Of("post", &a.Post, time, "The CPU time to post a message. It limits the message rate of one process"),
		schema.Of("latency", &a.Latency, time, "One way between software and the wire"),
		schema.Of("inline", &a.Inline, size, "The longest payload that is posted with its work request"),
		schema.Of("fetch", &a.Fetch, time, "The round trip to fetch a longer one"),
		schema.Of("fragment", &a.Fragment, size, "The start of such a payload, which is read before any of it leaves"),
		schema.Of("fragment_rate", &a.FragmentRate, rate, "The rate at which it is read"),
		schema.Of("pcie", &a.PCIe, rate, "The bus's rate each way, which all of a host's traffic shares"),
		schema.Of("message_rate", &a.MessageRate, schema.Or(schema.Number(1e3, 1e11), unlimited), "Messages a second, from all processes together"),
		schema.Of("mpi_post", &a.MPIPost, time, "Under `mpi`, it takes the place of `post`, unless it is 0"),
		schema.Of("complete", &a.Complete, time, "Under `mpi`, the CPU time to retire a message once it is acknowledged"),
		schema.Of("eager", &a.Eager, size, "Under `mpi`, a longer message waits for a handshake. A longer send ends only once it is received"),
		schema.Of("copy", &a.Copy, rate, "Under `mpi`, the rate at which each end copies an eager message"),
		schema.Of("reduce.mpi", &a.MPIReduce, rate, "The rate at which a rank reduces under `mpi`, on its CPU"),
		schema.Of("reduce.verbs", &a.VerbsReduce, rate, "The same under `verbs`, on a GPU"),
		schema.Of("collective_start", &a.CollectiveStart, time, "Under `mpi`, the time to begin a collective"),
	}
	for _, k := range keys {
		k.Otherwise(byPreset)
	}
	return keys
}

func (a *Adapter) section() *schema.Key {
	preset := schema.Choice(auto, IdealAdapter, "edr", "hdr", "ndr").Checked(func(_ schema.Value, name string) { *a = adapterPreset(name) })
	return schema.Section("adapter", "The [adapter](adapters.md): the name of a preset, or keys", schema.Keys{
		schema.Of("preset", &a.Preset, preset, "`auto` is `ideal` for traffic, and the links' generation for collectives and workloads. "+
			"With other keys, it is `ideal`").Default(auto).Version1(IdealAdapter),
	}, a.keys()).ShortFor("preset").Shown(func() bool { return *a != adapterPreset(auto) })
}

// Adapter returns the adapter of a host's traffic, or of its collectives and workloads, with the software in use.
func (p *Port) Adapter(forJobs bool) Adapter {
	a := p.Host.Adapter
	switch {
	case a == adapterPreset(auto) && forJobs:
		// The bus suits the link, and one process cannot reach the adapter's message rate.
		a = adapterPreset(generation(p.Link.Speed))
		a.PCIe, a.MessageRate = units.Rate{}, 0
	case a.Preset == auto:
		a.Preset = IdealAdapter
	}
	a.Software = cmp.Or(p.Host.Software, a.Software)
	return a
}

func generation(speed serdes.Speed) string {
	switch speed {
	case serdes.NDR, serdes.XDR:
		return "ndr"
	case serdes.HDR:
		return "hdr"
	}
	return "edr"
}

// Ideal reports whether the adapter and its software cost nothing.
func (a Adapter) Ideal() bool { return a == adapterPreset(IdealAdapter) }

// Changed reports whether keys have made the adapter differ from its preset, in more than its software.
func (a Adapter) Changed() bool {
	preset := adapterPreset(a.Preset)
	a.Software = preset.Software
	return a != preset
}

// Costs returns what the host's traffic, or its collectives and workloads, are charged.
func (p *Port) Costs(clock units.Frequency, forJobs bool) process.Costs {
	a := p.Adapter(forJobs)
	c := process.Costs{
		Post: clock.Ticks(a.Post), Doorbell: clock.Ticks(a.Latency), Fetch: clock.Ticks(a.Fetch), Receive: clock.Ticks(a.Latency + p.Host.Latency),
		Inline: a.Inline, Fragment: a.Fragment, Eager: a.Eager,
		FirstFragment: process.ByteTimeAt(a.FragmentRate, clock), Reduce: process.ByteTimeAt(a.VerbsReduce, clock),
	}
	if a.Software == MPI {
		c.MPI, c.CollectiveStart = true, clock.Ticks(a.CollectiveStart)
		c.Post, c.Complete = clock.Ticks(cmp.Or(a.MPIPost, a.Post)), clock.Ticks(a.Complete)
		c.Copy, c.Reduce = process.ByteTimeAt(a.Copy, clock), process.ByteTimeAt(a.MPIReduce, clock)
	}
	return c
}

// Drain returns the rate at which the host empties its receive buffer, or zero if it keeps up with the link.
func (p *Port) Drain() units.Rate {
	drain, bus := p.Host.Drain, p.Host.Adapter.PCIe
	if bus.Bits != 0 && bus.Gbps() < cmp.Or(drain, p.Link.DataRate()).Gbps() {
		return bus
	}
	return drain
}
