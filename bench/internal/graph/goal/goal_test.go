package goal

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

const sample = `num_ranks 2 // a comment
rank 1 {
recv 0b from -1 tag -1 /* one that
spans lines */ }
rank 0
{
a: calc 7 cpu 2
b:send 5000000000b to 1 tag 4294967295 cpu 1 nic 0
send: send 8 b to 0
c : recv 8b from 0 cpu 3 tag 0
b requires a
send irequires a
}
`

func read(t *testing.T, text string) *graph.Graph {
	t.Helper()
	g, warnings, err := Read("a.goal", strings.NewReader(text))
	require.NoError(t, err)
	require.Empty(t, warnings)
	return g
}

func TestStatementsBecomeOperations(t *testing.T) {
	g := read(t, sample)
	require.NoError(t, g.Check())
	assert.Equal(t, []graph.Op{
		{Kind: graph.Compute, Time: 7 * units.Nanosecond, Stream: 3, Holds: true, Place: 7},
		{Kind: graph.Send, Size: 5e9, Peer: 1, Tag: 1<<32 - 1, Stream: 2, Place: 8},
		{Kind: graph.Send, Size: 8, Stream: 1, Place: 9},
		{Kind: graph.Receive, Size: 8, Stream: 4, Place: 10},
	}, g.Ranks[0].Ops)
	assert.Equal(t, []graph.Edge{{To: 1}, {To: 2, OnStart: true}}, g.Ranks[0].Waiters(0))
	assert.Equal(t, []graph.Op{{Kind: graph.Receive, Peer: graph.Any, Tag: graph.Any, Stream: 1, Place: 3}}, g.Ranks[1].Ops)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = io.WriteString(w, sample)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for _, text := range []string{utf16, packed.String(), "\ufeff" + sample, strings.TrimSpace(sample),
		strings.ReplaceAll(sample, "\n", "\r\n"), strings.ReplaceAll(sample, " ", "\t"), strings.ReplaceAll(sample, "a comment", "caf\xe9")} {
		assert.Equal(t, read(t, sample), read(t, text))
	}
}

func TestASecondNICIsWarnedOfOnce(t *testing.T) {
	_, warnings, err := Read("a.goal", strings.NewReader("num_ranks 1\nrank 0 {\nsend 1b to 0 nic 1\nrecv 1b from 0 nic 2\n}"))
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "a.goal:3: rank 0 uses nic 1")
}

func TestBadFilesNameTheirPlace(t *testing.T) {
	const open = "num_ranks 2\nrank 0 {\n"
	for text, want := range map[string]string{
		"":                                             "the file has no statements",
		"rank 0 {":                                     `line 1: expected "num_ranks"`,
		"num_ranks 0":                                  "line 1: expected the number of ranks",
		"num_ranks 99999999999":                        "line 1: expected the number of ranks",
		"num_ranks 2\ncalc 1":                          `line 2: expected "rank"`,
		"num_ranks 2\nrank 2 {":                        "line 2: expected a rank",
		"num_ranks 2\nrank 1\ncalc 1":                  `rank 1, line 3: expected "{"`,
		open + "calc 1":                                "rank 0, line 3: the file ends before",
		open + "}":                                     "rank 1, line 3: the file ends without a block",
		open + "}\nrank 0 {":                           "rank 0, line 4: the rank has a block already",
		open + "rank 1 {":                              "rank 0, line 3: the next rank begins inside",
		open + "/*\n}":                                 "rank 0, line 4: the file ends inside the comment that opens on line 3",
		open + "calc 1.5":                              "rank 0, line 3: expected a time",
		open + "calc -1":                               "rank 0, line 3: expected a time",
		open + "calc 9223372036854775807":              "rank 0, line 3: expected a time",
		open + "calc 1 tag 1":                          "rank 0, line 3: expected the end of the line",
		open + "calc 1 cpu 65535":                      "rank 0, line 3: expected a cpu",
		open + "send 1 to 1":                           `rank 0, line 3: expected "b"`,
		open + "send 1kb to 1":                         "rank 0, line 3: expected a size",
		open + "send 1b from 1":                        `rank 0, line 3: expected "to"`,
		open + "send 1b to":                            "rank 0, line 3: expected a rank, but the line ends",
		open + "send 1b to 2":                          "rank 0, line 3: expected a rank",
		open + "send 1b to -1":                         "rank 0, line 3: expected a rank",
		open + "send 1b to 1 tag -1":                   "rank 0, line 3: expected a tag",
		open + "send 1b to 1 tag 1 tag 2":              "rank 0, line 3: expected the end of the line",
		open + "wait 1":                                "rank 0, line 3: expected send, recv, calc",
		open + "1a: calc 1":                            "rank 0, line 3: expected a label",
		open + "a: calc 1\na: calc 1":                  `rank 0, line 4: the label "a" is in use`,
		open + "a: calc 1\na requires b":               "rank 0, line 4: expected a label from an earlier line",
		open + "a: calc 1\n}\nrank 1 {\na irequires a": "rank 1, line 6: expected a label from an earlier line",
	} {
		_, _, err := Read("a.goal", strings.NewReader(text))
		var problem *graph.Error
		require.ErrorAs(t, err, &problem, text)
		assert.Contains(t, err.Error(), "a.goal: "+want, text)
	}
}

func TestTheLogGOPSimCasesLoad(t *testing.T) {
	for name, ops := range map[string][]int{"pingpong.goal": {3, 3}, "doubling4.goal": {6, 6, 6, 7}} {
		data, err := os.ReadFile(testenv.Data(t, "..", "cases", "workloads", name))
		require.NoError(t, err)
		g := read(t, string(data))
		require.NoError(t, g.Check())
		require.Len(t, g.Ranks, len(ops))
		for rank, want := range ops {
			assert.Len(t, g.Ranks[rank].Ops, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(string(ring(3, 18)))
	f.Add("num_ranks 1\nrank 0 {\na: recv 1b from -1\nb: send 1b to 0\nc: recv 1b from 0\nsend 1b to 0\nb requires a\na irequires c\n}")
	f.Fuzz(func(t *testing.T, text string) {
		g, _, err := Read("a.goal", strings.NewReader(text))
		if err == nil {
			err = g.Check()
		}
		if err != nil {
			require.Regexp(t, `^a\.goal:`, err.Error())
		}
	})
}

// ring returns a file in which each rank repeats a send, a receive and a computation, with a new tag each time.
func ring(ranks, ops int) []byte {
	text := fmt.Appendf(nil, "num_ranks %d\n", ranks)
	for rank := range ranks {
		text = fmt.Appendf(text, "rank %d {\n", rank)
		for i := range (ops/ranks + 2) / 3 {
			text = fmt.Appendf(text, "s%d: send 4096b to %d tag %[1]d\nr%[1]d: recv 4096b from %[3]d tag %[1]d\nc%[1]d: calc 100\nc%[1]d requires s%[1]d\nc%[1]d requires r%[1]d\n",
				i, (rank+1)%ranks, (rank+ranks-1)%ranks)
			if i > 0 {
				text = fmt.Appendf(text, "s%d requires c%d\nr%[1]d requires c%[2]d\n", i, i-1)
			}
		}
		text = append(text, "}\n"...)
	}
	return text
}

func BenchmarkLoad(b *testing.B) {
	for _, ops := range []int{1e6, 1e7} {
		b.Run(fmt.Sprint(ops), func(b *testing.B) {
			text := ring(64, ops)
			var before, after runtime.MemStats
			var g *graph.Graph
			runtime.GC()
			runtime.ReadMemStats(&before)
			for b.Loop() {
				var err error
				g, _, err = Read("a.goal", bytes.NewReader(text))
				require.NoError(b, err)
				require.NoError(b, g.Check())
			}
			runtime.GC()
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/float64(ops), "B-kept/operation")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*ops), "B-allocated/operation")
			runtime.KeepAlive(g)
			runtime.KeepAlive(text)
		})
	}
}
