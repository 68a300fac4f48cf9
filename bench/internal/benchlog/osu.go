package benchlog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

var (
	osuTitle  = regexp.MustCompile(`(?:^|#)\s*OSU\s+(\S+)\s+(.*?)\s*\bTest\b`)
	osuHeader = regexp.MustCompile(`^#\s*Size\s`)
	// osuFigure is the first column after the size. Later versions and options add others behind it.
	osuFigure = regexp.MustCompile(`^#\s*Size\s+(?:((?:Avg\s+)?Latency\s*\(us\))|Bandwidth\s*\(MB/s\)|Bi-Bandwidth\s*\(MB/s\))`)

	osuAllToAll = Benchmark{Name: "osu_alltoall", Kind: AllToAll, MPI: true}
	osuTests    = map[string]Benchmark{
		"Latency":                  {Name: "osu_latency", Kind: Latency, MPI: true, Op: "send"},
		"Bandwidth":                {Name: "osu_bw", Kind: Bandwidth, MPI: true, Op: "send"},
		"Bi-Directional Bandwidth": {Name: "osu_bibw", Kind: Bandwidth, MPI: true, Op: "send", BothWays: true},
		"Allreduce Latency":        {Name: "osu_allreduce", Kind: Allreduce, MPI: true},
		"Alltoall Latency":         osuAllToAll,

		"All-to-All Personalized Exchange Latency": osuAllToAll,
	}
)

func (r *reader) osuTitle(line string) bool {
	m := osuTitle.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	// The library is MPI, or with device buffers one like MPI-CUDA.
	if b, known := osuTests[strings.Join(strings.Fields(m[2]), " ")]; known && strings.HasPrefix(m[1], "MPI") {
		r.beginRun(b)
	} else {
		r.endRun()
		r.leaveOut(quantity.Quote(m[1] + " " + m[2]))
	}
	return true
}

func (r *reader) osuTable(header string) error {
	if r.run == nil || !r.run.MPI {
		return r.untitled("# OSU MPI Latency Test v7.3")
	}
	if m := osuFigure.FindStringSubmatch(header); m == nil || (m[1] == "") != (r.run.Kind == Bandwidth) {
		return r.Errorf("%s does not print the columns %s; give each table its own title", r.run.Name, quantity.Quote(header))
	}
	if len(r.run.Points) != 0 { // version 7 prints a table for each data type
		r.beginRun(r.run.Benchmark)
	}
	r.row = r.osuRow
	return nil
}

func (r *reader) osuRow(size units.Bytes, fields []string) error {
	if rows := r.run.Points; len(rows) != 0 && size <= rows[len(rows)-1].Size {
		if !decimal.MatchString(fields[1]) {
			return nil // the job script's own numbers, after the table
		}
		return r.Errorf("size %d follows %d, so the rows of two runs are mixed; give each its own title and header", size, rows[len(rows)-1].Size)
	}
	switch value, err := r.figure(fields, 1); {
	case err != nil:
		return err
	case slices.Contains(fields, "Fail"):
		return r.Errorf("the benchmark's validation failed; give the log of a good run")
	case r.run.Kind == Bandwidth:
		r.addRate(size, value*1e6)
	default:
		r.addTime(size, value)
	}
	return nil
}
