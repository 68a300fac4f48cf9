package execute

import (
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/pq"
	"github.com/ibchip/ibchip/internal/units"
)

// None is the index of no operation.
const None = -1

// Record is what became of an operation.
type Record struct {
	Start, End units.Tick  // process.Never until then
	Sent       units.Bytes // of payload
	Local      units.Bytes // the part of Sent that stayed inside its server
	After      int32       // the operation of its rank whose end or start let it start, or None
	Partner    Ref         // the receive that took a send, or the send that a receive took. A short send never learns it
	Late       bool        // it is a receive whose message, or request to send, was there before it
}

// Event is the start or the end of an operation.
type Event struct {
	Op  int32
	End bool
}

// Ref names an operation. Its Op may be None.
type Ref struct{ Rank, Op int32 }

// rank runs the operations of one rank.
type rank struct {
	*graph.Rank
	*process.Process
	run     *Run
	number  int32
	members map[int32]*collective.Member // by group

	needs   []int32 // by operation: the dependencies that are not met
	records []Record
	events  []Event
	left    int // operations that have not ended
	end     units.Tick

	streams   map[graph.Stream]*stream
	startable []int32 // operations that start in the event that is running
	starting  bool
	matcher   matcher
	sequence  map[int32]int64 // by rank: the messages sent to it
}

// stream runs one operation at a time.
type stream struct {
	busy    bool
	waiting pq.Queue[int32] // by when they became ready
}

func (r *rank) init(run *Run, number int) {
	program := &run.Graph.Ranks[number]
	*r = rank{
		Rank: program, Process: run.Processes[number], run: run, number: int32(number), members: map[int32]*collective.Member{},
		needs: program.Needs(), records: make([]Record, len(program.Ops)), left: len(program.Ops), end: run.Start,
		streams: map[graph.Stream]*stream{}, matcher: newMatcher(program.Ops), sequence: map[int32]int64{},
	}
	for op := range r.records {
		r.records[op] = Record{Start: process.Never, End: process.Never, After: None, Partner: Ref{Op: None}}
	}
	r.At(run.Start, func() {
		for op, needs := range r.needs {
			if needs == 0 {
				r.ready(int32(op))
			}
		}
		r.startAll()
	})
}

// ready takes an operation whose dependencies are met.
func (r *rank) ready(op int32) {
	id := r.Ops[op].Stream
	if id == graph.NoStream {
		r.startable = append(r.startable, op)
		return
	}
	if r.streams[id] == nil {
		r.streams[id] = &stream{}
	}
	r.streams[id].waiting.Push(int64(r.Now()), op)
	r.serve(r.streams[id], None)
}

// serve lets operations have a stream, up to one that holds it. freedBy is the last that did, if it ends now.
func (r *rank) serve(s *stream, freedBy int32) {
	for !s.busy && s.waiting.Len() != 0 {
		op := s.waiting.Pop()
		if freedBy != None {
			r.records[op].After = freedBy
		}
		s.busy, r.startable = r.Ops[op].KeepsStream(), append(r.startable, op)
	}
}

// startAll starts what can start, and all that this lets start. It loops rather than recurses, since chains can be long.
func (r *rank) startAll() {
	if r.starting {
		return
	}
	r.starting = true
	for i := 0; i < len(r.startable); i++ {
		r.start(r.startable[i])
	}
	r.startable, r.starting = r.startable[:0], false
}

func (r *rank) release(op int32, onStart bool) {
	for _, e := range r.Waiters(op) {
		if e.OnStart != onStart {
			continue
		}
		r.needs[e.To]--
		if r.needs[e.To] == 0 {
			r.records[e.To].After = op
			r.ready(e.To)
		}
	}
}

func (r *rank) start(op int32) {
	r.records[op].Start, r.events = r.Now(), append(r.events, Event{Op: op})
	r.release(op, true)
	switch o := &r.Ops[op]; o.Kind {
	case graph.Compute:
		r.endAt(op, r.Now()+r.run.Clock.Ticks(o.Time))
	case graph.Send:
		r.send(op)
	case graph.Receive:
		r.matcher.post(r, op)
	case graph.Collective:
		r.call(op)
	}
}

func (r *rank) endAt(op int32, at units.Tick) { r.At(at, func() { r.finish(op) }) }

func (r *rank) finish(op int32) {
	r.records[op].End, r.end = r.Now(), r.Now()
	r.left, r.events = r.left-1, append(r.events, Event{op, true})
	if o := &r.Ops[op]; o.KeepsStream() {
		r.streams[o.Stream].busy = false
		r.serve(r.streams[o.Stream], op)
	}
	r.release(op, false)
	r.startAll()
}

func (r *rank) call(op int32) {
	o := &r.Ops[op]
	c := r.run.Graph.Calls[o.Peer]
	member := r.members[c.Group]
	if len(member.Team.Ranks) == 1 {
		r.finish(op)
		return
	}
	call := &collective.Call{Op: c.Op, Operator: sharp.Sum, Type: sharp.Uint8, Size: o.Size, Hosts: len(member.Team.Ranks), Root: int(c.Root)}
	member.Begin(call, r.run.AlgorithmOf(c, o.Size), r.Now(), func(at units.Tick) {
		r.records[op].Sent, r.records[op].Local = member.Payload(), member.LocalPayload()
		r.endAt(op, at)
	})
}
