package egress

import (
	"unsafe"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	_ "github.com/ibchip/ibchip/crossbar" // the compiler inlines the VL arbiter only where it is imported directly
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// Ports is all the ports of a switch.
type Ports struct {
	All []Port // by index

	// RebaseAt is the cycle from which Rebase must be called before any stage runs.
	RebaseAt units.Cycle
	sampling bool // the window has just begun, and no peak has been taken yet

	cabled  int // no port from this index on has a cable
	group   *link.Group
	lanes   []Lane
	pushed  []pushedLane // in this cycle
	onOpen  []func(now units.Cycle, p *Port, vl units.VL)
	byIndex [256]*Port // needs no bounds check
}

// rebaseEvery bounds the cycles over which short times and areas are kept, so that neither overflows.
const rebaseEvery = units.Cycle(1) << 31

// Init gives egress queues to a switch's ports. There is an entry in each list for every port.
func (ps *Ports) Init(g *link.Group, links []link.Config, settings []*sim.PortSettings) {
	var lanes int
	for _, c := range links {
		if c.Timing != nil {
			lanes += c.Timing.VLs()
		}
	}
	*ps = Ports{All: make([]Port, len(links)), RebaseAt: rebaseEvery, group: g, lanes: link.NewLanes[Lane](lanes)}
	for i, c := range links {
		p := &ps.All[i]
		ps.byIndex[i] = p
		p.Init(g, c)
		p.coldPort = &coldPort{ports: ps}
		if c.Timing == nil {
			continue
		}
		ps.cabled = i + 1
		p.lanes, p.Open = link.TakeLanes(&ps.lanes, c.Timing.VLs()), p.Served()
		p.watchesVacating = g.Probing
		p.direct = p.Arbiter.Unopposed(0) && c.Timing.TimersWithinHorizon()
		p.vl15.room = buffers.NewEgress(settings[i].Egress[units.VL15], sim.LongestVL15)
		for vl := range p.DataVLs.All {
			p.lanes[vl].room = buffers.NewEgress(settings[i].Egress[vl], c.Timing.Longest)
		}
		p.reviewAll(0, p.VLs)
	}
	ps.AwaitOutages()
}

// OnOpen has a function called whenever a VL of a port becomes Open, or is Open when a Claim ends.
func (ps *Ports) OnOpen(f func(now units.Cycle, p *Port, vl units.VL)) {
	ps.onOpen = append(ps.onOpen, f)
}

// FollowSchedule takes down and brings up the links whose time has come, and wakes the transmitters whose lifetimes asked for this cycle.
func (ps *Ports) FollowSchedule(now units.Cycle) {
	changed := false
	for i := range ps.All {
		p := &ps.All[i]
		if p.NextChange() == now {
			stalled := p.Stalled
			p.ChangeState(now)
			p.reviewAll(now, stalled)
			changed = true
		}
		if l := p.Lifetimes; l != nil && l.alarmAt == now {
			l.alarmAt = units.Never
			p.WakeTransmitter(now)
		}
	}
	if changed {
		ps.AwaitOutages()
	}
}

// AwaitOutages wakes the schedule stage when a link next goes down or comes up.
func (ps *Ports) AwaitOutages() {
	next := units.Never
	for i := range ps.All {
		next = min(next, ps.All[i].NextChange())
	}
	if next != units.Never {
		ps.group.Calendar.Wake(next, link.ScheduleStage)
	}
}

// Visit calls visit for each packet that has room in an egress queue and has not been sent.
func (ps *Ports) Visit(visit func(*link.Transit)) {
	for i := range ps.All {
		p := &ps.All[i]
		if t := p.Entering(); t != nil {
			visit(t)
		}
		for vl := range p.queued.All {
			p.Lane(vl).queue.Visit(visit)
		}
	}
}

// Prefetch loads the ports into the processor's cache.
func (ps *Ports) Prefetch() byte {
	return prefetch.Slice(ps.All[:ps.cabled]) + prefetch.Slice(ps.lanes) + prefetch.Head(ps, unsafe.Offsetof(ps.byIndex)+8*uintptr(ps.cabled))
}
