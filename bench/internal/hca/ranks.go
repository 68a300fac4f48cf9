package hca

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// qpSettings is the transport and the pacing of a collective's queue pairs.
type qpSettings struct {
	op    scenario.Op
	paced bool
}

var collectiveQPs = qpSettings{op: scenario.UCSend, paced: false}

// rank is the source of one host's part in a collective. Each segment is a message of one packet.
type rank struct {
	noSource
	queue  *sendQueue
	member *collective.Member
	isOpen bool // the member's next segment is with the transport
}

// addJob makes the entry of a collective, and gives each of its ranks a send queue.
func (b *builder) addJob(j *collective.Job, qps qpSettings) {
	// The collective has cut its segments to fit, so the MTU is out of their way.
	settings := &plan.Traffic{Traffic: scenario.Traffic{Op: qps.op, SL: j.SL, Partition: j.Partition.PKey() & math.MaxInt16}, MTU: math.MaxInt32}
	e := &b.entries[j.Flow]
	*e = newEntry(int(j.Flow), &traffic.Plan{Traffic: settings}, b.plan.Fabric.Addresses)
	e.collective, e.paced, e.flags = true, qps.paced, packet.Collective

	ranks := map[int32]*rank{}
	for i, member := range j.Members {
		host, r := j.Ranks[i].Host, &rank{member: member}
		ranks[int32(host)] = r
		b.add(host, queueSpec{entry: e, vl: b.plan.Ports[host].SendingVL(j.SL), position: noSender, newSource: func(q *sendQueue, _ int) source {
			r.queue, q.partition, member.Begun = q, j.Partition, q.poll
			return r
		}})
	}
	e.listener = func(a *adapter, at units.Tick, p *packet.Packet) {
		r := ranks[a.id]
		a.group.meter.Delivered-- // the job counts it
		r.member.Receive(at, p)
		r.queue.poll(at.Edge())
	}
}

// next has a segment wait for the clock edge after its time.
func (r *rank) next(units.Tick) units.Tick {
	if r.isOpen {
		return traffic.Never
	}
	return r.member.Due().Edge().Tick()
}

func (r *rank) open() message {
	r.isOpen = true
	s, to := r.member.Next()
	return message{
		created: r.member.Due(), size: packet.SegmentHeader + units.Bytes(len(s.Data)), data: &packet.Raw{Segment: s},
		address: address{peer{int32(to.Host), to.QP}, to.LID, r.queue.entry.plan.SL},
	}
}

func (r *rank) closed(m *message, at units.Tick, _ *packet.Packet) {
	r.isOpen = false
	r.member.Leaves(at, r.queue.entry.length(m.size))
}
