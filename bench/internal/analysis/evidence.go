package analysis

import (
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Evidence of what limits traffic in a network where nothing goes wrong. A lane is named by the port that sends on it.
type (
	noTraffic      struct{}
	nothingArrived measure.Window
	unlimited      struct {
		busiest  float64 // of all wires
		wait     result.Wait
		pingPong *measure.Entry // whose round trip is its only limit, or nil
	}
	noSingleCause struct {
		sender *measure.Sender
		queues queues
	}

	fullSenderLink struct {
		lane    measure.Lane
		offered float64        // by the host, over all entries
		reader  *measure.Entry // whose reads the host answers, or nil
		queues  queues
	}
	linkFullOfACKs struct {
		sender *measure.Sender
		share  float64
	}
	smallWindow struct {
		entry    *measure.Entry
		settings *scenario.Reliable
	}

	oversubscribedOutput struct { // of a single switch
		lane measure.Lane
		held heldSenders
	}
	periodicBurst struct {
		lane  measure.Lane
		entry *measure.Entry
		gbps  float64 // while it is on
		held  heldSenders
	}
	fabricRoot struct {
		lane     measure.Lane
		why      evidence // one of the next four
		adaptive bool
	}
	hotHost struct {
		port  *measure.Port // that sends to it
		aimed aimed
	}
	oversubscribedTier struct {
		trunk trunk
		gbps  float64 // aimed at it
	}
	slowLink   hotHost
	sharedLink struct {
		port  *measure.Port
		aimed aimed
		trunk trunk
	}
	fullAdaptiveTier struct{ trunk trunk }

	starvedVL struct {
		lane  measure.Lane
		entry *measure.Entry
	}
	shortOfCredit measure.Lane // towards a switch
	slowReceiver  struct {
		lane   measure.Lane
		drains bool // slowly, or else it gives too little credit
	}
	// contention is back-pressure that starts inside a switch, with no link to blame.
	contention struct {
		cause    result.Cause
		sender   *measure.Sender
		limit    limit
		queues   queues // behind limit.from
		adaptive bool
	}
	nearlyAsTight limit
)

// Evidence of losses and faults.
type (
	loses struct {
		entry *measure.Entry
		why   *finding // from whyLost
		drops measure.Drops
	}
	losesToReordering struct {
		entry        *measure.Entry
		beforeWindow bool
	}
	alsoLoses struct{ entry *measure.Entry }
	lostPing  struct {
		entry *measure.Entry
		why   *finding
	}

	// These are clauses that say how packets were lost, or why they were sent again.
	outageAndReroute struct{ *outage } // nil if the link went down as the run ended
	noRoute          struct {
		net    *measure.Network
		outage *outage
	}
	damage        rise
	expiry        rise
	expiryAtHost  pause
	reordering    struct{ entry *measure.Entry }
	lossRetried   loses
	pauseRetried  pause
	slowResponses units.Duration

	stalledHost pause
	replays     struct{ port *measure.Port }
	lostCredit  struct {
		lane measure.Lane
		dead bool
	}
	throttled struct {
		entry *measure.Entry
		marks rise
	}
	retransmission struct {
		entry   *measure.Entry
		timeout units.Duration // for which its connections stand still; 0 if sending again costs them more
		why     evidence
	}
	failedConnection struct {
		entry *measure.Entry
		why   evidence
		jam   *finding // nil unless the network is jammed too
	}

	lockedCycle struct{ *measure.Figures }
	jam         struct {
		*measure.Figures
		why evidence // nil if nothing explains it
	}
	deadLink       struct{ port *measure.Port }
	endlessPause   pause
	jobsLostPacket struct{ why *finding }
	deadlockRisk   []result.DeadlockHop
	notLocked      struct{ onlyLimit, lifetimes bool }
)

// Evidence about collectives.
type (
	unfinishedJob struct {
		*measure.Figures
		job *measure.Job
	}
	wrongJob struct{ job *measure.Job }
	jobTime  struct{ job *measure.Job }
	boundJob struct {
		job   *measure.Job
		bound bound
	}
	fullEngine struct {
		job    *measure.Job
		sender *measure.Sender
		late   evidence // the job's late hosts if they explain it, or nil
	}
	linkWithJob struct{ sender *measure.Sender }

	// These are the evidence of a bound. Times are those of one repeat.
	lockedTree struct{ job *measure.Job }
	straggler  struct {
		host *measure.Node
		ns   float64
	}
	skew      float64
	ownWire   straggler
	otherWire struct {
		port *measure.Port
		own  float64
	}
	stalledWire measure.Lane
	steps       struct{ count, each float64 }
	treeTrip    struct {
		depth      int
		trip, host float64
	}
	fewSlots struct {
		segments, trip float64
		slots          int
	}
	narrowEngine struct {
		node *measure.Node
		ns   float64
	}
	noBound struct {
		own  float64
		wait result.Wait
	}
)
