package closedform

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// PFCAssumptions says what PFCHeadroom takes for granted.
const PFCAssumptions = "By formula, not simulated: one lossless priority of IEEE 802.1Qbb, with this link's rate, cable, PHY and FEC, " +
	"RoCEv2 frames of its MTU, and a sender as slow to pause as IEEE 802.3 allows. " +
	"Headroom only prevents loss: it comes on top of the pause threshold, and cell rounding adds more."

const (
	roceHeaders = 66 // Ethernet, VLAN, IPv4, UDP, BTH, ICRC and FCS
	frameGap    = 20 // preamble and the gap between frames
	pauseFrame  = 64 + frameGap
)

// responseBounds is how long IEEE 802.3 lets a sender go on after a pause, in bit times.
var responseBounds = []struct{ gbps, bits float64 }{{10, 30_720}, {40, 60_416}, {100, 201_728}, {400, 463_360}}

// Headroom is what still arrives after a receiver decides to pause its sender.
type Headroom struct {
	Cable    units.Bytes `json:"cable_bytes"`    // there and back
	PHY      units.Bytes `json:"phy_fec_bytes"`  // there and back
	Frames   units.Bytes `json:"frames_bytes"`   // one ahead of the pause, the pause, and one just begun
	Response units.Bytes `json:"response_bytes"` // the sender's time to stop
}

// Total returns the whole headroom, per port and priority.
func (h Headroom) Total() units.Bytes { return h.Cable + h.PHY + h.Frames + h.Response }

// PFCHeadroom returns what Ethernet would need on a link. A rate between those
// of the standard takes the response time of the next one up, or of the fastest.
func PFCHeadroom(link *sim.Link) Headroom {
	gbps := link.Rate.Gbps()
	bytesIn := func(ns float64) units.Bytes { return units.Bytes(math.Round(ns * gbps / 8)) }
	var responseNS float64
	for _, bound := range responseBounds {
		responseNS = bound.bits / bound.gbps
		if bound.gbps >= gbps {
			break
		}
	}
	return Headroom{
		Cable:    bytesIn(2 * link.Cable.Nanoseconds()),
		PHY:      bytesIn(2 * (link.PHY + link.FEC).Nanoseconds()),
		Frames:   2*(link.MTU+roceHeaders+frameGap) + pauseFrame,
		Response: bytesIn(responseNS),
	}
}
