package benchlog

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

const (
	rule       = "---------------------------------------------------------------------------------------\n"
	osuLatency = "# OSU MPI Latency Test v5.6.2\n# Size          Latency (us)\n"
	writeBW    = rule + "                    RDMA_Write BW Test\n"
	settings   = " Dual-port       : OFF\t\tDevice         : mlx5_0\n Number of qps   : 1\t\tTransport type : IB\n" +
		" Connection type : RC\t\tUsing SRQ      : OFF\n TX depth        : 128\n Mtu             : 2048[B]\n Link type       : IB\n" +
		" Max inline data : 220[B]\n Data ex. method : Ethernet\n" + rule + " local address: LID 0x01 QPN 0x0107 PSN 0x1\n" + rule
	inGigabits = " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]\n"
	inMB       = " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n"
	latencies  = " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n"
)

type table struct {
	name   string
	points []Point
}

var good = map[string]struct {
	log     string
	want    []table
	warning string
}{
	"version 5": {log: osuLatency + "0   1.00\n8   1.25\n", want: []table{{"osu_latency", []Point{{0, 1000}, {8, 1250}}}}},
	"version 7, with two data types and more columns": {
		log: "# OSU MPI Allreduce Latency Test v7.4\n# Datatype: MPI_INT.\n# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations  Validation\n" +
			"4  3.50  3.00  4.00  1000  Pass\n# Datatype: MPI_FLOAT.\n# Size       Avg Latency(us)  P50 Tail Lat(us)\n4  3.75  3.60\n",
		want: []table{{"osu_allreduce", []Point{{4, 3500}}}, {"osu_allreduce", []Point{{4, 3750}}}},
	},
	"a job's output": {
		log: "Job 4711 starts\n2 nodes\n16 32\n+ srun osu_bw\n\n0: # OSU MPI-CUDA Bandwidth Test v7.1\n0: # Size      Bandwidth (MB/s)\n0: # Datatype: MPI_CHAR.\n0: 1000   500.00\n" +
			"[1700000000.1] [n1:7:0] ucp_worker.c:1783 UCX WARN slow\n0: 2000   800.00\n4711\n2 64\n" +
			"[1,0]<stdout>:# OSU MPI All-to-All Personalized Exchange Latency Test v5.9\n[1,0]<stdout>:# Size Avg Latency(us)\n[1,0]<stdout>:1 9.50\nreal 0m3.1s\n",
		want: []table{{"osu_bw", []Point{{1000, 2000}, {2000, 2500}}}, {"osu_alltoall", []Point{{1, 9500}}}},
	},
	"both ways": {
		log: "# OSU MPI Bi-Directional Bandwidth Test v5.6.2\n# Size Bandwidth (MB/s)\n1000 500.00\n" +
			"Send Bidirectional BW Test\n" + inGigabits + " 1000 5000 0.00 80.00 10.000000\n",
		want: []table{{"osu_bibw", []Point{{1000, 4000}}}, {"ib_send_bw", []Point{{1000, 200}}}},
	},
	"a test that is not simulated": {
		log:  osuLatency + "8 1.25\n# OSU MPI Allgather Latency Test v7.3\n# Size Avg Latency(us)\n16 4.00\n# OSU MPI Multi Latency Test v7.1\n# Size Latency (us)\n32 2.00\n",
		want: []table{{"osu_latency", []Point{{8, 1250}}}}, warning: `log:4: left out "MPI Allgather Latency"`,
	},
	"perftest's MB is binary": {
		log:  writeBW + settings + inMB + " 1048576  5000  0.00  10000.00 \t\t 0.010000\n" + rule + "2097152 1.5\n",
		want: []table{{"ib_write_bw", []Point{{1 << 20, 100_000}}}},
	},
	"MiB": {
		log:  writeBW + strings.ReplaceAll(inMB, "MB", "MiB") + " 1048576  5000  0.00  10000.00  0.010000\n",
		want: []table{{"ib_write_bw", []Point{{1 << 20, 100_000}}}},
	},
	"the message rate has more digits": {
		log:  writeBW + inGigabits + " 8 5000 0.19 0.18  2.857143\n 65536 5000 200.10 200.00 0.381470\n",
		want: []table{{"ib_write_bw", []Point{{8, 350}, {65536, 2621.44}}}},
	},
	"the typical latency": {
		log: "RDMA_Read Latency Test\n" + settings + latencies + "Conflicting CPU frequency values detected: 2400.000000 != 1873.463000. CPU Frequency is not max.\n" +
			" 2  1000  1.70  6.10  1.75 \t 1.90 \t 0.06 \t 1.95 \t 6.10\n" + rule,
		want: []table{{"ib_read_lat", []Point{{2, 1750}}}},
	},
	"a latency over a set duration": {
		log:  "Send Latency Test\n #bytes        #iterations       t_avg[usec]    tps average\n 2  400000  1.25  400000.00\n",
		want: []table{{"ib_send_lat", []Point{{2, 1250}}}},
	},
	"a title that was cut out": {
		log:  "$ ib_write_lat host\nSend Latency Test\n" + latencies + " 2 9 1.00 2.00 1.25\n" + rule + "$ ib_read_bw host\n" + inGigabits + " 1000 5000 0.00 80.00 10.000000\n",
		want: []table{{"ib_send_lat", []Point{{2, 1250}}}, {"ib_read_bw", []Point{{1000, 100}}}}, warning: "log:7: this table has no title, and is taken for ib_read_bw",
	},
	"a row of zeros": {log: osuLatency + "1 0.00\n8 1.25\n", want: []table{{"osu_latency", []Point{{8, 1250}}}}, warning: "log:3: left out a row"},
}

func TestLogsAsTheyArePrinted(t *testing.T) {
	for name, c := range good {
		series, warnings, err := Read("log", strings.NewReader(c.log))
		require.NoError(t, err, name)
		var got []table
		for _, s := range series {
			for i := range s.Points {
				s.Points[i].NS = math.Round(100*s.Points[i].NS) / 100
			}
			got = append(got, table{s.Name, s.Points})
		}
		assert.Equal(t, c.want, got, name)
		if c.warning == "" {
			assert.Empty(t, warnings, name)
		} else {
			assert.Contains(t, strings.Join(warnings, "\n"), c.warning, name)
		}
	}
}

func TestPerftestsSettings(t *testing.T) {
	series, _, err := Read("log", strings.NewReader(good["the typical latency"].log))
	require.NoError(t, err)
	assert.Equal(t, []units.Bytes{2048, 220}, []units.Bytes{series[0].MTU, series[0].Inline})
	assert.Equal(t, "rdma-read", series[0].Op)
}

var bad = map[string]string{
	"":                                 "log: it has no table of osu_latency",
	osuLatency:                         "log:1: this run of osu_latency has no rows",
	"# Size Latency (us)\n8 1.25\n":    "log:1: this table has no title",
	inGigabits:                         "log:1: this table has no title",
	osuLatency + "8 1.25\n16 1":        `log:4: "1" is no figure like 1.25; the log may be cut short`,
	osuLatency + "8 1,25\n":            `log:3: "1,25" is no figure`,
	osuLatency + "8 -nan\n":            `log:3: "-nan" is no figure`,
	osuLatency + "8 1.25\n4 1.20\n":    "log:4: size 4 follows 8, so the rows of two runs are mixed",
	osuLatency + "8 1.25 Fail\n":       "log:3: the benchmark's validation failed",
	writeBW + latencies:                "log:3: ib_write_bw does not print the columns",
	writeBW + inMB + " 8 5000 1.00\n":  "log:4: the row has 3 columns, and needs 4",
	"Atomic FETCH_AND_ADD BW Test\n":   `left out "Atomic FETCH_AND_ADD BW Test"`,
	"RDMA_Write Post List BW Test\n":   `left out "RDMA_Write Post List BW Test"`,
	writeBW + " Connection type : UC":  `left out ib_write_bw with Connection type "UC"`,
	writeBW + " TX depth        : 1\n": `left out ib_write_bw with TX depth "1"`,

	osuLatency + "8 1.25\n# Size Bandwidth (MB/s)\n":                       "log:4: osu_latency does not print the columns",
	writeBW + inMB + strings.Repeat(" 8 5000 1.00 1.00 0.13\n", MaxRows+1): "more than 2000 rows",
}

func TestBadLogs(t *testing.T) {
	for log, want := range bad {
		_, _, err := Read("log", strings.NewReader(log))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range good {
		f.Add(c.log)
	}
	for log := range bad {
		f.Add(log[:min(len(log), 1000)])
	}
	f.Fuzz(func(t *testing.T, log string) {
		series, _, err := Read("log", strings.NewReader(log))
		require.Equal(t, err == nil, len(series) != 0)
		for _, s := range series {
			require.NotEmpty(t, s.Points)
			for _, p := range s.Points {
				require.True(t, p.NS > 0 && !math.IsInf(p.NS, 0) && p.Size >= 0, "%+v", p)
			}
		}
	})
}
