package bench

import "github.com/ibchip/ibchip/bench/result"

// Result is what a run measured. [result.Result] documents its fields.
type Result = result.Result

// The parts of a Result, which package [result] documents.
type (
	Status            = result.Status
	Window            = result.Window
	SRAM              = result.SRAM
	Cost              = result.Cost
	CostParts         = result.CostParts
	AreaPower         = result.AreaPower
	Coefficient       = result.Coefficient
	Basis             = result.Basis
	Packets           = result.Packets
	Drop              = result.Drop
	ProbeResult       = result.ProbeResult
	Design            = result.Design
	CycleRange        = result.CycleRange
	Perf              = result.Perf
	Latency           = result.Latency
	MessageLatency    = result.MessageLatency
	Intervals         = result.Intervals
	MeanInterval      = result.MeanInterval
	LatencyIntervals  = result.LatencyIntervals
	TrafficResult     = result.TrafficResult
	SourceResult      = result.SourceResult
	Delivery          = result.Delivery
	ReliableResult    = result.ReliableResult
	ConnectionFailure = result.ConnectionFailure
	ControlResult     = result.ControlResult
	Timeline          = result.Timeline
	TimelineEntry     = result.TimelineEntry
	FlowsResult       = result.FlowsResult
	FlowSummary       = result.FlowSummary
	Slowdown          = result.Slowdown
	FlowClass         = result.FlowClass
	Flow              = result.Flow
	Wait              = result.Wait
	Counters          = result.Counters
	PortResult        = result.PortResult
	PoolOccupancy     = result.PoolOccupancy
	ChipPool          = result.ChipPool
	Core              = result.Core
	Banks             = result.Banks
	Memory            = result.Memory
	VLResult          = result.VLResult
	Occupancy         = result.Occupancy
	EgressOccupancy   = result.EgressOccupancy
	CollectiveResult  = result.CollectiveResult
	JobTransport      = result.JobTransport
	WorkloadResult    = result.WorkloadResult
	Payload           = result.Payload
	LabelResult       = result.LabelResult
	AlgorithmUse      = result.AlgorithmUse
	RankResult        = result.RankResult
	Medium            = result.Medium
	CriticalPath      = result.CriticalPath
	CriticalLink      = result.CriticalLink
	Stretch           = result.Stretch
	Operation         = result.Operation
	Tree              = result.Tree
	Recovery          = result.Recovery
	TreeAction        = result.TreeAction
	GroupTree         = result.GroupTree
	TreeSwitch        = result.TreeSwitch
	EngineResult      = result.EngineResult
	LinkRate          = result.LinkRate
	HostGroup         = result.HostGroup
	HostUse           = result.HostUse
	LinkErrors        = result.LinkErrors
	ErrorCounters     = result.ErrorCounters
	ErrorPort         = result.ErrorPort
	DeadlockHop       = result.DeadlockHop
	Event             = result.Event
	EventKind         = result.EventKind
	FabricResult      = result.FabricResult
	Tier              = result.Tier
	Direction         = result.Direction
	TierLinks         = result.TierLinks
	LinkResult        = result.LinkResult
	LinkFigures       = result.LinkFigures
	Fill              = result.Fill
	Congestion        = result.Congestion
	Victim            = result.Victim
	Cause             = result.Cause
)

// CostNote says what a Cost is good for.
const CostNote = result.CostNote

// The values of Status, Basis, EventKind, HostUse, Medium, Direction and Cause.
const (
	StatusOK          = result.StatusOK
	StatusSaturated   = result.StatusSaturated
	StatusDeadlock    = result.StatusDeadlock
	StatusFailed      = result.StatusFailed
	StatusInterrupted = result.StatusInterrupted

	Sourced = result.Sourced
	Assumed = result.Assumed
	Given   = result.Given

	EventLinkDown   = result.EventLinkDown
	EventLinkUp     = result.EventLinkUp
	EventSwitchDown = result.EventSwitchDown
	EventSwitchUp   = result.EventSwitchUp
	EventHostStall  = result.EventHostStall
	EventHostResume = result.EventHostResume
	EventTakeover   = result.EventTakeover
	EventReroute    = result.EventReroute
	EventUnmanaged  = result.EventUnmanaged

	ForTraffic = result.ForTraffic
	ForJobs    = result.ForJobs

	MediumCompute = result.MediumCompute
	MediumServer  = result.MediumServer
	MediumFabric  = result.MediumFabric

	Up     = result.Up
	Down   = result.Down
	Across = result.Across

	CauseNone               = result.CauseNone
	CauseSenderLink         = result.CauseSenderLink
	CauseOversubscribed     = result.CauseOversubscribed
	CauseOversubscribedTier = result.CauseOversubscribedTier
	CauseBurst              = result.CauseBurst
	CauseSharedLink         = result.CauseSharedLink
	CauseOutputContention   = result.CauseOutputContention
	CauseModel              = result.CauseModel
	CauseHeadOfLine         = result.CauseHeadOfLine
	CauseCrossbar           = result.CauseCrossbar
	CauseCreditLoop         = result.CauseCreditLoop
	CauseReceiver           = result.CauseReceiver
	CauseWindow             = result.CauseWindow
	CauseVLArbitration      = result.CauseVLArbitration
	CauseDrops              = result.CauseDrops
	CauseDeadlock           = result.CauseDeadlock
	CauseDeadlockRisk       = result.CauseDeadlockRisk
	CauseBus                = result.CauseBus
	CauseMulticastReads     = result.CauseMulticastReads
	CauseRowBlocking        = result.CauseRowBlocking
	CauseCoreBuffer         = result.CauseCoreBuffer
	CauseBanks              = result.CauseBanks
	CauseSharedMemory       = result.CauseSharedMemory
	CauseBitErrors          = result.CauseBitErrors
	CauseReplays            = result.CauseReplays
	CauseLostCredit         = result.CauseLostCredit
	CauseOutage             = result.CauseOutage
	CauseNoRoute            = result.CauseNoRoute
	CauseStalledHost        = result.CauseStalledHost
	CauseLifetime           = result.CauseLifetime
	CauseReordering         = result.CauseReordering
	CauseRetransmission     = result.CauseRetransmission
	CauseConnectionFailed   = result.CauseConnectionFailed
	CauseCongestionControl  = result.CauseCongestionControl
	CauseHostCPU            = result.CauseHostCPU
	CauseHostBus            = result.CauseHostBus
	CauseHostMessageRate    = result.CauseHostMessageRate
	CauseHostHandshake      = result.CauseHostHandshake
	CauseHostLatency        = result.CauseHostLatency
	CauseHostReduction      = result.CauseHostReduction
	CauseLatency            = result.CauseLatency
	CauseEngineWidth        = result.CauseEngineWidth
	CauseEngineSlots        = result.CauseEngineSlots
	CauseEngineBackPressure = result.CauseEngineBackPressure
	CauseStraggler          = result.CauseStraggler
	CauseTreeWait           = result.CauseTreeWait
	CauseUnfinished         = result.CauseUnfinished
	CauseCompute            = result.CauseCompute
	CauseServerLink         = result.CauseServerLink
	CauseUnknown            = result.CauseUnknown
)
