package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path/filepath"
	"strings"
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
	_, _ = t.out.Write(h.Text()) // the error sticks
	return t
}

// Text returns the lines of a header.
func (h Header) Text() []byte {
	var text bytes.Buffer
	for _, comment := range h.Comments {
		fmt.Fprintln(&text, comment)
	}
	fmt.Fprintln(&text, magic, Version)
	if h.Timing != 0 {
		fmt.Fprintln(&text, "timing", h.Timing)
	}
	if h.Stimulus != (Stimulus{}) {
		fmt.Fprintln(&text, h.Stimulus)
	}
	if len(h.Scenario) != 0 {
		fmt.Fprintln(&text, "scenario")
		for line := range bytes.Lines(h.Scenario) {
			fmt.Fprintf(&text, "  %s\n", bytes.TrimRight(line, "\r\n"))
		}
	}
	fmt.Fprintln(&text, columns)
	return text.Bytes()
}

// columns ends the header.
const columns = "cycle node port vl event packet"

// Write adds an event.
func (w *Writer) Write(e *Event) error {
	w.events++
	_, err := w.out.Write(append(e.appendTo(w.out.AvailableBuffer()), '\n'))
	return err
}

// Events returns how many events have been written.
func (w *Writer) Events() int64 { return w.events }

// Close writes the end line, with the count of the events written. It leaves the output open.
func (w *Writer) Close(end End) error {
	end.Events = w.events
	fmt.Fprintln(w.out, end)
	if err := w.out.Flush(); err != nil || w.zip == nil {
		return err
	}
	return w.zip.Close()
}
