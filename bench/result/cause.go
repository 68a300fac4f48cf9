package result

// Cause is the kind of a bottleneck.
type Cause string

// The kinds of bottleneck.
const (
	CauseNone               Cause = "none"
	CauseSenderLink         Cause = "sender-link"
	CauseOversubscribed     Cause = "oversubscribed-output"
	CauseOversubscribedTier Cause = "oversubscribed-tier"
	CauseBurst              Cause = "periodic-burst"
	CauseSharedLink         Cause = "shared-link"
	CauseOutputContention   Cause = "output-contention"
	CauseModel              Cause = "model"
	CauseHeadOfLine         Cause = "head-of-line"
	CauseCrossbar           Cause = "crossbar"
	CauseCreditLoop         Cause = "credit-loop"
	CauseReceiver           Cause = "receiver"
	CauseWindow             Cause = "transport-window"
	CauseVLArbitration      Cause = "vl-arbitration"
	CauseDrops              Cause = "drops"
	CauseDeadlock           Cause = "deadlock"
	CauseDeadlockRisk       Cause = "deadlock-risk"

	CauseBus            Cause = "bus"
	CauseMulticastReads Cause = "multicast-reads"
	CauseRowBlocking    Cause = "row-blocking"
	CauseCoreBuffer     Cause = "core-buffer"
	CauseBanks          Cause = "banks"
	CauseSharedMemory   Cause = "shared-memory"

	CauseBitErrors         Cause = "bit-errors"
	CauseReplays           Cause = "link-replays"
	CauseLostCredit        Cause = "lost-credit"
	CauseOutage            Cause = "outage"
	CauseNoRoute           Cause = "no-route"
	CauseStalledHost       Cause = "stalled-host"
	CauseLifetime          Cause = "lifetime"
	CauseReordering        Cause = "reordering"
	CauseRetransmission    Cause = "retransmission"
	CauseConnectionFailed  Cause = "connection-failed"
	CauseCongestionControl Cause = "congestion-control"

	CauseHostCPU         Cause = "host-cpu"
	CauseHostBus         Cause = "host-bus"
	CauseHostMessageRate Cause = "host-message-rate"
	CauseHostHandshake   Cause = "host-handshake"
	CauseHostLatency     Cause = "host-latency"
	CauseHostReduction   Cause = "host-reduction"

	CauseLatency            Cause = "latency"
	CauseEngineWidth        Cause = "engine-width"
	CauseEngineSlots        Cause = "engine-slots"
	CauseEngineBackPressure Cause = "engine-back-pressure"
	CauseStraggler          Cause = "straggler"
	CauseTreeWait           Cause = "tree-wait"
	CauseUnfinished         Cause = "unfinished"
	CauseCompute            Cause = "compute"
	CauseServerLink         Cause = "server-link"

	// CauseUnknown is for a run whose measurements single out no cause.
	CauseUnknown Cause = "unknown"
)
