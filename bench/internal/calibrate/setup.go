package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Larger rows are left out of a fit. They take long to simulate, and tell more of the hosts' memory than of their adapters.
const (
	largestMessage = 8 * units.MiB // of OSU's tests, and a rank's whole input to a collective
	largestVerbs   = 256 * units.MiB
)

var algorithms = []string{
	string(collective.RecursiveDoubling), string(collective.Ring), string(scenario.EitherTree), string(collective.LowLatency), string(collective.Streaming),
}

// row is a measurement, with all that it takes to simulate it.
type row struct {
	benchlog.Benchmark
	benchlog.Point
	series int

	ranks     []int // of a collective
	algorithm collective.Algorithm

	path
	correction float64 // what the latest simulation took beyond its estimate
}

// input is the bytes that a host starts with. OSU gives an alltoall's size for each pair.
func (r *row) input() units.Bytes {
	if r.Kind == benchlog.AllToAll {
		return r.Size * units.Bytes(len(r.ranks))
	}
	return r.Size
}

// onlyCompared is true of osu_bibw. There a real CPU also pays for what it receives, which a fit would blame on sending.
func (r *row) onlyCompared() bool { return r.MPI && r.BothWays }

func opOf(k benchlog.Kind) collective.Op {
	if k == benchlog.AllToAll {
		return collective.AllToAll
	}
	return collective.Allreduce
}

// setup is the logs laid on the scenario's hosts.
type setup struct {
	Options
	plan     *plan.Plan
	pair     [2]int
	series   []benchlog.Series
	rows     []row
	warnings []string
}

func newSetup(p *plan.Plan, logs []Log, o Options) (*setup, error) {
	s := &setup{Options: o, plan: p}
	for _, key := range o.Keep {
		if key != All && !slices.Contains(Keys(), key) {
			return nil, fmt.Errorf("%s is no key that a fit changes; keep %s, or some of %s", quantity.Quote(key), All, strings.Join(Keys(), ", "))
		}
	}
	if !slices.Contains(algorithms, cmp.Or(o.Algorithm, algorithms[0])) {
		return nil, fmt.Errorf("%s is no algorithm of an allreduce; use one of %s", quantity.Quote(o.Algorithm), strings.Join(algorithms, ", "))
	}
	pair, err := s.hosts("the pair", cmp.Or(o.Pair, "0,1"))
	if err != nil {
		return nil, err
	} else if len(pair) != 2 {
		return nil, fmt.Errorf("the pair %s has %d hosts; give two, as in 0,1", quantity.Quote(o.Pair), len(pair))
	}
	s.pair = [2]int(pair)
	for _, log := range logs {
		series, warnings, err := benchlog.Read(log.Name, log.Text)
		if err != nil {
			return nil, err
		}
		s.warnings = append(s.warnings, warnings...)
		for _, one := range series {
			if err := s.add(one); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case len(s.rows) == 0:
		return nil, fmt.Errorf("the logs have no row that can be fitted\n\t%s", strings.Join(s.warnings, "\n\t"))
	case len(s.rows) > benchlog.MaxRows:
		return nil, fmt.Errorf("the logs have more than %d rows, which is the limit; keep a few runs of each test", benchlog.MaxRows)
	}
	return s, nil
}

func (s *setup) keeps(p parameter) bool {
	return slices.Contains(s.Keep, All) || slices.Contains(s.Keep, definitions[p].key)
}

func (s *setup) hosts(what, set string) ([]int, error) {
	hosts, err := quantity.ParseHosts(set, len(s.plan.Ports))
	if _, notNumber := strconv.Atoi(set); notNumber == nil || err == nil && len(hosts) < 2 {
		return nil, fmt.Errorf("%s: %s is one host; list them, as in 0,1 or 0-31", what, quantity.Quote(set))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	return hosts, nil
}

// team returns who runs a collective, and how: by the options, or else as the scenario's first entry with that op does.
func (s *setup) team(op collective.Op) (ranks []int, algorithm collective.Algorithm, err error) {
	algorithm = collective.RecursiveDoubling
	ranks, err = s.hosts("the ranks", cmp.Or(s.Ranks, "all"))
	for _, c := range s.plan.Collectives {
		if c.Op != op {
			continue
		}
		if s.Ranks == "" {
			ranks = c.Hosts
			if c.Placement.Hosts != nil {
				ranks = c.Placement.Hosts
			}
		}
		if c.Where.Get("algorithm").Given() {
			algorithm = c.Algorithm
		}
		break
	}
	if op == collective.AllToAll {
		return ranks, collective.Pairwise, err
	}
	return ranks, cmp.Or(collective.Algorithm(s.Algorithm), algorithm), err
}

func (s *setup) warn(series benchlog.Series, format string, args ...any) {
	s.warnings = append(s.warnings, at(series, format, args...))
}

func at(s benchlog.Series, format string, args ...any) string {
	return fmt.Sprintf("%s:%d: ", s.File, s.Line) + fmt.Sprintf(format, args...)
}

func (s *setup) add(series benchlog.Series) (err error) {
	r, hosts, limit := row{Benchmark: series.Benchmark, series: len(s.series)}, s.pair[:], largestMessage
	if isCollective(r.Benchmark) {
		if r.ranks, r.algorithm, err = s.team(opOf(r.Kind)); err != nil {
			return err
		}
		hosts = r.ranks
	} else if !r.MPI {
		limit = largestVerbs
	}
	for _, h := range hosts {
		if own := &s.plan.Ports[h].Host; own.Adapter != s.plan.Host.Adapter || own.Software != s.plan.Host.Software {
			return fmt.Errorf("an entry of links gives host %d its own adapter or software, so host.adapter would not apply; remove that, or choose other hosts", h)
		}
	}
	port := s.plan.Ports[hosts[0]]
	if series.MTU != 0 && series.MTU != port.Lanes.MTU {
		s.warn(series, "the log's MTU is %d, but the scenario's %d; set chip.mtu", series.MTU, port.Lanes.MTU)
	}
	before, tooLarge := len(s.rows), 0
	for _, r.Point = range series.Points {
		const slack = 1.05
		switch gbps, link := 8*float64(r.Size)/r.NS, port.Link.DataRate().Gbps(); {
		case gbps > slack*link:
			return errors.New(at(series, "%s moved %s at %d bytes, but the scenario's link carries %s; set chip.preset or link.speed, "+
				"and check that the test ran between two hosts over one link", r.Name, text.Rate(gbps), r.Size, text.Rate(link)))
		case r.input() > limit && (!slices.Contains(s.Keep, All) || r.input() > largestVerbs || isPair(r.Benchmark)):
			tooLarge++
		case r.Size != 0 || isLatency(r.Benchmark):
			s.rows = append(s.rows, r)
		}
	}
	if tooLarge != 0 {
		s.warn(series, "left out %d of its rows, in which a host sends more than %s at once", tooLarge, text.Size(limit))
	}
	if len(s.rows) > before {
		s.series = append(s.series, series)
	}
	return nil
}

// start returns the adapter that a fit begins with: the scenario's, or if that is ideal the one that its collectives would have by default.
func (s *setup) start() scenario.Adapter {
	port := *s.plan.Ports[s.pair[0]]
	if port.Host.Adapter.Ideal() && !slices.Contains(s.Keep, All) {
		port.Host.Adapter = scenario.AutoAdapter()
	}
	a := port.Adapter(true)
	a.Software = scenario.Verbs
	for _, series := range s.series {
		if series.MPI {
			a.Software = scenario.MPI
		}
	}
	return a
}

// statedInline returns the inline size that a latency test of perftest names, or 0. Its bandwidth tests do not inline by default.
func (s *setup) statedInline() (size units.Bytes) {
	for _, series := range s.series {
		if isLatency(series.Benchmark) {
			size = cmp.Or(size, series.Inline)
		}
	}
	return size
}
