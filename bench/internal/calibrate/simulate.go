package calibrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// osu_bw sends a window of messages, and then waits for a short answer.
	window     = 64
	answerSize = 4

	read = "rdma-read"
)

// Run simulates the scenario after some KEY=VALUE settings.
type Run func(ctx context.Context, sets ...string) (*result.Result, error)

// simulation runs benchmarks with one adapter, in place of the scenario's own work.
type simulation struct {
	run     Run
	adapter scenario.Adapter
	pair    [2]int
}

// all returns the time of each row, as Point.NS has it. progress may be called on any goroutine.
func (s simulation) all(ctx context.Context, rows []row, progress func(float64)) ([]float64, error) {
	type test struct {
		benchlog.Benchmark
		size units.Bytes
	}
	times, first := make([]float64, len(rows)), map[test]int{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var done atomic.Int64
	for i, r := range rows {
		if _, seen := first[test{r.Benchmark, r.Size}]; seen {
			continue
		}
		first[test{r.Benchmark, r.Size}] = i
		group.Go(func() (err error) {
			if times[i], err = s.time(ctx, r); err != nil {
				return fmt.Errorf("simulating %s at %d bytes: %w", r.Name, r.Size, err)
			}
			done.Add(1)
			return nil
		})
		progress(float64(done.Load()) / float64(len(rows)))
	}
	err := group.Wait()
	for i, r := range rows {
		times[i] = times[first[test{r.Benchmark, r.Size}]]
	}
	return times, err
}

func (s simulation) time(ctx context.Context, r row) (float64, error) {
	switch {
	case r.Kind == benchlog.Latency:
		return s.latency(ctx, r)
	case isWindowed(r.Benchmark):
		return steady(1, window, func(n int) (float64, error) { return s.windows(ctx, r, n) })
	case r.Kind == benchlog.Bandwidth:
		messages := int(min(max(4*units.MiB/r.Size, 2), 500))
		return steady(messages, 1, func(n int) (float64, error) { return s.stream(ctx, r, n) })
	}
	return s.collective(ctx, r)
}

// steady returns the time for each message of a long run. It takes n rounds from twice as many, which cancels the start and the end.
func steady(n, messagesInRound int, timeOf func(rounds int) (float64, error)) (float64, error) {
	short, err := timeOf(n)
	if err != nil {
		return 0, err
	}
	long, err := timeOf(2 * n)
	return (long - short) / float64(n*messagesInRound), err
}

// with runs one list of work, such as traffic.
func (s simulation) with(ctx context.Context, r row, list, entry string, args ...any) (*result.Result, error) {
	adapter, err := json.Marshal(s.adapter.Written())
	if err != nil {
		return nil, err
	}
	software := scenario.Verbs
	if r.MPI {
		software = scenario.MPI
	}
	sets := []string{"host.adapter=" + string(adapter), "host.software=" + string(software)}
	for _, key := range []string{"traffic", "packets", "collectives", "workloads", "events", "subnet_manager", "probes", "run"} {
		sets = append(sets, key+"=null")
	}
	res, err := s.run(ctx, append(sets, list+"=[{"+fmt.Sprintf(entry, args...)+"}]")...)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case res.Status != result.StatusOK:
		return nil, fmt.Errorf("the run ended with status %s: %s", res.Status, res.Bottleneck)
	}
	return res, nil
}

// latency is half a round trip, or the whole of a read.
func (s simulation) latency(ctx context.Context, r row) (float64, error) {
	pattern, messages := "ping-pong", 4
	if r.Op == read {
		pattern, messages = "shift", 1
	} else if r.Size > units.MiB {
		messages = 1
	}
	res, err := s.with(ctx, r, "traffic", "pattern: %s, from: %d, to: %d, op: %s, size: %d, messages: %d", pattern, s.pair[0], s.pair[1], r.Op, r.Size, messages)
	switch {
	case err != nil:
		return 0, err
	case r.Op == read:
		return res.Traffic[0].Latency.Mean, nil
	}
	return res.Traffic[0].RoundTrip.Mean / 2, nil
}

// stream returns the time in which perftest moves some messages.
func (s simulation) stream(ctx context.Context, r row, messages int) (float64, error) {
	from, to, senders := []int{s.pair[0]}, []int{s.pair[1]}, 1
	if r.BothWays {
		from, to, senders = s.pair[:], s.pair[:], 2
	}
	res, err := s.with(ctx, r, "traffic", "pattern: shift, from: %s, to: %s, op: %s, size: %d, messages: %d", list(from), list(to), r.Op, r.Size, messages)
	if err != nil {
		return 0, err
	}
	return 8 * float64(r.Size) * float64(senders*messages) / res.Traffic[0].GoodputGbps, nil
}

// windows returns the time of some rounds of osu_bw or osu_bibw.
func (s simulation) windows(ctx context.Context, r row, rounds int) (float64, error) {
	file, err := os.CreateTemp("", "ibchip-*.goal")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(windowsGOAL(r, rounds))
	if closeErr := file.Close(); err != nil || closeErr != nil {
		return 0, fmt.Errorf("writing %s: %w", file.Name(), cmp.Or(err, closeErr))
	}
	res, err := s.with(ctx, r, "workloads", "goal: %q, placement: %s", file.Name(), list(s.pair[:]))
	if err != nil {
		return 0, err
	}
	return res.Workloads[0].TimeNS, nil
}

// windowsGOAL writes the benchmark as a workload. In osu_bibw, the window that comes back takes the place of the answer.
func windowsGOAL(r row, rounds int) string {
	var goal strings.Builder
	goal.WriteString("num_ranks 2\n")
	for rank := range 2 {
		fmt.Fprintf(&goal, "rank %d {\nstep0: calc 0\n", rank)
		steps := 0
		// step begins some transfers at once, and waits for them all.
		step := func(count int, size units.Bytes, sends, receives bool) {
			steps++
			fmt.Fprintf(&goal, "step%d: calc 0\n", steps)
			transfer := func(op, way string) {
				for i := range count {
					label := fmt.Sprintf("%s%d_%d", op, steps, i)
					fmt.Fprintf(&goal, "%s: %s %db %s %d\n%[1]s requires step%[6]d\nstep%d requires %[1]s\n", label, op, size, way, 1-rank, steps-1, steps)
				}
			}
			if receives {
				transfer("recv", "from")
			}
			if sends {
				transfer("send", "to")
			}
		}
		for range rounds {
			step(window, r.Size, rank == 0 || r.BothWays, rank == 1 || r.BothWays)
			if !r.BothWays {
				step(1, answerSize, rank == 1, rank == 0)
			}
		}
		goal.WriteString("}\n")
	}
	return goal.String()
}

func (s simulation) collective(ctx context.Context, r row) (float64, error) {
	const element = 4 // older versions begin at 1 byte, which not every engine can reduce
	res, err := s.with(ctx, r, "collectives", "op: %s, algorithm: %s, placement: %s, size: %d, data: none",
		opOf(r.Kind), r.algorithm, list(r.ranks), (r.input()+element-1)/element*element)
	if err != nil {
		return 0, err
	}
	return res.Collectives[0].TimeNS, nil
}

// list writes hosts in their order, as YAML.
func list(hosts []int) string { return strings.ReplaceAll(fmt.Sprint(hosts), " ", ", ") }
