package benchlog

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// leastDepth is the shortest send queue that is taken to keep a link busy.
const leastDepth = 16

var (
	perftestTitle   = regexp.MustCompile(`^(RDMA_\w+|Send|Atomic)\s+(.*?)\s*(BW|Latency)\s+Test$`)
	perftestHeader  = regexp.MustCompile(`^#bytes\s+#iterations\s`)
	perftestColumn  = regexp.MustCompile(`#\w+|\S[^\[]*\[[^\]]*\]`)
	perftestSetting = regexp.MustCompile(`(Dual-port|Connection type|TX depth|Mtu|Link type|Max inline data)\s*:\s*(\w+)`)
	perftestProgram = regexp.MustCompile(`\bib_(write|send|read)_(bw|lat)\b`)

	perftestVerbs = map[string]string{"RDMA_Write": "write", "RDMA_Read": "read", "Send": "send"}
	perftestOps   = map[string]string{"write": "rdma-write", "read": "rdma-read", "send": "send"}
	// perftestUnits are in bytes a second. Its MB has always been 2²⁰ bytes, and newer versions say so.
	perftestUnits = map[string]float64{"BW average[MB/sec]": 1 << 20, "BW average[MiB/sec]": 1 << 20, "BW average[Gb/sec]": 1e9 / 8}
)

func perftest(verb string, bandwidth, bothWays bool) Benchmark {
	if bandwidth {
		return Benchmark{Name: "ib_" + verb + "_bw", Kind: Bandwidth, Op: perftestOps[verb], BothWays: bothWays}
	}
	return Benchmark{Name: "ib_" + verb + "_lat", Kind: Latency, Op: perftestOps[verb]}
}

// noteProgram keeps a program's name for a table whose title was cut out, as is usual in notes and reports.
func (r *reader) noteProgram(line string) {
	if m := perftestProgram.FindStringSubmatch(line); m != nil {
		r.named = perftest(m[1], m[2] == "bw", false)
	}
}

func (r *reader) perftestTitle(line string) bool {
	m := perftestTitle.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	verb, known := perftestVerbs[m[1]]
	if bandwidth, bothWays := m[3] == "BW", m[2] == "Bidirectional"; known && (m[2] == "" || bandwidth && bothWays) {
		r.beginRun(perftest(verb, bandwidth, bothWays))
	} else {
		r.endRun()
		r.leaveOut(quantity.Quote(line))
	}
	return true
}

// perftestSettings reads a line between the title and the table.
func (r *reader) perftestSettings(line string) {
	for _, m := range perftestSetting.FindAllStringSubmatch(line, -1) {
		if r.run == nil || r.run.MPI || len(r.run.Points) != 0 {
			return
		}
		name, value := m[1], m[2]
		n, _ := strconv.ParseUint(value, 10, 16) // a word is 0
		switch {
		case name == "Mtu":
			r.run.MTU = units.Bytes(n)
		case name == "Max inline data":
			r.run.Inline = units.Bytes(n)
		case name == "Link type" && value != "IB":
			r.Warnf("the link is %s, but is simulated as the scenario's", quantity.Quote(value))
		case name == "Dual-port" && value != "OFF", name == "Connection type" && value != "RC",
			name == "TX depth" && r.run.Kind == Bandwidth && n < leastDepth:
			r.leaveOut(r.run.Name + " with " + name + " " + quantity.Quote(value))
		}
	}
}

func (r *reader) perftestTable(header string) error {
	if r.run == nil || r.run.MPI || len(r.run.Points) != 0 {
		if r.named == (Benchmark{}) {
			return r.untitled("RDMA_Write BW Test")
		}
		r.Warnf("this table has no title, and is taken for %s, which is named above it", r.named.Name)
		r.beginRun(r.named)
	}
	r.named = Benchmark{}
	columns := perftestColumn.FindAllString(strings.Join(strings.Fields(header), " "), -1)
	if r.run.Kind == Latency {
		// A run for a set duration prints only the mean.
		for _, name := range []string{"t_typical[usec]", "t_avg[usec]"} {
			if column := slices.Index(columns, name); column >= 0 {
				r.row = r.latencyRow(column)
				return nil
			}
		}
	}
	for column, name := range columns {
		if unit := perftestUnits[name]; unit != 0 && r.run.Kind == Bandwidth {
			r.row = r.bandwidthRow(column, unit, slices.Index(columns, "MsgRate[Mpps]"))
			return nil
		}
	}
	return r.Errorf("%s does not print the columns %s; give each table its own title", r.run.Name, quantity.Quote(header))
}

func (r *reader) latencyRow(column int) func(units.Bytes, []string) error {
	return func(size units.Bytes, fields []string) error {
		us, err := r.figure(fields, column)
		if err == nil {
			r.addTime(size, us)
		}
		return err
	}
}

// bandwidthRow takes the message rate where that only adds digits: 0.18 Gb/s has just two.
func (r *reader) bandwidthRow(column int, unit float64, rateColumn int) func(units.Bytes, []string) error {
	const rounding, coarse = 0.0051, 10
	return func(size units.Bytes, fields []string) error {
		value, err := r.figure(fields, column)
		if err != nil {
			return err
		}
		if rateColumn >= 0 {
			millions, err := r.figure(fields, rateColumn)
			if err != nil {
				return err
			}
			if exact := millions * 1e6 * float64(size) / unit; value < coarse && math.Abs(exact-value) < rounding {
				value = exact
			}
		}
		r.addRate(size, value*unit)
		return nil
	}
}
