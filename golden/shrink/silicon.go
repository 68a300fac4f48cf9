package shrink

import (
	"reflect"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// sameSilicon reports whether two networks' switches differ only in what is programmed at run time.
// A design is compiled once, so every candidate must have the silicon of the original.
func sameSilicon(a, b *sim.Network) bool {
	return a.Clock == b.Clock && slices.EqualFunc(a.Switches, b.Switches, func(a, b sim.Switch) bool {
		return reflect.DeepEqual(coreOf(a), coreOf(b)) && slices.EqualFunc(a.Ports, b.Ports, sameBuffers)
	})
}

// coreOf returns a switch without its ports and tables.
func coreOf(s sim.Switch) sim.Switch {
	s.Ports, s.LFT, s.MFT, s.Adaptive, s.Reroutes = nil, nil, nil, sim.Adaptive{}, nil
	s.Aggregator = nil // a network has one only while a collective uses it
	return s
}

func sameBuffers(a, b *sim.PortSettings) bool {
	same := func(a, b sim.Bytes) bool { return a == b || a == 0 || b == 0 } // a VL that is not operational has size 0
	return slices.EqualFunc(a.Input[:], b.Input[:], same) && slices.EqualFunc(a.Egress[:], b.Egress[:], same) &&
		reflect.DeepEqual(a.Shared, b.Shared)
}
