package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// Writer writes a trace. Its first error sticks, and Close returns it.
type Writer struct {
	out    *bufio.Writer
	zip    *gzip.Writer
	events int64
}

// NewWriter starts a trace on w, compressed if name ends in .gz.
func NewWriter(w io.Writer, name string, h Header) *Writer {
	t := &Writer{}
	if strings.EqualFold(filepath.Ext(name), ".gz") {
		t.zip = gzip.NewWriter(w)
		w = t.zip
	}
	t.out = bufio.NewWriterSize(w, 1<<16)
	for _, comment := range h.Comments {
		fmt.Fprintln(t.out, comment)
	}
	fmt.Fprintln(t.out, magic, Version)
	if h.Timing != 0 {
		fmt.Fprintln(t.out, "timing", h.Timing)
	}
	if len(h.Scenario) != 0 {
		fmt.Fprintln(t.out, "scenario")
		for line := range bytes.Lines(h.Scenario) {
			fmt.Fprintf(t.out, "  %s\n", bytes.TrimRight(line, "\r\n"))
		}
	}
	fmt.Fprintln(t.out, columns)
	return t
}

// columns ends the header.
const columns = "cycle node port vl event packet"

// Write adds an event.
func (w *Writer) Write(e *Event) error {
	w.events++
	_, err := w.out.Write(append(e.appendTo(w.out.AvailableBuffer()), '\n'))
	return err
}

// Close writes the end line, with the count of the events written. It leaves the output open.
func (w *Writer) Close(end End) error {
	end.Events = w.events
	fmt.Fprintln(w.out, end)
	if err := w.out.Flush(); err != nil || w.zip == nil {
		return err
	}
	return w.zip.Close()
}

// Recorder is a probe that writes the trace of a run.
type Recorder struct {
	writer *Writer
	net    *sim.Network
	stop   func()
}

// NewRecorder starts the trace of a run of s on w, which will be saved at path.
// It keeps the comments of the trace that is there now, and calls stop if a write fails.
func NewRecorder(w io.Writer, path string, s *bench.Scenario, stop func()) (*Recorder, error) {
	header, err := NewHeader(s, path)
	if err != nil {
		return nil, err
	}
	header.Comments = commentsOf(path)
	return &Recorder{NewWriter(w, path, header), s.Network(), stop}, nil
}

// Observe implements sim.Probe.
func (r *Recorder) Observe(m *sim.Event) {
	e := FromModel(r.net, m)
	if r.writer.Write(&e) != nil {
		r.stop()
	}
}

// Close ends the trace, and returns its end line.
func (r *Recorder) Close(result *bench.Result) (End, error) {
	end := EndOf(result, r.writer.events)
	return end, r.writer.Close(end)
}
