package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
)

// version1 must read in every release.
const version1 = `ibchip-trace 1
timing 1
scenario
  chip: {ports: 2}
cycle node port vl event packet
0 "a \"b\"" 1 0 transmit "a:#\x1b":17 head=0 tail=9 fctbs=65 fccl=1 len=26 slid=1 dlid=2 sl=0 op=0x24 qp=2 psn=0 pad=0 flags=grh,last raw=0xff flow=0
3 switch0 1 15 drop host0:0 reason=vl15-full level=0
3 switch0 2 0 credit-in - fccl=4095
end events=3 cycles=9 status=deadlock
`

// rewrite reads a trace and writes it again.
func rewrite(text, name string) (string, error) {
	r, err := NewReader(strings.NewReader(text), "t")
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	w := NewWriter(&out, name, r.Header)
	for e := (Event{}); err == nil; {
		if err = r.Next(&e); err == nil {
			err = w.Write(&e)
		}
	}
	if errors.Is(err, io.EOF) && !errors.As(err, new(*Error)) {
		err = w.Close(r.End)
	}
	return out.String(), err
}

func TestOrdinarySpellingsReadAlike(t *testing.T) {
	zipped, err := rewrite(version1, "t.GZ")
	require.NoError(t, err)
	require.NotContains(t, zipped, magic+" 1\ntiming 1\nscenario\n  chip: {ports: 2}\n")
	for _, text := range []string{
		version1, zipped, "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n"), strings.TrimSpace(version1),
		strings.ReplaceAll(version1, "\n", "\r"), strings.ReplaceAll(version1, "3 switch0", "3\u00a0switch0"),
		strings.ReplaceAll(version1, "\n3 switch0 ", "\n\n # n\xf6te\n   3\tswitch0   "),
		strings.NewReplacer("fccl=4095", "fccl=  0xfff", "host0:0", "host0:  0").Replace(version1),
	} {
		got, err := rewrite(text, "t")
		require.NoError(t, err, text)
		assert.Equal(t, version1, got)
	}
}

func TestNoPrefixReads(t *testing.T) {
	zipped, err := rewrite(version1, "t.gz")
	require.NoError(t, err)
	for _, whole := range []string{strings.TrimSpace(version1), zipped} {
		for n := range len(whole) {
			_, err := rewrite(whole[:n], "t")
			require.ErrorAs(t, err, new(*Error), "%q", whole[:n])
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"trace 1", "trace 2", "t:1: the trace has format version 2"},
		{"fccl=4095", "fccl=4096", "t:8: fccl is \"4096\""},
		{"3 switch0 2", "3 sw\xeftch0 2", "t:8: the line has a character that is not UTF-8; save"},
		{"level=0", "lvl=0", `"lvl" is not a field`},
		{"level=0", "level=0 level=0", "twice"},
		{"3 switch0 2", "2 switch0 2", "order of time"},
		{"deadlock", "interrupted", "interrupted"},
		{"level=0", strings.Repeat("x", maxLine), "longer than"},
		{version1[strings.Index(version1, "0 \"a"):], "end events=0 status=ok", "no events"},
	} {
		_, err := rewrite(strings.Replace(version1, c[0], c[1], 1), "t")
		assert.ErrorContains(t, err, c[2])
	}
}

func TestAMemorysEventsReadAsWritten(t *testing.T) {
	net := &sim.Network{Switches: []sim.Switch{{Name: "switch0"}}, Hosts: []sim.Host{{Name: "host0"}}}
	for line, m := range map[string]sim.Event{
		"3 switch0 2 1 store host0:0 in=4 memory=row done=9 level=64": {Kind: sim.Store, In: 4, Memory: sim.RowBuffer, Done: 9, Level: 64},
		"3 switch0 2 1 store host0:0 in=0 memory=memory level=128":    {Kind: sim.Store, Memory: sim.CentralMemory, Level: 128},
		"3 switch0 2 1 free host0:0 in=4 memory=crosspoint level=0":   {Kind: sim.Free, In: 4, Memory: sim.CrosspointBuffer},
	} {
		m.Cycle, m.Port, m.VL = 3, 2, 1
		written, read := FromModel(net, &m), Event{}
		assert.Equal(t, line, written.String())
		require.NoError(t, read.Parse(line))
		assert.Equal(t, written, read)
	}
	assert.ErrorContains(t, new(Event).Parse("3 switch0 2 1 free host0:0 memory="), "not a value of memory")
}

func TestEveryFlagHasAName(t *testing.T) {
	assert.Equal(t, packet.InOrder, packet.Flags(1)<<(len(flagNames)-1))
	assert.Equal(t, "last,bad-end", Flags.Format(int64(packet.EndOfMessage|packet.BadEnd)))
}

func TestDocsStateTheRevisionAndEveryField(t *testing.T) {
	timing, err := os.ReadFile("../../../docs/timing.md")
	require.NoError(t, err)
	assert.Contains(t, string(timing), fmt.Sprintf("**timing revision %d**", sim.TimingRevision))
	page, err := os.ReadFile("../../../docs/reference/traces.md")
	require.NoError(t, err)
	for f := range Fields {
		assert.Contains(t, string(page), "`"+f.String()+"`")
	}
}

func FuzzReader(f *testing.F) {
	f.Add(version1)
	f.Add("ibchip-trace 1\n" + columns + "\n  7 s 1 0 receive h:  1 len= 26\nend events=1 status=ok")
	f.Fuzz(func(t *testing.T, text string) {
		once, err := rewrite(text, "t")
		if err != nil {
			require.ErrorAs(t, err, new(*Error))
			return
		}
		twice, err := rewrite(once, "t")
		require.NoError(t, err)
		_, events, _ := strings.Cut(once, "\n"+columns+"\n")
		require.True(t, strings.HasSuffix(twice, events))
	})
}

func TestTheStimulusLine(t *testing.T) {
	read := func(line string) (*Reader, error) {
		return NewReader(strings.NewReader("ibchip-trace 1\n"+line+"\n"+columns+"\n"), "t")
	}
	for _, s := range []Stimulus{{Export: 2}, {Lockstep: "leaf0"}, {Lockstep: "rack 1"}} {
		r, err := read(s.String())
		require.NoError(t, err)
		assert.Equal(t, s, r.Header.Stimulus)
	}
	for _, line := range []string{"stimulus", "stimulus export", "stimulus export timing=0", "stimulus lockstep", "stimulus lockstep a b"} {
		_, err := read(line)
		assert.ErrorContains(t, err, "t:2: the stimulus line is damaged", line)
	}
}
