package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Validate reports the first thing that no engine could simulate.
func (n *Network) Validate() error {
	if err := within("clock in Hz", n.Clock, MinClock, MaxClock); err != nil {
		return err
	}
	for i := range n.Switches {
		if err := n.Switches[i].validate(); err != nil {
			return fmt.Errorf("%s: %w", n.Switches[i].Name, err)
		}
	}
	cabled := make([][]bool, n.HostNode(len(n.Hosts))) // by node and port, from port 1
	for i := range n.Switches {
		cabled[i] = make([]bool, len(n.Switches[i].Ports))
	}
	for h := range n.Hosts {
		cabled[n.HostNode(h)] = make([]bool, 1)
	}
	for i := range n.Links {
		l := &n.Links[i]
		for _, e := range l.Ends {
			if !n.has(e) {
				return fmt.Errorf("a link ends at port %d of node %d, which does not exist", e.Port, e.Node)
			}
			if err := n.validateEnd(l, e, cabled[e.Node][e.Port-1]); err != nil {
				return fmt.Errorf("%s port %d: %w", n.Name(e.Node), e.Port, err)
			}
			cabled[e.Node][e.Port-1] = true
		}
	}
	for h := range n.Hosts {
		if !cabled[n.HostNode(h)][0] {
			return fmt.Errorf("%s has no cable", n.Hosts[h].Name)
		}
		if d := n.Hosts[h].Drain; d != (units.Rate{}) && (d.Bits <= 0 || d.Seconds <= 0) {
			return fmt.Errorf("%s drains %d bits every %d s; both must be above 0", n.Hosts[h].Name, d.Bits, d.Seconds)
		}
		if err := validateIntervals(n.Hosts[h].Pauses); err != nil {
			return fmt.Errorf("pauses of %s: %w", n.Hosts[h].Name, err)
		}
	}
	return n.validateOutages()
}

func (n *Network) has(e End) bool {
	if e.Node < 0 || e.Node >= n.HostNode(len(n.Hosts)) || e.Port < 1 {
		return false
	}
	if n.IsSwitch(e.Node) {
		return int(e.Port) <= len(n.Switches[e.Node].Ports)
	}
	return e.Port == 1
}

func (s *Switch) validateTables() error {
	ascending := func(ports []units.Port) error {
		for i, p := range ports {
			if p < 1 || int(p) > len(s.Ports) || (i > 0 && p <= ports[i-1]) {
				return fmt.Errorf("port %d is missing or out of order", p)
			}
		}
		return nil
	}
	for lid, members := range s.MFT {
		if err := ascending(members); err != nil {
			return fmt.Errorf("multicast LID %#x: %w", uint16(lid), err)
		}
	}
	for i, ports := range s.Adaptive.Groups {
		if err := ascending(ports); err != nil {
			return fmt.Errorf("adaptive group %d: %w", i, err)
		}
	}
	if a := &s.Adaptive; len(a.Group) != 0 && int(slices.Max(a.Group)) >= len(a.Groups) {
		return fmt.Errorf("adaptive group %d does not exist", slices.Max(a.Group))
	}
	return within("length of the forwarding table", len(s.LFT), 0, int(units.FirstMulticastLID))
}

func (s *Switch) validate() error {
	return cmp.Or(
		s.validateTables(),
		s.validateReroutes(),
		validatePool(s.Shared),
		within("ports", len(s.Ports), MinPorts, MaxPorts),
		within("datapath", s.Datapath, 1, MaxDatapath),
		within("pipeline", s.Pipeline, 0, MaxPipeline),
		s.validateOrganisation(),
	)
}

func (n *Network) validateEnd(l *Link, e End, cabled bool) error {
	switch {
	case cabled:
		return errors.New("it has two cables")
	case !n.IsSwitch(l.Ends[0].Node) && !n.IsSwitch(l.Ends[1].Node):
		return errors.New("it is cabled to another host")
	case n.Settings(e) == nil:
		return errors.New("it has no settings")
	case l.Rate.Bits <= 0 || l.Rate.Seconds <= 0:
		return errors.New("its link has no rate")
	case !slices.Contains([]units.Bytes{256, 512, 1024, 2048, 4096}, l.MTU):
		return fmt.Errorf("MTU is %d; it must be 256, 512, 1024, 2048 or 4096", l.MTU)
	case l.CreditBlock&(l.CreditBlock-1) != 0:
		return fmt.Errorf("credit block is %d; it must be a power of two", l.CreditBlock)
	}
	s := n.Settings(e)
	return cmp.Or(
		validatePool(s.Shared),
		s.validateLifetimesAndMarking(),
		l.Errors.validate(),
		within("VLs", l.VLs, 1, MaxDataVLs),
		within("framing", l.Framing, 0, MaxFraming),
		within("packet spacing", l.PacketSpacing, 0, serdes.MaxPacketSpacing),
		within("credit block", l.CreditBlock, MinCreditBlock, MaxCreditBlock),
		within("update blocks", l.UpdateBlocks, MinUpdateBlocks, CreditLimit),
		within("update timeout in ps", l.UpdateTimeout, 0, units.Second),
		within("cable delay in ps", l.Cable, 0, units.Second),
		within("PHY latency in ps", l.PHY, 0, units.Second),
		within("FEC latency in ps", l.FEC, 0, units.Second),
		within("entries of a VL table", max(len(s.VLArb.High), len(s.VLArb.Low)), 0, MaxVLArbEntries),
		within("smallest buffer", min(slices.Min(s.Input[:]), slices.Min(s.Egress[:])), 0, MaxBuffer),
		within("largest buffer", max(slices.Max(s.Input[:]), slices.Max(s.Egress[:])), 0, MaxBuffer),
	)
}

func validatePool(p Pool) error {
	if p.Policy != "" && !slices.Contains(buffers.Policies(), p.Policy) {
		return fmt.Errorf("a shared pool names the policy %q, and those registered are %v", p.Policy, buffers.Policies())
	}
	if p.Size > 0 && p.Policy == "" && p.Cap == 0 && p.Alpha == 0 {
		return errors.New("a shared pool needs a cap or an alpha")
	}
	return cmp.Or(
		within("shared pool", p.Size, 0, MaxPool),
		within("cap of a shared pool", p.Cap, 0, MaxPool),
		within("alpha of a shared pool in 1024ths", p.Alpha, 0, MaxAlpha),
	)
}

func within[T ~int | ~int32 | ~int64](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d; it must be %d to %d", name, value, least, most)
	}
	return nil
}
