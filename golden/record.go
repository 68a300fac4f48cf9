package golden

import (
	"context"
	"fmt"
	"io"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/outfile"
)

// TimingRevision numbers the model's timing rules. Traces of one revision stay valid while it lasts.
const TimingRevision = sim.TimingRevision

// Summary describes a whole trace.
type Summary struct {
	Events   int64
	Cycles   sim.Cycle
	Deadlock bool
	Timing   int // the revision that recorded it
}

func summaryOf(end trace.End, timing int) Summary {
	return Summary{end.Events, end.Cycles, end.Status == trace.Deadlock, timing}
}

func (s Summary) String() string {
	text := fmt.Sprintf("%d events in %d cycles", s.Events, s.Cycles)
	if s.Deadlock {
		text += ", ending in a deadlock"
	}
	return text
}

// Recorder writes a trace as the Probe of a run that the caller makes. Most callers want Record.
type Recorder struct {
	writer *trace.Writer
	net    *sim.Network
	stop   func()
}

// NewRecorder starts the trace of a run of s, with w and path as for Write. It calls stop if w fails.
// If the window of s is auto, take s from [bench.Scenario.FindWindow], so that the trace does not depend on how windows are found.
func NewRecorder(w io.Writer, path string, s *bench.Scenario, stop func()) (*Recorder, error) {
	header, err := trace.NewHeader(s, path)
	if err != nil {
		return nil, err
	}
	header.Comments = trace.CommentsOf(path)
	return &Recorder{trace.NewWriter(w, path, header), s.Network(), stop}, nil
}

// Observe writes an event.
func (r *Recorder) Observe(e *sim.Event) {
	line := trace.FromModel(r.net, e)
	if r.writer.Write(&line) != nil {
		r.stop()
	}
}

// Close ends the trace with the result of the run. It leaves w open.
func (r *Recorder) Close(result *bench.Result) (Summary, error) {
	end := trace.EndOf(result, r.writer.Events())
	return summaryOf(end, TimingRevision), r.writer.Close(end)
}

// Write runs s and writes its trace to w. path is where the trace will be kept: a name
// that ends in .gz compresses it, the files that s reads are named relative to it, and
// the comments of a trace that is there now are copied. The trace has the window that the run found. If ctx ends first, Write returns its error.
func Write(ctx context.Context, w io.Writer, path string, s *bench.Scenario, o bench.Options) (Summary, error) {
	s, err := s.FindWindow(ctx, bench.Options{Workers: o.Workers, Progress: o.Progress})
	if err != nil {
		return Summary{}, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	recorder, err := NewRecorder(w, path, s, stop)
	if err != nil {
		return Summary{}, err
	}
	result, err := bench.Run(running, s, withProbe(o, recorder))
	if err != nil {
		return Summary{}, err
	}
	summary, err := recorder.Close(result)
	if err == nil && result.Status == bench.StatusInterrupted {
		err = ctx.Err()
	}
	return summary, err
}

func withProbe(o bench.Options, probe sim.Probe) bench.Options {
	if o.Probe != nil {
		probe = sim.Probes{o.Probe, probe}
	}
	o.Probe = probe
	return o
}

// Record is Write to the file at path, which it replaces whole or not at all.
// It refuses to replace a scenario, or a file that s reads.
func Record(ctx context.Context, path string, s *bench.Scenario, o bench.Options) (Summary, error) {
	guard := outfile.Guard{IsScenario: bench.IsScenarioFile}
	guard.AddInputs(s.Files()...)
	file, err := outfile.Create(path, guard)
	if err != nil {
		return Summary{}, err
	}
	defer file.Discard()
	summary, err := Write(ctx, file, path, s, o)
	if err != nil {
		return Summary{}, err
	}
	return summary, file.Commit()
}

// Scenario returns the scenario in the header of the trace at path.
func Scenario(path string) (*bench.Scenario, error) {
	r, err := trace.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Scenario()
}
