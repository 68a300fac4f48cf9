package hca

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// fanOut has host 0 send two messages to host 1 and one to host 2. It notes when its messages complete.
type fanOut struct {
	workload.List
	completions []units.Tick
}

func (f *fanOut) Sent(_ workload.Message, now units.Tick) { f.completions = append(f.completions, now) }
func (f *fanOut) Received(_ workload.Message, now units.Tick) {
	f.completions = append(f.completions, now)
}
func (f *fanOut) Done() bool { return len(f.completions) > 0 }

func init() {
	workload.Register("fan-out", func(c workload.Config) (*fanOut, error) {
		f := &fanOut{}
		for _, to := range []int{1, 1, 2} {
			if c.Host == 0 {
				f.Messages = append(f.Messages, workload.Timed{Message: workload.Message{To: to, Size: 512}})
			}
		}
		return f, nil
	})
}

func TestDestinationsTakeTurnsAndCompletionsComeOnTime(t *testing.T) {
	s := newSet(t, "{chip: {ports: 3, mtu: 256}, host: {latency: 7ns}, traffic: [{workload: fan-out}]}", Options{})
	sent := drain(t, &s.adapters[0], 0, 10)
	assert.Equal(t, []units.LID{2, 3, 2, 3, 2, 2}, field(sent, func(p *packet.Packet) units.LID { return p.DLID }))
	for i := range sent {
		if sent[i].DLID == 2 {
			s.adapters[1].Deliver(units.Cycle(100+i), units.Cycle(100+i).Tick(), &sent[i])
		}
	}
	assert.NoError(t, s.RunWorkloads(200))

	completions := func(host int) []units.Tick { return s.registered[host].guard.Workload.(*fanOut).completions }
	const wireTime = (256 + 26 + 2) * 20
	assert.Equal(t, []units.Tick{2000 + wireTime, 3000 + wireTime, 5000 + wireTime}, completions(0))
	assert.Equal(t, []units.Tick{109_000, 112_000}, completions(1))
	assert.Equal(t, []int{2}, s.NotDone(0), "its message never came")
}
