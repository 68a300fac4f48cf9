package analysis

import (
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Evidence of what limits traffic in a network where nothing goes wrong. A lane is named by the port that sends on it.
type (
	noTraffic      struct{}
	nothingArrived struct{ measure.Window }
	unlimited      struct{ *measure.Figures }

	// These are about a sender's tightest limit, or the next.
	noSingleCause limited
	starvedVL     limited
	shortOfCredit limited // towards a switch
	slowReceiver  limited
	contention    limited // back-pressure that starts inside a switch, with no link to blame
	nearlyAsTight limited

	fullSenderLink onLane
	linkFullOfACKs struct {
		*measure.Sender
		share float64
	}
	smallWindow onEntry

	oversubscribedOutput onLane // of a single switch
	periodicBurst        struct {
		onLane
		entry *measure.Entry
		gbps  float64 // while it is on
	}
	fabricRoot struct {
		onLane
		why evidence // one of the next four
	}
	hotHost            aimed // at the link to the host
	slowLink           aimed
	sharedLink         aimed
	oversubscribedTier aimed // at the trunk of its port
	fullAdaptiveTier   struct{ trunk }
)

// Evidence about adapters and their software.
type (
	busyCPU   limited
	busyBus   limited // or its message rate
	fewUnsent struct {
		limited
		hostWay
	}
	slowPings struct {
		*measure.Entry
		hostWay // there and back, and to the receivers' software
	}

	// These are the evidence of a collective's bound.
	jobCPU struct {
		timeAt
		process *process.Process
	}
	jobReduction struct {
		timeAt
		software scenario.Software
	}
	jobBus         timeAt
	jobMessageRate timeAt
	handshakes     struct {
		count, each float64
		size        units.Bytes
	}
	slowStart     struct{ ns float64 }
	mostlyInHosts struct {
		whole    evidence // of its latency
		ns       float64
		fragment bool // reading each message's first fragment is much of that
	}
)

// Evidence from inside a core.
type (
	slowBus       limited
	readAgain     limited
	blockedRow    limited
	fewBanks      limited
	shortOfMemory limited
	smallBuffers  struct {
		limited
		memory measure.Memory
	}

	// These are further clauses.
	fifoRemedy    limited
	blockedColumn struct{ measure.Lane } // an output that suffers from another in its column
	longQueue     struct{ measure.Lane }
)

// Evidence of losses and faults.
type (
	loses             lossOf
	losesToReordering struct{ *measure.Entry }
	alsoLoses         struct{ *measure.Entry }
	lostPing          lossOf

	// These are clauses that say how packets were lost, or why they were sent again.
	outageAndReroute struct{ *outage } // nil if the link went down as the run ended
	noRoute          struct{ *measure.Network }
	damage           rise
	expiry           rise
	expiryAtHost     pause
	reordering       struct{ *measure.Entry }
	lossRetried      lossOf
	pauseRetried     pause
	slowResponses    struct{ timeout units.Duration }

	stalledHost    pause
	replays        struct{ *measure.Port }
	lostCredit     struct{ measure.Lane }
	throttled      onEntry
	retransmission struct {
		*measure.Entry
		standsStill bool // waiting costs it more than sending again does
		timeout     units.Duration
		why         evidence
	}
	failedConnection struct {
		figures *measure.Figures
		name    string // of a traffic entry or a job
		*result.ReliableResult
		why evidence
	}
	jobReordered struct{ packets int64 }

	lockedCycle struct{ *measure.Figures }
	jam         struct {
		*measure.Figures
		why evidence // one of the next two, or nil
	}
	deadLink       struct{ *measure.Port }
	endlessPause   pause
	jobsLostPacket struct {
		why         *finding
		treeStopped bool // and otherwise the collective is unreliable
	}
	deadlockRisk []result.DeadlockHop
	notLocked    struct{ onlyLimit, lifetimes bool }
)

// Evidence about collectives.
type (
	unfinishedJob struct{ *measure.Figures }
	wrongJob      struct{ *measure.Job }
	jobTime       struct{ *measure.Job }
	boundJob      struct {
		*measure.Job
		bound
	}
	fullEngine struct {
		job    *measure.Job
		sender *measure.Sender
		late   evidence // the job's late hosts if they explain it, or nil
	}
	linkWithJob struct {
		*measure.Sender
		other string
	}

	// These are the evidence of a bound. Times are those of one repeat.
	lockedTree   struct{ *measure.Job }
	straggler    timeAt
	skew         struct{ ns float64 }
	ownWire      timeAt
	otherWire    timeAt // with the time of the job's own packets on a host's link
	stalledWire  struct{ measure.Lane }
	busyBanks    struct{ *measure.Port } // of its switch
	steps        struct{ count, each float64 }
	treeTrip     struct{ depth, trip, host float64 }
	fewSlots     struct{ segments, slots, trip float64 }
	narrowEngine timeAt
	noBound      timeAt // as ownWire
	jobPaced     struct{ *result.ControlResult }
	jobResends   struct {
		*measure.Job
		why evidence
	}
)

// What several kinds of evidence consist of.
type (
	onLane struct {
		figures *measure.Figures
		measure.Lane
	}
	onEntry struct {
		figures *measure.Figures
		*measure.Entry
	}
	limited struct {
		figures *measure.Figures
		sender  *measure.Sender
		limit
	}
	lossOf struct {
		*measure.Entry
		why   *finding // from whyLost
		drops measure.Drops
	}
	timeAt struct {
		port *measure.Port
		ns   float64
	}
)

// heldInModel is a sender whose packets stay long in a switch whose inside cannot be seen.
type heldInModel limited
