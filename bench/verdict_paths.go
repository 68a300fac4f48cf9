package bench

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// byPath splits a stream over those LIDs of its host that it uses.
func (m *measurement) byPath(st stream) iter.Seq[stream] {
	return func(yield func(stream) bool) {
		for path := range m.pathMask(st) + 1 {
			if m.pathShare(st, path) > 0 && !yield(m.onPath(st, path)) {
				return
			}
		}
	}
}

// onPath returns the part of a stream that goes to one of its host's LIDs.
func (m *measurement) onPath(st stream, path units.LID) stream {
	st.path, st.gbps = path, st.gbps*m.pathShare(st, path)
	return st
}

// pathMask returns the bits of a LID in which the stream's connections may differ.
// Management packets go to their host's first LID.
func (m *measurement) pathMask(st stream) units.LID {
	plan := st.entry.plan
	if st.to == traffic.Group {
		return 0
	}
	mask := m.resolved.Fabric.Addresses[st.to].Mask
	if mask == 0 || st.multicasts() || plan.Op == scenario.SMP {
		return 0
	}
	return mask
}

func (m *measurement) pathShare(st stream, path units.LID) float64 {
	plan, paths := st.entry.plan, int(m.pathMask(st))+1
	switch {
	case int(path) >= paths:
		return 0
	case paths == 1:
		return 1
	case plan.List != nil:
		shares, to := m.flowShares(st.sender), st.to
		if st.entry.reads() {
			to = st.peer
		}
		return ratio(shares.byLID[m.net.Hosts[to].LID+path], shares.byHost[to])
	}
	// A sender's queue pairs have consecutive numbers, and take the LIDs in turn.
	slot := (int(path) - st.entry.firstQP - st.position*plan.QPs) & (paths - 1)
	return float64((plan.QPs-slot+paths-1)/paths) / float64(plan.QPs)
}

// flowShares is how a sender of flows or of listed packets divides its bytes.
type flowShares struct {
	byHost map[int]float64
	byLID  map[units.LID]float64

	spells  map[int][]spell // by host
	sending float64         // nanoseconds of its wire
}

func (m *measurement) flowShares(s sender) flowShares {
	if s.entry.shares == nil {
		s.entry.shares = make([]flowShares, len(s.entry.senders))
	}
	if known := s.entry.shares[s.position]; known.byHost != nil {
		return known
	}
	plan, shares, total := s.entry.plan, flowShares{byHost: map[int]float64{}, byLID: map[units.LID]float64{}}, 0.0
	add := func(to int, lid units.LID, bytes units.Bytes) {
		shares.byHost[to] += float64(bytes)
		shares.byLID[lid] += float64(bytes)
		total += float64(bytes)
	}
	if w := plan.Workload; w != nil {
		shares.spells, shares.sending = m.flowSpells(s)
		for _, i := range w.BySender[s.position] {
			to := w.Flows[i].To
			add(to, m.resolved.Fabric.Addresses[to].Path(uint32(i)), plan.WireBytes(w.Flows[i].Size, s.Pace.Framing))
		}
	} else {
		script, byLID := &plan.List.Scripts[s.position], map[units.LID]units.Bytes{}
		for _, l := range script.Packets {
			byLID[l.Packet.DLID] += l.Packet.Length
		}
		byHost := map[int]units.Bytes{}
		for path, bytes := range script.Paths {
			byHost[path.Host] += bytes
		}
		for to, left := range byHost {
			// A recorded LID that is not the host's own has the routes of its first.
			a := m.resolved.Fabric.Addresses[to]
			for lid := a.Base + 1; lid <= a.Base+a.Mask; lid++ {
				own := min(left, byLID[lid])
				add(to, lid, own)
				left -= own
			}
			add(to, a.Base, left)
		}
	}
	for h := range shares.byHost {
		shares.byHost[h] /= total
	}
	for lid := range shares.byLID {
		shares.byLID[lid] /= total
	}
	s.entry.shares[s.position] = shares
	return shares
}
