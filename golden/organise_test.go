package golden_test

import (
	"math/rand/v2"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// organise gives all switches one random organisation, or each its own, and may add traffic that strains a core.
// It draws from a stream of its own, so that a seed keeps its other choices.
func (w *wiring) organise(random *rand.Rand, vls int) {
	r := &wiring{Rand: random}
	organisations := append(sim.Organisations(), sim.FlatCrossbar, sim.Tiled)
	if !r.chance(4) {
		organisations = []sim.Organisation{oneOf(r, organisations...)}
	}
	for i := range w.net.Switches {
		r.core(&w.net.Switches[i], oneOf(r, organisations...), vls)
	}
	if r.chance(3) {
		w.addIncast(r)
	}
	if r.chance(2) {
		w.addMulticast(r)
	}
}

// addIncast fills the buffers on the way to two hosts with short packets behind long ones.
func (w *wiring) addIncast(r *wiring) {
	for h := range w.scripts {
		s := &w.scripts[h]
		for range 60 {
			s.queues[0] = append(s.queues[0], packet.Packet{
				Source: int32(h), DLID: units.LID(1 + r.IntN(2)), Length: oneOf[units.Bytes](r, 26, 26, 26, 62, 1050),
			})
		}
		s.Advance(-1)
	}
}

func (w *wiring) addMulticast(r *wiring) {
	for _, s := range w.scripts {
		for _, q := range s.queues {
			for i := range q {
				if q[i].Flags&packet.IgnoreCredit == 0 && r.chance(3) {
					q[i].DLID = wiredGroup
				}
			}
		}
	}
}

// core draws the settings of every organisation, of which the chip keeps those of its own.
func (w *wiring) core(chip *sim.Switch, organisation sim.Organisation, vls int) {
	sizes := func() (s sim.Sizes) {
		for range oneOf(w, 1, vls) {
			s = append(s, oneOf[units.Bytes](w, 1300, 2400, 2400, 3000, 9000))
		}
		return s
	}
	ports := len(chip.Ports)
	chip.Organisation, chip.FanOut = organisation, !w.chance(4)
	chip.Cell, chip.Banks = oneOf[units.Bytes](w, 0, 0, 1, 48, 256, 400), oneOf(w, 0, 0, 1, 2, 7)
	if chip.Cell == 1 {
		chip.Banks *= 50 // or next to nothing would move
	}
	chip.Crosspoint, chip.Tiles = sizes(), sim.Tiles{Size: 1 + w.IntN(ports), Row: sizes(), Column: sizes()}
	for ports%chip.Tiles.Size != 0 {
		chip.Tiles.Size++
	}
	size := oneOf[units.Bytes](w, 0, 3000, 6000, 20*units.KiB)
	chip.Memory = oneOf(w,
		sim.Pool{Size: size, Cap: oneOf[units.Bytes](w, 300, 4000, units.MiB)},
		sim.Pool{Size: size, Alpha: oneOf[int64](w, 300, sim.AlphaOne, sim.MaxAlpha)})
	chip.Organise(ports)
}
