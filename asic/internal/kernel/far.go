package kernel

import "github.com/ibchip/ibchip/internal/units"

// farWake is a wake-up beyond a calendar's Horizon.
type farWake[T any] struct {
	at     units.Cycle
	number uint64    // keeps the packets of one cycle in order
	packet *Entry[T] // or nil
	stage  Stage
}

// farHeap is a min-heap. It is written out because container/heap would allocate for each wake-up.
type farHeap[T any] struct {
	wakes  []farWake[T]
	pushed uint64
}

func (h *farHeap[T]) before(i, j int) bool {
	a, b := &h.wakes[i], &h.wakes[j]
	return a.at < b.at || a.at == b.at && a.number < b.number
}

func (h *farHeap[T]) push(w farWake[T]) {
	h.pushed++
	w.number = h.pushed
	h.wakes = append(h.wakes, w)
	for i := len(h.wakes) - 1; i > 0 && h.before(i, (i-1)/2); i = (i - 1) / 2 {
		h.wakes[(i-1)/2], h.wakes[i] = h.wakes[i], h.wakes[(i-1)/2]
	}
}

func (h *farHeap[T]) pop() farWake[T] {
	top, last := h.wakes[0], len(h.wakes)-1
	h.wakes[0] = h.wakes[last]
	h.wakes = h.wakes[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h.before(child+1, child) {
			child++
		}
		if !h.before(child, i) {
			break
		}
		h.wakes[i], h.wakes[child] = h.wakes[child], h.wakes[i]
	}
	return top
}
