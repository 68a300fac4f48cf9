package analysis

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

const (
	lessLatency  = "lower host.adapter.latency or fetch"
	noHandshakes = "raise host.adapter.eager"
)

// cpuWork says what a busy CPU does, and what to change.
func cpuWork(p *process.Process) (does, remedy string) {
	lower := "lower host.adapter.post"
	if p.Costs.MPI {
		lower = "lower host.adapter.mpi_post or complete"
	}
	switch {
	case 2*p.Work.Copying > cpuTime(p):
		return "copying eager messages", "raise host.adapter.copy, or lower eager"
	case p.Work.Messages == 0 && p.Work.Posts > 0:
		return "answering handshakes", lower + ", or raise the senders' eager"
	}
	return "posting messages", lower + ", or send longer messages"
}

func (e busyCPU) words() string {
	does, remedy := cpuWork(e.sender.Entry.Process(e.at.Node.Number))
	return fmt.Sprintf("A host's CPU: %s is %s for %s of the time, so %s; %s", e.at.Node.Name, does, percent(e.use), gets(e.sender.Entry), remedy)
}

func millions(a scenario.Adapter) string { return fmt.Sprintf("%.4g million", a.MessageRate/1e6) }

func (e busyBus) words() string {
	host := e.at.Node
	a := e.figures.Plan.Ports[host.Number].Host.Adapter
	if e.resource == hostMessageRate {
		return fmt.Sprintf("An adapter's message rate: %s can send %s messages a second and uses %s of that, so %s; raise host.adapter.message_rate, or send longer messages",
			host.Name, millions(a), percent(e.use), gets(e.sender.Entry))
	}
	return fmt.Sprintf("A host's PCIe bus: %s can send %.4g Gb/s and uses %s of that, so %s; raise host.adapter.pcie",
		host.Name, a.PCIe.Gbps(), percent(e.use), gets(e.sender.Entry))
}

func (e fewUnsent) words() string {
	title, remedy := "A host's latency", lessLatency
	if e.cause() == result.CauseHostHandshake {
		title, remedy = "MPI's handshakes", noHandshakes
	}
	return fmt.Sprintf("%s: %s keeps up to %s posted, and each takes %s to reach the wire, so %s; %s, or raise the entry's qps",
		title, e.at.Node.Name, counted(e.sender.Entry.Unsent(), "message"), duration(e.lead+e.handshake), gets(e.sender.Entry), remedy)
}

func (e slowPings) words() string {
	part, remedy := "its hosts' adapters and software take "+duration(e.lead), lessLatency
	if e.cause() == result.CauseHostHandshake {
		part, remedy = "MPI's handshakes take about "+duration(e.handshake), noHandshakes
	}
	return fmt.Sprintf("Only its round trip limits %s: %s of its %s; %s", e.Name, part, duration(e.RoundTrip.Mean), remedy)
}

// The rest is about collectives.

func (e jobCPU) words() string {
	does, remedy := cpuWork(e.process)
	return fmt.Sprintf("%s is %s for %s; %s", e.port.Node.Name, does, duration(e.ns), remedy)
}

func (e jobReduction) words() string {
	return fmt.Sprintf("%s reduces for %s; raise host.adapter.reduce.%s, or reduce in the switches", e.port.Node.Name, duration(e.ns), e.software)
}

func (e jobBus) words() string {
	return fmt.Sprintf("its data holds the bus of %s for %s; raise host.adapter.pcie", e.port.Node.Name, duration(e.ns))
}

func (e jobMessageRate) words() string {
	return fmt.Sprintf("%s needs %s to send its messages; raise host.adapter.message_rate", e.port.Node.Name, duration(e.ns))
}

func (e handshakes) words() string {
	return fmt.Sprintf("each of its %s of %s waits at least %s for one; %s", counted(int(e.count), "step"), text.Size(e.size), duration(e.each), noHandshakes)
}

func (e slowStart) words() string {
	return fmt.Sprintf("MPI takes %s to begin it; lower host.adapter.collective_start", duration(e.ns))
}

func (e mostlyInHosts) words() string {
	return fmt.Sprintf("%s; %s of it all is spent in adapters and software, so %s%s",
		e.whole.words(), duration(e.ns), lessLatency, when(e.fragment, ", or raise fragment_rate"))
}
