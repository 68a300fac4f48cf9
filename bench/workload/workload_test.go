package workload_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/golden/reference"
)

// client keeps some requests of random sizes open, and answers those of others. It panics if the adapter breaks its contract.
type client struct {
	workload.Config
	Open, Requests int // params; 0 requests for no end
	Sink           *int

	now             sim.Tick
	answers         []workload.Message
	asked, answered int
	unsent          map[workload.Message]int
}

const isAnswer = 1 << 40 // the rest of a tag is the message's size

func newClient(c workload.Config) (*client, error) {
	w := &client{Config: c, Open: 1, now: c.Start, unsent: map[workload.Message]int{}}
	return w, c.Decode(w)
}

func (c *client) must(holds bool, now sim.Tick) {
	if !holds || now < c.now {
		panic(fmt.Sprint("the contract is broken at host ", c.Host, " at tick ", now))
	}
	c.now = now
}

func (c *client) Next(now sim.Tick) (m workload.Message, at sim.Tick) {
	c.must(true, now)
	switch {
	case len(c.answers) > 0:
		m, c.answers = c.answers[0], c.answers[1:]
	case c.asked-c.answered == c.Open || c.asked == c.Requests && c.Requests != 0 || c.Sink != nil && *c.Sink == c.Host:
		return m, workload.Never
	case now%7 != 0: // it thinks for a moment
		return m, now + 7 - now%7
	default:
		c.asked++
		m = workload.Message{To: (c.Host + 1 + c.Rand.IntN(len(c.To)-1)) % len(c.To), Size: 1 + sim.Bytes(c.Rand.IntN(9000))}
		m.Tag = uint64(m.Size)
		if c.Sink != nil {
			m.To = *c.Sink
		}
	}
	m.From = c.Host
	c.unsent[m]++
	return m, now
}

func (c *client) Sent(m workload.Message, now sim.Tick) {
	c.must(c.unsent[m] > 0, now)
	c.unsent[m]--
	if c.unsent[m] == 0 {
		delete(c.unsent, m)
	}
}

func (c *client) Received(m workload.Message, now sim.Tick) {
	c.must(m.To == c.Host && m.From != c.Host && m.Tag%isAnswer == uint64(m.Size), now)
	if m.Tag >= isAnswer {
		c.answered++
	} else {
		c.answers = append(c.answers, workload.Message{To: m.From, Size: 8, Tag: isAnswer + 8})
	}
}

type finiteClient struct{ *client }

func (c finiteClient) Done() bool { return c.answered == c.asked && len(c.unsent) == 0 }

// faulty has host 1 do what its params say, from tick 5000 on.
type faulty struct {
	workload.OpenLoop
	workload.Message
	After sim.Tick
	Waits bool
	host  int
}

func (f *faulty) Next(now sim.Tick) (workload.Message, sim.Tick) {
	switch {
	case f.host != 1 || f.Waits:
		return f.Message, math.MaxInt64
	case now < 5000:
		return f.Message, 5000
	}
	return f.Message, now + f.After
}

func (f *faulty) Done() bool { return f.host != 1 }

func init() {
	workload.Register("endless", newClient)
	workload.Register("finite", func(c workload.Config) (finiteClient, error) {
		w, err := newClient(c)
		return finiteClient{w}, err
	})
	workload.Register("faulty", func(c workload.Config) (*faulty, error) {
		f := &faulty{Message: workload.Message{Size: 8}, host: c.Host}
		return f, c.Decode(f)
	})
	workload.Register("listed", func(c workload.Config) (*workload.List, error) {
		if c.Host != 0 {
			return &workload.List{}, nil
		}
		return &workload.List{Messages: []workload.Timed{{Message: workload.Message{To: 1, Size: 10_000}, At: c.Start + 40_000}}}, nil
	})
	workload.Register("nil", func(workload.Config) (*client, error) { return nil, nil })
	workload.Register("hidden", func(workload.Config) (workload.Workload, error) { return &workload.List{}, nil })
	workload.Register("choosy", func(c workload.Config) (*workload.Echo, error) {
		if c.Host == 2 {
			return nil, errors.New("no room here")
		}
		return &workload.Echo{}, nil
	})
}

func try(t *testing.T, text string, o bench.Options) (*bench.Result, error) {
	s, err := bench.Parse("test.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return bench.Run(t.Context(), s, o)
}

func run(t *testing.T, text string, o bench.Options) *bench.Result {
	t.Helper()
	r, err := try(t, text, o)
	require.NoError(t, err)
	r.Perf = bench.Perf{}
	return r
}

func TestWorkersAndEnginesGiveTheSameResults(t *testing.T) {
	const text = `
chip: {ports: 4, mtu: 1024}
fabric: {topology: fat-tree, levels: 2, hosts: 8%s}
host: {latency: 3.3ns}
reliable: {timeout: 20us} # the reference model steps through every cycle of it
traffic: [{workload: finite, op: %s, start: 200ns, params: {open: 4, requests: 12}}]
%s`
	const lossy, paced = "link: {speed: QDR, ber: 3e-6}", "congestion_control: {enabled: true, threshold: 15, ccti_increase: 8}"
	for _, c := range [][3]string{
		{"", "uc-send", ""}, {"", "ud-send", paced}, {", lmc: 1", "uc-send", paced}, {", adaptive: true", "uc-send", ""},
		{"", "send", lossy}, {"", "rdma-write", paced}, {"", "rdma-read", lossy}, {", adaptive: true", "rdma-read", ""},
	} {
		text := fmt.Sprintf(text, c[0], c[1], c[2])
		want := run(t, text, bench.Options{Workers: 1, Check: true})
		entry := want.Traffic[0]
		assert.Equal(t, bench.StatusOK, want.Status, text)
		assert.EqualValues(t, 8*12*2, entry.MessagesCompleted, text)
		assert.Equal(t, c[2] == lossy, entry.RetransmittedPackets > 0, text)
		assert.Equal(t, c[2] == paced, entry.CongestionControl != nil && entry.CongestionControl.Paused > 0, text)
		assert.Equal(t, want, run(t, text, bench.Options{Workers: 3}), text)
		// The reference asks the hosts for their offers at other times.
		assert.Equal(t, want.Traffic, run(t, text, bench.Options{Workers: 1, Engine: reference.NewEngine}).Traffic, text)
	}
}

func TestAWorkloadGoesOnAfterATimeoutOfHours(t *testing.T) {
	r := run(t, `
chip: {ports: 4}
reliable: {timeout: 31}
events: [{at: 0ns, link_down: 1}, {at: 1us, link_up: 1}]
traffic: [{workload: finite, op: send, params: {open: 1, requests: 3}}]`, bench.Options{})
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.EqualValues(t, 4*3*2, r.Traffic[0].MessagesCompleted)
	assert.Greater(t, r.Window.LengthNS, 8796e9)
}

func TestAWorkloadGetsTheFiguresOfTheSamePattern(t *testing.T) {
	const text = "{chip: {ports: 2}, traffic: [{name: a, from: 0, to: 1, sl: 2, op: rdma-write, %s}]}"
	got := run(t, fmt.Sprintf(text, "workload: listed, start: 10ns"), bench.Options{})
	want := run(t, fmt.Sprintf(text, "size: 10000, messages: 1, start: 50ns"), bench.Options{})
	assert.Equal(t, want.Cycles, got.Cycles)
	assert.Equal(t, want.Ports, got.Ports)
	assert.Equal(t, want.Traffic[0].Latency, got.Traffic[0].Latency)
	assert.Equal(t, want.Traffic[0].Reliable, got.Traffic[0].Reliable)
}

func TestAnEndlessWorkloadSettlesAndGetsAVerdict(t *testing.T) {
	const text = "{chip: {ports: 6}, traffic: [{workload: endless, params: {open: 64, sink: 2}}]}"
	r := run(t, text, bench.Options{})
	assert.True(t, r.Settled, r.Unsettled)
	assert.Empty(t, r.Warnings)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, r.Bottleneck)
	assert.Contains(t, r.Bottleneck, "host2")
	for _, s := range r.Traffic[0].Sources {
		if s.Host != 2 {
			assert.InDelta(t, 0.2, s.Throughput, 0.02)
			assert.InDelta(t, s.Throughput, s.Offered, 0.02, "it sends only as fast as it gets answers")
		}
	}
	// The filled-in scenario has the window that was found.
	assert.Equal(t, r.Traffic, run(t, string(r.Scenario), bench.Options{}).Traffic)
}

func TestTheFilledInScenarioHasTheKeysOnlyIfTheyAreUsed(t *testing.T) {
	entry := func(keys string) string {
		var filled struct{ Traffic []json.RawMessage }
		require.NoError(t, json.Unmarshal(run(t, "{chip: {ports: 2}, traffic: [{name: a, "+keys+"}]}", bench.Options{}).Scenario, &filled))
		return strings.Join(strings.Fields(string(filled.Traffic[0])), "")
	}
	const rest = `"from":"0-1","to":"0-1","sl":0,"start":"0ns","op":"uc-send"}`
	assert.JSONEq(t, `{"name":"a","workload":"finite","params":{"requests":2},`+rest, entry("workload: finite, params: {requests: 2}"))
	assert.JSONEq(t, `{"name":"a","workload":"listed",`+rest, entry("workload: listed"))
	assert.NotRegexp(t, "workload|params", entry("messages: 1"))
}

func TestOneParamCanBeOverridden(t *testing.T) {
	s, err := bench.Parse("test", []byte("{chip: {ports: 2}, traffic: [{name: a, workload: finite, params: {open: 2, requests: 1}}]}"), "traffic.a.params.requests=3")
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	assert.EqualValues(t, 2*3*2, r.Traffic[0].MessagesCompleted)
	assert.Contains(t, string(r.Scenario), `"open":2`)
}

func TestAFaultyWorkloadEndsTheRunWithAnError(t *testing.T) {
	const at = "traffic.a: workload faulty at host 1, at tick 5000: "
	for keys, want := range map[string]string{
		"faulty, params: {to: 4}":                      at + "it sent a message to host 4, which does not exist",
		"faulty, params: {to: -1}":                     at + "it sent a message to host -1, which does not exist",
		"faulty, params: {to: 1}":                      at + "it sent a message to its own host",
		"faulty, to: 1-3":                              at + "it sent a message to host 0, which is not in the entry's to",
		"faulty, from: 2":                              at + "it sent a message, but the host is not in the entry's from",
		"faulty, params: {size: 0}":                    at + "it sent a message of 0 bytes",
		"faulty, params: {size: 3000000000}":           at + "it sent a message of 3000000000 bytes",
		"faulty, params: {after: -1}":                  at + "Next returned the time 4999, which is in the past",
		"faulty, params: {after: 1000000000000000000}": at + "Next returned the time 1000000000000005000, which is beyond the end of the longest run",
		"faulty, op: send":                             at + "more than 1048576 of its messages wait to be sent",
		"faulty, params: {after: 1}":                   "Next was called 1048576 times in a row with no message sent or received",

		"faulty, params: {sise: 1}":   `test.yaml:1: traffic.a.workload: faulty at host 0: params: unknown field "sise"`,
		"faulty, params: {size: big}": "it takes a value of type int64, and was given a string",
		"faulty, params: 3":           "traffic.a.params: expected keys with values",
		"faulty, load: 0.5":           "traffic.a.load: it does not apply to a workload",
		"falty":                       `"falty" is not known; did you mean faulty?`,
		"nil":                         "its constructor returned nil and no error",
		"hidden":                      "declare the result as *workload.List",
		"choosy":                      "traffic.a: workload choosy at host 2: no room here",
	} {
		_, err := try(t, "{chip: {ports: 4}, traffic: [{name: a, workload: "+keys+"}]}", bench.Options{})
		assert.ErrorContains(t, err, want, keys)
	}
	_, err := try(t, "traffic: [{params: {a: 1}}]", bench.Options{})
	assert.ErrorContains(t, err, "it applies only with workload")
}

func TestAWorkloadThatWaitsForEverIsReportedAsStuck(t *testing.T) {
	for _, beside := range []string{"", ", {name: b, load: 0.1}"} {
		r := run(t, "{chip: {ports: 4}, traffic: [{name: a, workload: faulty, params: {waits: true}}"+beside+"]}", bench.Options{})
		assert.Equal(t, bench.StatusDeadlock, r.Status)
		assert.Equal(t, bench.CauseUnfinished, r.BottleneckCause)
		assert.Contains(t, r.Bottleneck, "the workload of a is not done at 1 host (1)")
	}

	const lossy = "{chip: {ports: 4}, link: {speed: QDR, ber: 5e-6}, run: {warmup: 0us, duration: 300us}, traffic: [{name: a, workload: %s}]%s}"
	r := run(t, fmt.Sprintf(lossy, "finite, params: {requests: 50}", ""), bench.Options{})
	assert.Equal(t, bench.StatusDeadlock, r.Status)
	assert.Equal(t, bench.CauseBitErrors, r.BottleneckCause)

	r = run(t, fmt.Sprintf(lossy, "finite, op: send, params: {requests: 50}", ", reliable: {retries: 0, timeout: 5us}"), bench.Options{})
	assert.Equal(t, bench.StatusFailed, r.Status)

	r = run(t, fmt.Sprintf(lossy, "endless", ""), bench.Options{})
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "its workload has stopped sending")
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "messages were lost")
}
