package graph

// pattern is what a receive asks for. Its source and tag may be Any.
type pattern struct {
	to, from int32
	tag      int64
}

// channel is the receives of one pattern. A send counts in every channel that it matches, so with wildcards
// there seem to be more messages than there are, and only what is certain is reported.
type channel struct {
	receives, sends int32 // in the graph

	// During a dry run.
	sent    int32
	posted  int32
	waiting []int32 // the operations of the posted receives that have no message yet
}

// mail is the channels of a graph.
type mail struct {
	channels  []channel
	index     map[pattern]int32
	wildcards []bool // by rank: whether it has a receive with one
}

func (m *mail) ofReceive(s site, op *Op) *channel {
	return &m.channels[m.index[pattern{s.rank, op.Peer, op.Tag}]]
}

// ofSend calls visit with each channel that a send matches.
func (m *mail) ofSend(s site, op *Op, visit func(*channel)) {
	to := op.Peer
	for _, p := range [...]pattern{{to, s.rank, op.Tag}, {to, s.rank, Any}, {to, Any, op.Tag}, {to, Any, Any}} {
		if i, found := m.index[p]; found {
			visit(&m.channels[i])
		}
		if !m.wildcards[to] {
			return
		}
	}
}

// matchMessages checks that there is a send for each receive, and a receive for each send.
func (g *Graph) matchMessages() (*mail, error) {
	m := &mail{index: map[pattern]int32{}, wildcards: make([]bool, len(g.Ranks))}
	for s, op := range g.all {
		if op.Kind != Receive {
			continue
		}
		p := pattern{s.rank, op.Peer, op.Tag}
		if _, found := m.index[p]; !found {
			m.index[p] = int32(len(m.index))
		}
		m.wildcards[s.rank] = m.wildcards[s.rank] || op.Peer == Any || op.Tag == Any
	}
	m.channels = make([]channel, len(m.index))
	sends, receives := make([]int32, len(g.Ranks)), make([]int32, len(g.Ranks)) // by receiver
	for s, op := range g.all {
		switch op.Kind {
		case Send:
			sends[op.Peer]++
			m.ofSend(s, op, func(c *channel) { c.sends++ })
		case Receive:
			receives[s.rank]++
			m.ofReceive(s, op).receives++
		}
	}
	if err := g.checkReceives(m, sends); err != nil {
		return nil, err
	}
	return m, g.checkSends(m, receives)
}

const matchRemedy = "check the ranks and tags of the sends and receives"

// checkReceives reports the first receive for which no send is left. sends counts them by receiver.
func (g *Graph) checkReceives(m *mail, sends []int32) error {
	var surplus error
	for s, op := range g.all {
		if op.Kind != Receive {
			continue
		}
		c := m.ofReceive(s, op)
		c.posted++
		sends[s.rank]--
		switch {
		case c.sends == 0:
			return g.errorAt(s, matchRemedy, "no send matches this %s", g.Describe(op))
		case c.posted > c.sends:
			return g.errorAt(s, matchRemedy, "no send is left for this %s: there are %d such receives, and sends for %d", g.Describe(op), c.receives, c.sends)
		case sends[s.rank] < 0 && surplus == nil:
			surplus = g.errorAt(s, matchRemedy, "no send is left for this %s: the rank has more receives than it is sent messages", g.Describe(op))
		}
	}
	for i := range m.channels {
		m.channels[i].posted = 0
	}
	return surplus
}

// checkSends reports the first send for which no receive is left. receives counts them by rank.
func (g *Graph) checkSends(m *mail, receives []int32) error {
	var surplus error
	seen := map[pattern]int32{}
	for s, op := range g.all {
		if op.Kind != Send {
			continue
		}
		var takers int32
		short := false
		m.ofSend(s, op, func(c *channel) { takers, short = takers+c.receives, short || c.sends > c.receives })
		if takers == 0 {
			return g.errorAt(s, matchRemedy, "no receive matches this %s", g.Describe(op))
		}
		if short {
			p := pattern{op.Peer, s.rank, op.Tag}
			if seen[p]++; seen[p] > takers {
				return g.errorAt(s, matchRemedy, "no receive is left for this %s: there are receives for only %d", g.Describe(op), takers)
			}
		}
		if receives[op.Peer]--; receives[op.Peer] < 0 && surplus == nil {
			surplus = g.errorAt(s, matchRemedy, "no receive is left for this %s: that rank is sent more messages than it has receives", g.Describe(op))
		}
	}
	return surplus
}
