// Package perfetto writes the operations of workloads as a timeline, in the Chrome trace format that Perfetto opens.
//
// Each rank is a process, and each of its tracks a thread. So is each workload's critical path.
package perfetto

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/pq"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// event is one of the format's. Its times are in microseconds.
type event struct {
	Phase    string   `json:"ph"`
	Name     string   `json:"name"`
	Category string   `json:"cat,omitempty"`
	Process  int      `json:"pid"`
	Thread   int      `json:"tid"`
	At       float64  `json:"ts"`
	Length   *float64 `json:"dur,omitempty"`
	Args     args     `json:"args,omitzero"`

	// Of an arrow.
	ID      int    `json:"id,omitempty"`
	Binding string `json:"bp,omitempty"`
}

type args struct {
	Name       string `json:"name,omitempty"` // of a process or a thread
	What       string `json:"what,omitempty"`
	Where      string `json:"where,omitempty"`
	Link       string `json:"held_up_by,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`
}

// track is a thread of a process. Threads are numbered across all processes, as an operating system's are.
type track struct{ process, thread int }

type writer struct {
	out       *bufio.Writer
	err       error
	separator string

	processes, threads, arrows int
	start                      float64 // of the workload, in nanoseconds
}

// Write writes the workloads of a run with bench.Options.Operations.
func Write(to io.Writer, workloads []bench.WorkloadResult) error {
	w := &writer{out: bufio.NewWriter(to)}
	_, _ = w.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[` + "\n") // the writer keeps its first error
	for i := range workloads {
		w.workload(&workloads[i])
	}
	_, _ = w.out.WriteString("]}\n")
	return cmp.Or(w.err, w.out.Flush())
}

func (w *writer) emit(e event) {
	line, err := escape.JSONLine(e)
	_, _ = w.out.WriteString(w.separator)
	_, _ = w.out.Write(line)
	w.separator, w.err = ",", cmp.Or(w.err, err)
}

func (w *writer) newProcess(name string) int {
	w.processes++
	w.emit(event{Phase: "M", Name: "process_name", Process: w.processes, Args: args{Name: name}})
	return w.processes
}

func (w *writer) newTrack(process int, name string) track {
	w.threads++
	t := track{process, firstThread + w.threads}
	w.emit(event{Phase: "M", Name: "thread_name", Process: process, Thread: t.thread, Args: args{Name: name}})
	return t
}

// firstThread keeps the numbers of threads apart from those of processes. A thread that shares one counts as its main thread.
const firstThread = 1 << 28

// span returns when an operation starts and ends in whole nanoseconds, to which Perfetto rounds. Operations that touch must not overlap there.
func (w *writer) span(o *bench.Operation) (from, to int64) {
	round := func(ns float64) int64 { return int64(math.Round(math.Round((w.start+ns)*1024) / 1024)) }
	return round(o.StartNS), round(o.StartNS + o.TimeNS)
}

func micros(ns int64) float64 { return float64(ns) / 1000 }

func (w *writer) slice(t track, o *bench.Operation, category, link string) {
	from, to := w.span(o)
	w.emit(event{
		Phase: "X", Name: o.Name, Category: category, Process: t.process, Thread: t.thread, At: micros(from), Length: new(micros(to - from)),
		Args: args{What: o.What, Where: fmt.Sprintf("rank %d, %s", o.Rank, o.Place), Link: link, Unfinished: o.Unfinished},
	})
}

func (w *writer) workload(load *bench.WorkloadResult) {
	w.start = load.StartNS
	var path []bench.Stretch
	if load.CriticalPath != nil {
		path = load.CriticalPath.Stretches
		whole := w.newTrack(w.newProcess(load.Name+" critical path"), "all ranks")
		for i := range path {
			w.slice(whole, &path[i].Operation, string(path[i].Medium), path[i].Link)
		}
	}
	processes := make([]int, len(load.Ranks))
	for rank, r := range load.Ranks {
		processes[rank] = w.newProcess(fmt.Sprintf("%s rank %d (host %d)", load.Name, rank, r.Host))
		w.rank(processes[rank], r.Operations)
	}
	w.markPath(path, processes)
}

// rank gives each stream a track. Operations that keep no stream may overlap, so each label gets as many as it needs.
func (w *writer) rank(process int, operations []bench.Operation) {
	streams, labels := map[int]track{}, map[string]*pq.Queue[track]{} // the latter by when they are free
	for _, o := range operations {
		streams[o.Stream] = track{}
	}
	for _, stream := range slices.Sorted(maps.Keys(streams)) {
		if stream != 0 {
			streams[stream] = w.newTrack(process, fmt.Sprintf("stream %d", stream))
		}
	}
	for i := range operations {
		o := &operations[i]
		t := streams[o.Stream]
		if o.Stream == 0 {
			labels[o.Label] = cmp.Or(labels[o.Label], &pq.Queue[track]{})
			free := labels[o.Label]
			from, to := w.span(o)
			if free.Len() > 0 && free.First() <= from {
				t = free.Pop()
			} else {
				t = w.newTrack(process, o.Label)
			}
			free.Push(to, t)
		}
		w.slice(t, o, o.Label, "")
	}
}

// markPath repeats each stretch of the critical path at its rank, with an arrow wherever the path moves to another.
func (w *writer) markPath(path []bench.Stretch, processes []int) {
	tracks := map[int]track{}
	var last *event // the middle of the stretch before, if that can be drawn
	for i := range path {
		s := &path[i]
		if _, made := tracks[s.Rank]; !made {
			tracks[s.Rank] = w.newTrack(processes[s.Rank], "critical path")
		}
		t := tracks[s.Rank]
		w.slice(t, &s.Operation, "critical", s.Link)
		from, to := w.span(&s.Operation)
		if to-from < 2 { // an arrow binds to the slice around its time
			continue
		}
		middle := event{Name: "critical path", Category: "critical", Process: t.process, Thread: t.thread, At: micros((from + to) / 2)}
		if last != nil && last.Process != t.process {
			w.arrows++
			head := middle
			last.Phase, last.ID, head.Phase, head.ID, head.Binding = "s", w.arrows, "f", w.arrows, "e"
			w.emit(*last)
			w.emit(head)
		}
		last = &middle
	}
}
