package lockstep

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// outbox puts what the design sends on the engine's wires, as a rule in the same cycle.
//
// A design may cut a packet off at a PktLen that is too small. The engine has by then begun to send
// the whole packet, so its wire falls behind the design's. What follows waits here until the wire has been idle.
type outbox struct {
	behind []lateWire
	active units.Cycle // the last in which a wire was behind
}

type lateWire struct {
	port  units.Port
	queue []sending
	idle  bool // it had nothing to send in the latest cycle
}

// sending is a packet or an update.
type sending struct {
	frame     *sim.Frame // nil for an update
	update    sim.Update // a packet has only its VL
	notBefore units.Cycle
}

func (s sending) send(ports sim.Ports, now units.Cycle, port units.Port) {
	if s.frame == nil {
		ports.SendUpdate(now, port, s.update)
	} else {
		ports.Send(now, port, s.update.VL, s.frame)
	}
}

func (o *outbox) put(ports sim.Ports, now units.Cycle, port units.Port, s sending) {
	i := slices.IndexFunc(o.behind, func(w lateWire) bool { return w.port == port })
	if i < 0 {
		if s.frame == nil || s.frame.Flags&packet.BadLength == 0 {
			s.send(ports, now, port)
			return
		}
		i, o.behind = len(o.behind), append(o.behind, lateWire{port: port})
	}
	o.behind[i].queue = append(o.behind[i].queue, s)
	o.behind[i].flush(ports, now)
}

// step must be called as each cycle begins, while a wire is behind.
func (o *outbox) step(ports sim.Ports, now units.Cycle) {
	o.behind, o.active = slices.DeleteFunc(o.behind, func(w lateWire) bool { return w.idle }), now
	for i := range o.behind {
		o.behind[i].flush(ports, now)
	}
}

func (w *lateWire) flush(ports sim.Ports, now units.Cycle) {
	w.idle = len(w.queue) == 0 && ports.WireFree(now, w.port)
	for len(w.queue) != 0 && w.queue[0].notBefore <= now && ports.WireFree(now, w.port) {
		w.queue[0].send(ports, now, w.port)
		w.queue = w.queue[1:]
	}
}
