package chakra

import (
	"math"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// The streams of a rank.
const (
	cpuStream graph.Stream = iota + 1
	computeStream
	communicationStream
)

// The collectives that become sends and receives.
const (
	gather  collective.Op = "gather"
	scatter collective.Op = "scatter"
)

// collectives is indexed by comm_type.
var collectives = [...]collective.Op{
	collective.Allreduce, collective.Reduce, collective.Allgather, gather, scatter,
	collective.Broadcast, collective.AllToAll, collective.ReduceScatter, collective.ReduceScatter, collective.Barrier,
}

// maxTag is the largest comm_tag. Those above it are for the messages of gathers and scatters, one for each group.
const maxTag = math.MaxUint32

// communicates is false for the CPU's call that launches a transfer, which has the transfer's type but not its attributes.
func (n *node) communicates() bool {
	onDevice := n.onCPU.value == 0
	switch n.kind {
	case sendNode:
		return onDevice || n.destination.given
	case receiveNode:
		return onDevice || n.source.given
	case collectiveNode:
		return onDevice || n.collective.given
	}
	return false
}

// queued reports whether the node takes the communication stream.
func (n *node) queued() bool { return n.communicates() && n.kind != receiveNode }

func (r *reader) addNode(n *node) (span, error) {
	op := graph.Op{Place: n.id, Label: r.builder.Label(n.name)}
	var err error
	switch {
	case n.kind > collectiveNode:
		err = problemf(notATrace, "the node's type is %d, which is unknown", n.kind)
	case n.kind == invalidNode:
		r.warn(n, "a node without a type takes no time and sends nothing")
	case n.kind == metadataNode:
	case !n.communicates():
		err = r.computation(n, &op)
	case n.kind == collectiveNode:
		return r.addCollective(n, op)
	default:
		err = r.message(n, &op)
	}
	return r.add(op), err
}

func (r *reader) add(op graph.Op) span {
	index := r.builder.Add(op)
	return span{index, index}
}

func (r *reader) computation(n *node, op *graph.Op) error {
	if n.micros > uint64(graph.MaxTime/units.Microsecond) {
		return problemf("durations are in microseconds", "the duration of %d is past the limit", n.micros)
	}
	if n.micros == 0 && n.hasWork {
		r.warn(n, "a node with num_ops or tensor_size but no duration takes no time; record its duration in the trace")
	}
	op.Time, op.Stream, op.Holds = units.Duration(n.micros)*units.Microsecond, computeStream, true
	if n.onCPU.value != 0 {
		op.Stream = cpuStream
	}
	return nil
}

func (n *node) bytes() (units.Bytes, error) {
	switch {
	case !n.size.given:
		return 0, problemf("add it to the trace", "the node has no comm_size")
	case n.size.value < 0, n.size.value > int64(graph.MaxSize):
		return 0, problemf("sizes are in bytes", "comm_size is %d", n.size.value)
	}
	return units.Bytes(n.size.value), nil
}

func (r *reader) message(n *node, op *graph.Op) (err error) {
	peer, own, peerName, ownName := n.source, n.destination, "comm_src", "comm_dst"
	op.Kind = graph.Receive
	if n.kind == sendNode {
		peer, own, peerName, ownName = own, peer, ownName, peerName
		op.Kind, op.Stream, op.Holds = graph.Send, communicationStream, true
	}
	switch {
	case !peer.given:
		return problemf("add it to the trace, since PyTorch's converter leaves it out", "the node has no %s", peerName)
	case own.given && own.value != int64(r.rank):
		return problemf("check that the file has the number of its rank", "%s is %d, which is not this rank", ownName, own.value)
	case n.tag.value < 0, n.tag.value > maxTag:
		return problemf("use a tag of 32 bits that is not negative", "comm_tag is %d", n.tag.value)
	}
	if err := r.checkRank(peerName, peer.value); err != nil {
		return err
	}
	op.Peer, op.Tag = int32(peer.value), n.tag.value
	if n.kind == sendNode || n.size.given {
		op.Size, err = n.bytes()
	}
	return err
}

func (r *reader) addCollective(n *node, op graph.Op) (span, error) {
	if !n.collective.given {
		return span{}, problemf("add it to the trace", "the node is a collective, but has no comm_type")
	}
	if n.collective.value < 0 || n.collective.value >= int64(len(collectives)) {
		return span{}, problemf(notATrace, "comm_type is %d, which is unknown", n.collective.value)
	}
	what := collectives[n.collective.value]
	g, err := r.groups.use(n.group, r.rank)
	if err == nil && what != collective.Barrier {
		op.Size, err = n.bytes()
	}
	if err != nil {
		return span{}, err
	}
	if len(g.Ranks) > 1 {
		if what == collective.Reduce || what == collective.Broadcast || what == gather || what == scatter {
			r.warn(n, "Chakra does not record a collective's root, so it is the first rank of its group")
		}
		if n.someDimensions && n.group == "" {
			r.warn(n, "involved_dim is ignored, so all ranks take part; give the node a pg_name, and list that group's ranks in a file")
		}
	}
	if what == gather || what == scatter {
		return r.addFan(op, g, what)
	}
	op.Kind, op.Stream, op.Holds = graph.Collective, communicationStream, true
	op.Peer = r.builder.Call(graph.Call{Op: what, Group: g.index})
	return r.add(op), nil
}

// addFan adds a gather or a scatter as messages between the root and each other rank, between two operations that take no time.
func (r *reader) addFan(op graph.Op, g *group, what collective.Op) (span, error) {
	isRoot, peers := r.rank == g.Ranks[0], g.Ranks[:1]
	if isRoot {
		peers = g.Ranks[1:]
	}
	op.Kind, op.Tag = graph.Receive, maxTag+1+int64(g.index)
	if isRoot == (what == scatter) {
		op.Kind = graph.Send
	}
	if n := units.Bytes(len(g.Ranks)); isRoot && what == scatter {
		op.Size = (op.Size + n - 1) / n
	}
	mark := graph.Op{Place: op.Place, Label: op.Label}
	s := span{r.builder.Add(mark), r.builder.Add(mark)}
	r.builder.Require(s.last, s.first, false)
	for _, op.Peer = range peers {
		message := r.builder.Add(op)
		r.builder.Require(message, s.first, false)
		r.builder.Require(s.last, message, false)
	}
	return s, r.count(1+len(peers), 1+2*len(peers))
}
