package flowfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

// Each holds two flows of 200,000 bytes to host 1, from hosts 2 and 3, at 2 s.
var formats = []string{
	"start_us source destination size_bytes\n2e6 2 1 200000\n2000000 3 1 200000\n",
	"My job\n# start (s)  src\tdst   size [B]\n  2  2\t1  200000 \n# one more of the same\n2 3 1 200000",
	"2s 2 1 200000B\n2s 3 1 200000B",
	"2\n2 1 3 100 200000 2.0\n3 1 3 100 200000 2.000\n\nFirst line: the count\n",
	"\ufeff# job\r\n2 \r\n2\t1\t3\t100\t200000\t2\r\n3\t1\t3\t100\t2e5\t2\r\n",
	"# job\nNodes 4\nConnections 2\nTriggers 0\n2->1 id 1 start 2000000000000 size 200000 prio 7\n3->1 prio 7 size 200000 start 2s # last\n",
}

func TestFormats(t *testing.T) {
	for _, text := range formats {
		table, bad := Read([]byte(text))
		require.Nil(t, bad, text)
		require.Len(t, table.Flows, 2, text)
		assert.Empty(t, table.Warnings, text)
		for i, f := range table.Flows {
			assert.Equal(t, []int64{int64(2 * units.Second), int64(2 + i), 1, 200000}, []int64{int64(f.Start), int64(f.From), int64(f.To), int64(f.Size)}, text)
			assert.Equal(t, strings.Contains(text, "100"), f.HasSL && f.SL == 3, text)
		}
	}
}

const (
	withIDs = "id,start_us,src,dst,size,depends_on\n"
	firing  = "0->1 start 0 size 1 recv_done_trigger 7\n"
	started = "1->2 trigger 7 size 1\n"
)

// In each, the third flow waits for the first two.
var gated = []string{
	withIDs + "a,0,0,1,1,\nb,0,0,1,1,-\nc,0,0,1,1,a b",
	withIDs + "flow 1,0,0,1,1\nflow 2,0,0,1,1,None\nc,0,0,1,1,\"['flow 1', 'flow 2']\"",
	withIDs + "1,0,0,1,1,\n2,0,0,1,1,\n3,0,0,1,1,1.0;2",
	"name start src dst size after\na 0 0 1 1\nb 0 0 1 1 -\nc 0 0 1 1 a,b",
	firing + firing + started + "trigger id 7 barrier count 2",
}

func TestGates(t *testing.T) {
	gates := func(text string) []Gate {
		table, bad := Read([]byte(text))
		require.Nil(t, bad, text)
		return table.Gates
	}
	both := []End{{Row: 0}, {Row: 1}}
	for _, text := range gated {
		assert.Equal(t, []Gate{{both, []Held{{2, 2}}}}, gates(text), text)
	}
	assert.Equal(t, []Gate{{both, []Held{{2, 1}, {3, 2}}}}, gates(firing+firing+started+started+"trigger id 7 multishot"))
	assert.Equal(t, []Gate{{[]End{{0, true}}, []Held{{1, 1}, {2, 1}}}}, gates("0->1 start 0 size 1 send_done_trigger 7\n"+started+started+"trigger id 7 oneshot"))
}

func TestRefusalsOfOtherFormatsAndDependencies(t *testing.T) {
	for text, want := range map[string]string{
		withIDs + "a,0,0,1,1,b": `2: it depends on "b", which is the id of no flow`,
		withIDs + "a,0,0,1,1,a": "2: the flow depends on itself",
		withIDs + "x,0,0,1,1,b\na,0,0,1,1,\nb,0,0,1,1,a c\nc,0,0,1,1,b":   "4: the flows on lines 4, 5 form a cycle",
		withIDs + "a,0,0,1,1,\na,0,0,1,1,\nb,0,0,1,1,a":                   "4: it depends on \"a\", which is the id on both line 2 and line 3",
		"start,src,dst,size,deps\n0,0,1,1,a":                              "2: it depends on \"a\", but no column",
		"id,start,src,dst,size,deps,depends on":                           "1: both",
		"start src dst sl size\n0 0 1 64":                                 "2: \"0 0 1 64\" has 4 cells for 5 columns",
		"start src dst size\n0 0 1 64 KiB":                                "has 5 cells for 4 columns",
		"3\n2 1 3 100 64 2.0\n":                                           "1: the count of flows is 3, but the file has 1",
		"1\n0 1 3 64 2.0\n":                                               "a flow of HPCC has 6",
		"Connections 2\n0->1 start 0 size 1":                              "1: the count of connections is 2",
		"0->1 start 0 size 1 addon":                                       `1: "addon" is not supported`,
		"0->1 start 0 size 0":                                             "without end",
		"0->1 start 0":                                                    "the size is missing",
		"0->1 start 0 size":                                               "size has no value",
		"0->1 start 0 size 1 size 2":                                      "given twice",
		"0->1 start 0 size 1 trigger 1":                                   "either start or trigger",
		"0->1 start 0 size 1 prio 1\n0->1 start 0 size 1 prio 2":          "2: its prio differs",
		firing + "failure switch_type AGG switch_id 1 link_id 0":          "2: a failure names",
		firing + started:                                                  "1: trigger 7 is not declared",
		started + "trigger id 7 oneshot":                                  "no flow fires it",
		firing + firing + started + "trigger id 7 oneshot":                "4: trigger 7 is a oneshot, but 2",
		firing + started + "trigger id 7 barrier count 2":                 "is fired by 1",
		firing + started + started + "trigger id 7 multishot":             "fired by only 1",
		"0->1 trigger 7 size 1 recv_done_trigger 7\ntrigger id 7 oneshot": "1: the flow depends on itself",
	} {
		_, bad := Read([]byte(text))
		if assert.NotNil(t, bad, text) {
			assert.Contains(t, fmt.Sprintf("%d: %s", bad.Line, bad.Problem), want)
		}
	}
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	for text, want := range map[string]string{
		"start,src,dst,size,sl,repeat,Notes,spare\n0,0,1,1,0,5,hello,": `it ignores "repeat"`,
		"start,time,src,dst,size,bytes,sl\n0,1,0,1,1,2,0":              `it ignores "time, bytes"`,
		",start,src,dst,size,\n0,0,0,1,1,3":                            `it ignores "column 6"`,
		"1\n2 1 3 100 64 2.0\n3 1 3 100 64 2.0":                        "the flows from here on are not sent",
		"0->1 start 10 size 1":                                         "starts are in picoseconds",
	} {
		table, bad := Read([]byte(text))
		require.Nil(t, bad, text)
		require.Len(t, table.Warnings, 1, text)
		assert.Contains(t, table.Warnings[0].Problem, want)
	}
}
