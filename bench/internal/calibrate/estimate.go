package calibrate

import (
	"cmp"
	"math"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/collective"
)

// estimate follows docs/timing-hosts.md by formula, for one row. It only guides the search: simulations correct it, and give every figure that is shown.
type estimate struct {
	*values
	*row
}

// path is what the fabric takes between a pair of ideal hosts, in nanoseconds.
type path struct{ delay, perByte float64 }

// headerBytes is about what a message adds to its payload.
const headerBytes = 30

func (e estimate) time() float64 {
	size := float64(e.Size)
	switch {
	case e.Kind == benchlog.Latency && e.Op == read:
		return e.oneWay(size) + e.delay
	case e.Kind == benchlog.Latency:
		return e.oneWay(size)
	case isWindowed(e.Benchmark):
		// The sender retires a window's messages while it waits for the answer.
		return max(e.interval(), ((window-1)*max(e.posting(size), e.onWire(size))+e.oneWay(size)+e.oneWay(answerSize))/window)
	case e.Kind == benchlog.Bandwidth:
		return e.interval()
	}
	return e.values[collectiveStart] + e.collective(size)
}

func (e estimate) collective(size float64) float64 {
	ranks, reduce := float64(len(e.ranks)), size*e.values[reducing]
	switch e.algorithm {
	case collective.Pairwise:
		return (ranks - 1) * e.oneWay(size)
	case collective.Ring:
		return (ranks - 1) * (2*e.oneWay(size/ranks) + reduce/ranks)
	case collective.RecursiveDoubling:
		return math.Ceil(math.Log2(ranks)) * (e.oneWay(size) + reduce)
	}
	return e.post() + e.toSoftware(size) // on a tree
}

// interval is the time for each message of a steady stream.
func (e estimate) interval() float64 {
	size, cpu := float64(e.Size), e.posting(float64(e.Size))
	if e.handshakes(size) {
		cpu += 2 * e.values[complete]
	} else if e.MPI {
		cpu += e.values[complete]
	}
	return max(cpu, e.onWire(size))
}

func (e estimate) handshakes(size float64) bool { return e.MPI && size > e.values[eager] }

func (e estimate) post() float64 {
	if e.MPI {
		return cmp.Or(e.values[mpiPost], e.values[post])
	}
	return e.values[post]
}

// posting is the sender's CPU time.
func (e estimate) posting(size float64) float64 {
	switch {
	case e.handshakes(size):
		return 2 * e.post()
	case e.MPI:
		return e.post() + size*e.values[copying]
	}
	return e.post()
}

func (e estimate) onWire(size float64) float64 {
	return max((size+headerBytes)*e.perByte, size*e.values[pcie])
}

// toSoftware runs from the end of posting until the receiver has the message.
func (e estimate) toSoftware(size float64) float64 {
	v := e.values
	t := 2*v[latency] + e.delay + e.onWire(size)
	if size > v[inline] || e.Op == read {
		t += v[fetch] + min(size, v[fragment])*v[fragmentRate]
	}
	return t
}

func (e estimate) oneWay(size float64) float64 {
	t := e.post() + e.toSoftware(size)
	if e.handshakes(size) {
		return t + 2*(e.post()+e.toSoftware(32))
	} else if e.MPI {
		return t + 2*size*e.values[copying]
	}
	return t
}
