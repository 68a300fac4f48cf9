package bench

import (
	"fmt"
	"strings"
)

// namedHops is the most buffers of a cycle that a sentence names.
const namedHops = 8

func (m *measurement) sayDeadlock(r *Result) (Cause, string) {
	packets := counted(r.Packets.InFlight, "packet")
	if len(r.Deadlock) == 0 {
		if cause, sentence, found := m.sayStuck(r); found {
			return cause, sentence
		}
		return CauseDeadlock, fmt.Sprintf("Deadlock: nothing can move, with %s in the network and %s waiting to send.",
			packets, counted(int64(m.hosts.Offering()), "host"))
	}
	return CauseDeadlock, fmt.Sprintf("Deadlock: %s wait on each other in a cycle, %s, with %s in the network.",
		counted(int64(len(r.Deadlock)), "input buffer"), cycleWords(r.Deadlock), packets)
}

func cycleWords(cycle []DeadlockHop) string {
	var names []string
	for _, hop := range cycle[:min(len(cycle), namedHops)] {
		names = append(names, fmt.Sprintf("%s/%d VL %d", hop.Peer, hop.PeerPort, hop.VL))
	}
	if len(cycle) > namedHops {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-namedHops))
	}
	return strings.Join(names, " → ") + " and back to the first"
}

// withCreditLoop puts a loop that has not locked before the verdict on what the run saw.
// If lifetimes are discarding packets or a connection has failed, that harm stays the cause.
func (m *measurement) withCreditLoop(r *Result, cause Cause, sentence string) (Cause, string) {
	if r.Status == StatusDeadlock {
		return cause, sentence
	}
	loop := m.scenario.CreditLoop()
	if loop == nil {
		return cause, sentence
	}
	risk := fmt.Sprintf("The routes have a credit loop that this traffic can close: %s can wait on each other in a cycle, %s.",
		counted(int64(len(loop)), "input buffer"), cycleWords(loop))
	switch cause {
	case CauseLifetime, CauseConnectionFailed:
		return cause, sentence + " " + risk
	case CauseNone:
		return CauseDeadlockRisk, risk + " It has not locked yet, and nothing else limits the traffic."
	}
	if longestLifetime(m.net) != 0 {
		return CauseDeadlockRisk, risk + " It may have locked already: a lifetime would break the lock, so the run goes on. " + sentence
	}
	return CauseDeadlockRisk, risk + " It has not locked yet. " + sentence
}
