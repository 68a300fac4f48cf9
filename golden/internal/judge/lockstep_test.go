package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

func lockstep(lines string) string { return withStimulus(foreign(lines), "lockstep switch0") }

func TestWhatMayBeInsideWhenARunEnds(t *testing.T) {
	const toPort3 = "1 0 receive h:5 len=250 dlid=3 sl=0"
	noCredit := repeat(4, "4 0 receive g:# P;2 0 transmit g:# P") + "4 0 credit-out - fccl=32;" + in0
	for _, c := range []struct{ text, want string }{
		{lockstep(in0), RuleLost},
		{lockstep(in0 + ";" + out0), RuleLeaked},
		{lockstep(noCredit), "some VLs hold packets that are stuck"},
		{lockstep(noCredit + ";" + toPort3), "legal"},
		{lockstep(noCredit + ";" + strings.Replace(toPort3, "1 0", "1 1", 1)), "lost: packet h:5"},
	} {
		assert.Contains(t, outcome(t, c.text), c.want, c.text)
	}
}

func TestOnlyTheDesignsOwnSwitchNeedsRules(t *testing.T) {
	s, err := bench.Parse("test", []byte("{fabric: {topology: ring, switches: 3, hosts: 3}, links: [{hosts: 2, ber: 1e-3}]}"))
	require.NoError(t, err)
	chips := fate.Chips(s.Network())
	assert.Empty(t, chips[0].WithoutRules())
	assert.Contains(t, chips[2].WithoutRules(), "bit errors")

	for want, text := range map[string]string{
		"no such switch":   withStimulus(foreign(in0), "lockstep leaf7"),
		"all are of":       strings.Replace(lockstep(in0), "10 switch0", "10 host0", 1),
		"no rules for bit": strings.Replace(lockstep(in0), "  host:", "  link: {ber: 1e-3}\n  host:", 1),
	} {
		_, err := verifyText(t, text)
		assert.ErrorContains(t, err, want)
	}
}

// diary writes down what an observer is told.
type diary struct {
	Passive
	told []string
}

func (d *diary) note(what ...any) *Violation {
	d.told = append(d.told, strings.TrimSpace(fmt.Sprintln(what...)))
	return nil
}

func (d *diary) PacketIn(p *Packet) *Violation { return d.note("in", p.ID, p.Optional, p.Credit) }
func (d *diary) CopyOut(c Copy) *Violation     { return d.note("out", c.ID, c.To, c.Start, c.OutCredit) }
func (d *diary) Dropped(p Drop) *Violation     { return d.note("drop", p.ID, p.Reason, p.Now, p.Whole) }
func (d *diary) Updated(u Update) *Violation   { return d.note("update", u.Out, u.Limit, u.Sent) }
func (d *diary) Ended(End, *Report) *Violation { return Violated("mine", "at the end") }

func TestObserversAreToldEachFate(t *testing.T) {
	r, err := trace.NewReader(strings.NewReader(foreign(in0+" flags=bad-crc;"+in1+";2 0 transmit - P start=25;1 0 receive h:2 len=30 dlid=99 sl=0;"+
		"1 0 receive h:3 P flags=bad-length;2 0 credit-in - fccl=20;1 0 credit-out - fccl=29")), "test")
	require.NoError(t, err)
	scenario, err := r.Scenario()
	require.NoError(t, err)
	d := &diary{}
	s := NewSwitch(fate.Chips(scenario.Network())[0], d)
	for e := (trace.Event{}); r.Next(&e) == nil; {
		require.NoError(t, s.Take(&e, r.Line()))
		if e.Kind == sim.Transmit {
			assert.Equal(t, "h:1", e.Packet.String())
		}
	}
	report, err := s.Finish(Empty)
	assert.ErrorContains(t, err, "line 14, cycle 70, switch0")
	assert.EqualValues(t, 3, report.Dropped)
	assert.Equal(t, []string{
		"in h:0 true 16", "in h:1 false 12", "drop h:0 bad-crc 30 true", "out h:1 {2 0} 25 16", "in h:2 false 8", "drop h:2 no-route 40 true",
		"in h:3 true 7", "update false 20 4", "update true 29 13", "drop h:3 bad-length 70 true",
	}, d.told)
}
