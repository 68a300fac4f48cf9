package model

import "github.com/ibchip/ibchip/internal/units"

// Demand is what one traffic entry offers from one host to another, in the long run.
type Demand struct {
	Entry    string
	From, To int
	Load     float64 // the sender's whole load, as a share of its link
	Share    float64 // of that load which goes to To
	Copies   int     // hosts that get each packet: 1 unless it is multicast
	SL       units.SL
	Length   units.Bytes // of the entry's longest packet
}
