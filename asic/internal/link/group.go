package link

import (
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// The stages of a switch, in their order within a cycle.
const (
	ScheduleStage  = kernel.FirstNodeStage      // tables or links change, or a lifetime looks at its queues
	ControlStage   = kernel.FirstNodeStage << 1 // a flow-control packet must be read as it arrives
	ReceiveStage   = kernel.PacketStageA
	ReleaseStage   = kernel.PortStageA
	RequestStage   = kernel.PacketStageB
	AggregateStage = kernel.FirstNodeStage << 2
	TransmitStage  = kernel.PortStageB
	AllocateStage  = kernel.FirstNodeStage << 3
)

// Group is what the ports of a switch share with those of the hosts that are cabled to it. The
// kernel runs them as one node, so a packet between a switch and its host is never copied.
type Group struct {
	Descriptors kernel.FreeList[Transit]
	Levels      meter.InputLevels // of the switch's input buffers
	Recorder    *meter.Recorder
	Probing     bool // events are wanted

	HostsAt  units.Cycle // when the first host wakes
	HostsNow units.Cycle // the hosts have simulated the cycles before this

	// What has been sent to other groups is posted at the end of a window, so that the cache misses on their mailboxes overlap.
	sentPackets  []*Descriptor
	sentControls []Control

	// Each kind of state lies in one piece of memory, so that Prefetch can read it in order.
	counts      []laneCounts
	credits     []Credits
	creditLanes []creditLane
	updateTimes []units.Cycle

	byInput []Queue         // scratch
	Lengths [16]units.Bytes // scratch, for a caller of Arbitrate

	Calendar kernel.Calendar[Transit] // of the switch
}

// Init prepares a group for a switch of so many ports. ends counts the cabled ports of the switch and the hosts, and lanes their data VLs.
func (g *Group) Init(ports, ends, lanes int, recorder *meter.Recorder, probing bool) {
	g.Recorder, g.Probing, g.HostsAt, g.byInput = recorder, probing, units.Never, make([]Queue, ports)
	g.counts, g.credits, g.creditLanes = NewLanes[laneCounts](lanes), make([]Credits, 0, ends), NewLanes[creditLane](lanes)
	g.updateTimes = NewLanes[units.Cycle](lanes)
	g.Calendar.Init(ports)
}

// NewLanes returns memory for the state of n data VLs, which TakeLanes shares out among ports.
func NewLanes[T any](n int) []T { return make([]T, 0, n+16) }

// TakeLanes takes a port's lanes from memory that NewLanes made. They are returned as an array of
// 16, which a VL indexes with no bounds check. Beyond the port's own lanes lie those of other ports.
func TakeLanes[T any](memory *[]T, vls int) *[16]T {
	first := len(*memory)
	*memory = (*memory)[:first+vls]
	return (*[16]T)((*memory)[first : first+16])
}

// InPortOrder runs a stage port by port, for the inputs that have packets in a list and for those already in a set.
func (g *Group) InPortOrder(packets *Queue, inputs mask.Mask, stage func(in int, packets *Queue)) {
	for !packets.Empty() {
		d := packets.Pop()
		g.byInput[d.Value.In].Push(d)
		inputs.Set(int(d.Value.In))
	}
	for in := range inputs.All {
		stage(in, &g.byInput[in])
	}
}

// Post hands the kernel what the switch has sent to other switches.
func (g *Group) Post(out *kernel.Outbox[Transit, Control]) {
	for _, d := range g.sentPackets {
		out.Post(d.Value.Out, d.Value.Due, &d.Value)
		g.Descriptors.Put(d)
	}
	for _, c := range g.sentControls {
		out.PostControl(c.Out, c.Due, c)
	}
	g.sentPackets, g.sentControls = g.sentPackets[:0], g.sentControls[:0]
}

// Prefetch loads the group's state into the processor's cache, with its calendar up to a cycle.
func (g *Group) Prefetch(until units.Cycle) byte {
	return prefetch.Value(g) + prefetch.Slice(g.counts) + prefetch.Slice(g.credits) + prefetch.Slice(g.creditLanes) +
		prefetch.Slice(g.updateTimes) + g.Calendar.Prefetch(until) + g.Descriptors.Prefetch()
}
