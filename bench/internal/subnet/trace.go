package subnet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// The ways in which Trace can fail, for errors.Is.
var (
	ErrUnknownLID     = errors.New("unknown LID")
	ErrNoRoute        = errors.New("no route")
	ErrForwardingLoop = errors.New("forwarding loop")
)

// Hop is a packet's way through one switch. Port 0 is the switch itself.
type Hop struct {
	Switch  int
	In, Out units.Port
}

// Trace follows the tables from the port with LID slid to that with dlid. Either
// may be a switch or an aggregation node. With an error it returns the hops so far.
func Trace(t *topology.Topology, lfts topology.LFTs, slid, dlid units.LID) ([]Hop, error) {
	peers := t.Peers()
	at, err := locate(t, peers, slid)
	if err != nil {
		return nil, err
	}
	goal, err := locate(t, peers, dlid)
	if err != nil {
		return nil, err
	}
	var hops []Hop
	for {
		s := int(at.Node)
		if i := slices.IndexFunc(hops, func(h Hop) bool { return h.Switch == s }); i >= 0 {
			var loop strings.Builder
			for _, h := range hops[i:] {
				fmt.Fprintf(&loop, "%q port %d -> ", t.Switches[h.Switch].Name, h.Out)
			}
			return hops, fmt.Errorf("%w from LID %d to LID %d: %s%q", ErrForwardingLoop, slid, dlid, &loop, t.Switches[s].Name)
		}
		out := lookUp(lfts, s, dlid)
		if out != units.NoPort {
			hops = append(hops, Hop{s, at.Port, out})
		}
		var why string
		switch {
		case out == units.NoPort:
			why = "has no entry for it"
		case goal == sim.End{Node: at.Node, Port: out}:
			return hops, nil
		case out == units.ManagementPort:
			why = "sends it to port 0, which is the switch itself"
		case int(out) >= len(peers[s]) || peers[s][out].Port == 0:
			why = fmt.Sprintf("sends it to port %d, which has no cable", out)
		case !t.IsSwitch(peers[s][out].Node):
			why = fmt.Sprintf("sends it to port %d, which leads to %q", out, t.Name(peers[s][out].Node))
		default:
			at = peers[s][out]
			continue
		}
		return hops, fmt.Errorf("%w from LID %d to LID %d: switch %q %s", ErrNoRoute, slid, dlid, t.Switches[s].Name, why)
	}
}

func lookUp(lfts topology.LFTs, s int, lid units.LID) units.Port {
	if s >= len(lfts) || int(lid) >= len(lfts[s]) {
		return units.NoPort
	}
	return lfts[s][lid]
}

// locate returns the switch port behind which a LID is.
func locate(t *topology.Topology, peers topology.Peers, lid units.LID) (sim.End, error) {
	unknown := fmt.Errorf("%w: no host or switch has LID %d", ErrUnknownLID, lid)
	if !assigned(lid) {
		return sim.End{}, unknown
	}
	for i := range t.Hosts {
		if h := &t.Hosts[i]; assigned(h.LID) && lid >= h.LID && int(lid-h.LID) < 1<<h.LMC {
			end := peers[t.HostNode(i)][1]
			if end.Port == 0 {
				return end, fmt.Errorf("%w: host %q has no cable", ErrNoRoute, h.Name)
			}
			return end, nil
		}
	}
	for i := range t.Switches {
		if s := &t.Switches[i]; s.LID == lid {
			return sim.End{Node: sim.NodeID(i)}, nil
		} else if s.Aggregation != nil && s.Aggregation.LID == lid {
			return sim.End{Node: sim.NodeID(i), Port: s.Aggregation.Port}, nil
		}
	}
	return sim.End{}, unknown
}
