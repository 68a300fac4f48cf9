package analysis

import (
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/internal/units"
)

// unknownCore is a switch whose inside cannot be seen: a user's own node, or a new core that has no rules yet.
type unknownCore struct{}

// heldUse stands for the use of whatever holds packets in such a switch. Only a resource that is nearly full is named before it.
const heldUse = 0.95

func (unknownCore) addOutputLimits(*survey, measure.Lane, *limits) {}

// addInputLimits blames the inside for a long wait, but not for the time in which the output lacked credit.
func (unknownCore) addInputLimits(_ *survey, in, worst measure.Lane, all *limits) {
	if inputWait(in) > in.PacketTime() {
		all.add(insideModel, heldUse*(1-worst.Stall()), worst, in)
	}
}

func (unknownCore) tooSmall(limited) *finding                   { return nil }
func (unknownCore) felt(out *laneUse, in *measure.Port) float64 { return out.felt(int(in.Number)) }
func (unknownCore) deeperIn(*survey, measure.Lane) backlog      { return backlog{} }
func (unknownCore) behind(measure.Lane) evidence                { return nil }
func (unknownCore) buffer(in measure.Lane) units.Bytes          { return in.Peer.Settings().Input[in.VL] }
func (unknownCore) idleStay(in measure.Lane) float64            { return in.WireTime(in.MeanLength()) }
