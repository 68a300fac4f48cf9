package goal

import (
	"math"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// operation reads what follows a verb, and returns the index of the new operation.
func (r *reader) operation(verb string) (int32, error) {
	op := graph.Op{Place: uint64(r.file.Line), Stream: 1}
	var err error
	switch verb {
	case "calc":
		var ns int64
		ns, err = r.number(r.next(), "a time in nanoseconds", 0, int64(graph.MaxTime/units.Nanosecond))
		op.Time, op.Holds = units.Duration(ns)*units.Nanosecond, true
	case "send":
		op.Kind = graph.Send
		err = r.message(&op, "to", "write send 8b to 1")
	case "recv":
		op.Kind = graph.Receive
		err = r.message(&op, "from", "write recv 8b from 1")
	case "rank":
		err = r.errorf("close the block with }", "the next rank begins inside this one")
	default:
		err = r.unexpected(verb, "send, recv, calc or a dependency", "write a statement such as a: calc 100, or b requires a")
	}
	if err == nil {
		err = r.options(&op)
	}
	if r.ops++; err == nil && r.ops > graph.MaxOps {
		err = r.errorf(shorten, "more than %d operations, which is the limit", graph.MaxOps)
	}
	return r.builder.Add(op), err
}

// least returns the lowest peer or tag of a message: only a receive may have a wildcard.
func least(op *graph.Op) int64 {
	if op.Kind == graph.Receive {
		return graph.Any
	}
	return 0
}

func (r *reader) message(op *graph.Op, preposition, remedy string) error {
	digits, hasUnit := strings.CutSuffix(r.next(), "b")
	size, err := r.number(digits, "a size in bytes", 0, int64(graph.MaxSize))
	if err != nil {
		return err
	}
	if !hasUnit {
		if err := r.expect("b", remedy); err != nil {
			return err
		}
	}
	if err := r.expect(preposition, remedy); err != nil {
		return err
	}
	peer, err := r.number(r.next(), "a rank", least(op), int64(len(r.blockOf)-1))
	op.Size, op.Peer = units.Bytes(size), int32(peer)
	return err
}

// options reads each of tag, cpu and nic at most once, in any order.
func (r *reader) options(op *graph.Op) (err error) {
	var cpu, nic int64
	tagDone, cpuDone, nicDone := op.Kind == graph.Compute, false, op.Kind == graph.Compute
	for err == nil {
		switch {
		case !tagDone && r.accept("tag"):
			tagDone = true
			op.Tag, err = r.number(r.next(), "a tag", least(op), math.MaxUint32)
		case !cpuDone && r.accept("cpu"):
			cpuDone = true
			cpu, err = r.number(r.next(), "a cpu", 0, maxCPU)
		case !nicDone && r.accept("nic"):
			nicDone = true
			nic, err = r.number(r.next(), "a nic", 0, math.MaxUint8)
		default:
			op.Stream = graph.Stream(cpu + 1)
			if nic != 0 && !r.warnedOfNIC {
				r.warnedOfNIC = true
				r.file.Warnf("rank %d uses nic %d, but a host has one adapter, which the messages of all its nics will share; "+
					"to model several, give each its own rank", r.rank, nic)
			}
			return nil
		}
	}
	return err
}

func (r *reader) number(word, what string, lo, hi int64) (int64, error) {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil || n < lo || n > hi {
		return 0, r.unexpected(word, what, "write a whole number from "+strconv.FormatInt(lo, 10)+" to "+strconv.FormatInt(hi, 10))
	}
	return n, nil
}

func (r *reader) expect(word, remedy string) error {
	if r.accept(word) {
		return nil
	}
	return r.unexpected(r.peek(), strconv.Quote(word), remedy)
}

func (r *reader) unexpected(word, wanted, remedy string) error {
	if word == "" {
		return r.errorf(remedy, "expected %s, but the line ends", wanted)
	}
	return r.errorf(remedy, "expected %s, but found %s", wanted, quantity.Quote(word))
}
