package sim

import "github.com/ibchip/ibchip/internal/units"

// Demand is part of what one traffic entry offers in the long run: each host of From
// spreads it evenly over the hosts of To but itself. Nobody changes the lists.
type Demand struct {
	Entry    string
	From, To []int       // To is in ascending order
	DLIDs    []units.LID // of the hosts of To; nil for multicast
	Load     float64     // each sender's whole load, as a share of its link
	Ceiling  float64     // the most of that share that the best of their adapters can send; 0 for no limit
	Share    float64     // of that load which is in this demand
	Group    units.LID   // if not 0, each packet goes to all of To, by this multicast LID
	SL       units.SL
	Length   units.Bytes // of the entry's longest packet
}
