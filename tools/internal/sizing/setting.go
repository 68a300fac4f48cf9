package sizing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A setting is a key that a joint search sets, with the places at which no stronger layer overrides it.
type setting struct {
	key    string
	kind   *kind
	named  bool // by a --knob of its own, which gives all VLs one size
	places []sim.End
	listed int // the sizes in its list, or 0 if it has one value
}

// write returns KEY=VALUE, from one value or from one for each VL. Further VLs of a list repeat the last.
func (s *setting) write(values ...int64) string {
	if len(slices.Compact(slices.Clone(values))) == 1 {
		return s.key + "=" + s.kind.format(values[0])
	}
	texts := make([]string, s.listed)
	for vl := range texts {
		texts[vl] = s.kind.format(values[min(vl, len(values)-1)])
	}
	return s.key + "=[" + strings.Join(texts, ",") + "]"
}

// own returns the largest value that a network has at the setting's places.
func (s *setting) own(net *sim.Network, vls ...units.VL) (most int64) {
	for _, at := range s.places {
		for _, vl := range vls {
			most = max(most, s.kind.read(net, at, vl))
		}
	}
	return most
}

// vls returns the data VLs that any of the setting's places has.
func (s *setting) vls(net *sim.Network) (vls []units.VL) {
	most := 1
	for _, at := range s.places {
		switch {
		case s.kind.scope != eachSwitch:
			for most < sim.MaxDataVLs && net.Settings(at).Input[most] != 0 {
				most++
			}
		case s.kind.byVL:
			most = max(most, net.Switches[at.Node].DataVLs())
		}
	}
	for vl := range units.VL(most) {
		vls = append(vls, vl)
	}
	return vls
}

// sampled returns a scenario in which every setting has its kind's first sample, so that none limits another.
func sampled(s *bench.Scenario, settings []*setting) (*bench.Scenario, error) {
	var sets []string
	for _, one := range settings {
		first, _ := one.kind.samples()
		sets = append(sets, one.key+"="+first)
	}
	return s.With(sets...)
}

// locate finds the places of each setting, by changing it and seeing what changes in the network.
func locate(s *bench.Scenario, settings []*setting) error {
	base, err := sampled(s, settings)
	if err != nil {
		return fmt.Errorf("--knob: %w", err)
	}
	before := base.Network()
	for i, one := range settings {
		_, second := one.kind.samples()
		changed, err := base.With(one.key + "=" + second)
		if err != nil {
			return fmt.Errorf("--knob: %w", err)
		}
		after := changed.Network()
		one.places = slices.DeleteFunc(slices.Collect(one.kind.places(before)), func(at sim.End) bool {
			return one.kind.read(before, at, 0) == one.kind.read(after, at, 0)
		})
		if err := one.checkAgainst(settings[:i]); err != nil {
			return err
		}
		if one.kind.byVL && !one.named { // a port with no cable may have more VLs, and the list must cover it
			one.listed = len(one.vls(before))
			for one.listed < sim.MaxDataVLs && !accepts(base, one.key+"=["+strings.Repeat(second+",", one.listed-1)+second+"]") {
				one.listed++
			}
		}
	}
	return nil
}

// checkAgainst refuses a knob that sets nothing, or is another name for an earlier one.
func (s *setting) checkAgainst(earlier []*setting) error {
	if s.named && len(s.places) == 0 {
		return fmt.Errorf("--knob %s would change nothing: stronger layers or other knobs override it everywhere, or the chip does not use it; leave it out", quantity.Quote(s.key))
	}
	for _, other := range earlier {
		if other.kind == s.kind && len(s.places) > 0 && slices.Equal(other.places, s.places) {
			if !other.named {
				return fmt.Errorf("--knob %s has %s already; keep one of the two", AllMemories, quantity.Quote(s.key))
			}
			return fmt.Errorf("--knob %s sets the same as --knob %s; keep one", quantity.Quote(s.key), quantity.Quote(other.key))
		}
	}
	return nil
}
