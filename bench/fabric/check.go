package fabric

import (
	"cmp"

	"github.com/ibchip/ibchip/bench/internal/subnet"
)

// Check is the verdict on the routes from every host to every other.
type Check struct {
	Routing string `json:"routing"` // the engine, or file for tables that were read
	// Adaptive says that switches choose among ports, and that the search for a credit loop covers every choice.
	Adaptive    bool  `json:"adaptive,omitempty"`
	Pairs       int64 `json:"pairs"` // ordered, of different hosts
	Unreachable int64 `json:"unreachable"`
	// UnreachableSamples is a few of those pairs, each with the hops that it does take.
	UnreachableSamples []Route `json:"unreachable_samples"`
	ForwardingLoops    int     `json:"forwarding_loops"` // LIDs whose packets go round for ever
	// CreditLoop says that buffers can wait on each other in a circle when all traffic is on one VL.
	CreditLoop bool `json:"credit_loop"`
	// Cycle is one such circle. Each hop's output is cabled to the next one's input, and the last to the first.
	Cycle []Hop `json:"cycle"`
}

// OK reports whether every host reaches every other, with no credit loop.
func (c Check) OK() bool { return c.Unreachable == 0 && !c.CreditLoop }

// Check follows the tables from every host to every LID of every other.
func (f *Fabric) Check() (Check, error) {
	tables, err := f.routes()
	if err != nil {
		return Check{}, err
	}
	t := f.topology
	report := subnet.CheckTables(t, tables)
	check := Check{
		Routing: cmp.Or(string(tables.Engine), fromFile), Adaptive: tables.Adaptive != nil, Pairs: report.Pairs, Unreachable: report.Unreachable, UnreachableSamples: []Route{},
		ForwardingLoops: report.ForwardingLoops, CreditLoop: len(report.CreditLoop) > 0, Cycle: []Hop{},
	}
	for _, pair := range report.UnreachableSamples {
		from, to := &t.Hosts[pair.Source], &t.Hosts[pair.Destination]
		route, err := f.trace(tables, Address{from.Name, uint16(from.LID)}, Address{to.Name, uint16(pair.DLID)})
		if err != nil {
			return Check{}, err
		}
		check.UnreachableSamples = append(check.UnreachableSamples, route)
	}
	peers, cycle := t.Peers(), report.CreditLoop
	for i, channel := range cycle {
		before := cycle[(i+len(cycle)-1)%len(cycle)]
		in := peers[before.Switch][before.Port].Port
		check.Cycle = append(check.Cycle, f.hop(subnet.Hop{Switch: channel.Switch, In: in, Out: channel.Port}))
	}
	return check, nil
}
