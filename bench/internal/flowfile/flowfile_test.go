package flowfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

const header = "start_us,src,dst,size\n"

// Each holds 4096 bytes from host 1 to host 2 at 1.5 µs.
var spelled = []string{
	header + "-,-,-,-\n1.5,1,2,4096", header + "1.500,host1,H2,\"4,096\"\n\n,,,\n", header + "1500ns,1.0,2,4.096E+03,\n",
	"1.5us,1,2,4KiB", "Job 7\n0.0000015 s\t1\t2\t4 096", "\ufeffsep=;\r\nStart (ms);From;To;Bytes\r\n0,0015;1;2;4.096\r\n",
	"\"Q3\" plan, draft\n\nNote,Flow size [KiB],Dest,Source,Arrival time in microseconds\n\"a, b\",4,2,1,1.5\n",
	"# time (µs),src,dst,size\r1.5,1,2,4096",
	"Bob\x92s plan\nstart_us,src,dst,size,note\n# \xb5\n1.5,1,2,4096,\xe9", "startNs|src|dst|size|size class\n1'500|1|2|4096|small",
	"\xff\xfe" + strings.Join(strings.Split("1,5us\t1\t2\t4096", ""), "\x00") + "\x00",
	"start,src,dst,size\n[us],,,KiB\n1.5,1,2,4", "start_us;src;dst;size\n1,500;1;2;4096\n0,25;3;4;1",
}

func TestSpellings(t *testing.T) {
	for _, text := range spelled {
		table, bad := Read([]byte(text))
		require.Nil(t, bad, text)
		f := table.Flows[0]
		assert.Equal(t, Flow{Line: f.Line, Start: 1500 * units.Nanosecond, From: 1, To: 2, Size: 4096}, f, text)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "0: it has no header",
		header:                                   "0: it has no flows",
		"PK\x03\x04\x00":                         "0: it is not text",
		"start,src,dst,size\n5,1,2,64":           `2: the start time "5" has no unit`,
		"start,src,size\n5us,1,64":               "no column for the destination",
		"start_cycles,src,dst,size\n5,1,2,64":    `1: the unit of the column "start_cycles"`,
		"start_us,src,sender,dst,size":           `1: both "src" and "sender"`,
		"start_us;src;dst;size\n1.500;1;2;64":    `2: the start time "1.500" could have decimals or thousands`,
		header + "\"1,500\",1,2,64":              `2: the start time "1,500" could have`,
		header + "0.5,1,2,4.000":                 `2: the size "4.000" could have`,
		header + "1,1,2,64\n1,5,1,2,64":          "has 5 cells for 4 columns",
		"1us,1,2,4,000":                          `1: the SL "000"`,
		"x1us,1,2,64\n2us,1,2,64":                `1: "x1us,1,2,64" has no column`,
		header + "1,1,2,\"4,09,6\"":              "is not a number",
		header + "1,1,2,64.5":                    "not a whole number",
		header + "1,1,2,3GiB":                    "the largest message",
		header + "1,1,2,64 packets":              "no known unit",
		header + "-1,1,2,64":                     "is negative",
		header + "1.7e15,1,2,64":                 "past the limit",
		header + "1,-1,2,64":                     "is not a host",
		header + "1,2,2,64":                      "2: host 2 sends to itself",
		"time (\xb5s),src,dst,size\n1,1,2,64":    `1: the column "time (\xb5s)" has a character that is not UTF-8`,
		"time (\ufffds),src,dst,size\n1,1,2,64":  "1: the unit of the column",
		"time,src,dst,size\n\xb5s,,,B\n1,1,2,64": `2: the start time "\xb5s" has a character that is not UTF-8`,
		"start_us,src,dst,size,service\xa0level": `1: the column "service\xa0level" has a character that is not UTF-8`,
		header + "1,n\xe9,2,64":                  `2: the source "n\xe9" has a character that is not UTF-8`,
		header + "1,1,2":                         "2: the size is missing",
		header + "1,1,2,64\n\"2,1,2,64\n3,1,2":   "3: a quotation mark",
	} {
		_, bad := Read([]byte(text))
		if assert.NotNil(t, bad, text) {
			assert.Contains(t, fmt.Sprintf("%d: %s", bad.Line, bad.Problem), want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range slices.Concat(spelled, formats, gated) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, bad := Read(data)
		if bad != nil {
			require.True(t, bad.Problem != "" && bad.Remedy != "", bad)
			return
		}
		require.NotEmpty(t, table.Flows)
		for i, f := range table.Flows {
			require.True(t, f.Start >= 0 && f.Start <= MaxStart && f.Size >= 0 && f.Size <= MaxSize && f.SL < 16, f)
			names, named := table.Names[i]
			require.True(t, (named || f.From != f.To) && (f.From >= 0 || names[0] != "") && (f.To >= 0 || names[1] != ""), f)
		}
		held := map[int32]bool{}
		for _, g := range table.Gates {
			for _, h := range g.Holds {
				require.True(t, !held[h.Row] && h.Need > 0 && int(h.Need) <= len(g.After), g)
				held[h.Row] = true
			}
		}
		require.Less(t, len(held), len(table.Flows))
	})
}
