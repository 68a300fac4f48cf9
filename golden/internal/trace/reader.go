package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Error is a fault in a trace's file.
type Error struct {
	File string
	Line int // from 1, or 0
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

var (
	errTruncated    = errors.New("the trace is cut short: it has no end line; restore it or record it again")
	errBenchStopped = errors.New("the trace is cut short: it has no end line, as when the test bench stops on an error; see the simulator's last message")
	errNotUTF8      = errors.New("the line " + text.NotUTF8 + "; " + text.SaveAsUTF8)
)

// Reader reads a trace. Its errors are of type *Error, but for io.EOF.
type Reader struct {
	Name   string
	Header Header
	End    End // set once Next has returned io.EOF

	in           *lines
	file         *os.File
	scenarioLine int // the number of lines before the scenario
	events       int64
	cycle        units.Cycle
	err          error
}

// Open reads the header of the trace at path. The caller closes the Reader.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		return nil, &Error{File: path, Err: fmt.Errorf("%w; give the path of a trace", err)}
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		_ = file.Close()
		return nil, &Error{File: path, Err: errors.New("it is a folder; name the traces in it")}
	}
	r, err := NewReader(file, path)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	r.file = file
	return r, nil
}

// NewReader reads the header of a trace. name is its path, or stands for it in messages.
func NewReader(in io.Reader, name string) (*Reader, error) {
	lines, err := newLines(in)
	if err != nil {
		return nil, &Error{File: name, Err: fmt.Errorf("it cannot be read (%w); restore it or record it again", err)}
	}
	r := &Reader{Name: name, in: lines}
	if err := r.readHeader(); err != nil {
		return nil, r.fail(err)
	}
	return r, nil
}

// Close closes the file that Open opened.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// Line returns the number of the line read last.
func (r *Reader) Line() int { return r.in.number }

func (r *Reader) fail(err error) error {
	r.err = &Error{r.Name, r.Line(), err}
	return r.err
}

func (r *Reader) readVersion() error {
	line, err := r.in.next()
	if errors.Is(err, io.EOF) {
		return errors.New("the trace is empty; record one with 'ibchip golden record'")
	} else if err != nil {
		return err
	}
	key, rest := word(line)
	if key != magic {
		return fmt.Errorf("this is no trace, which would begin with \"%s %d\"; record one with 'ibchip golden record'", magic, Version)
	}
	version, err := parseNumber("the format version", rest, unbounded)
	if err == nil && (version < 1 || version > Version) {
		return fmt.Errorf("the trace has format version %d, and this ibchip reads 1 to %d; use a newer ibchip", version, Version)
	}
	return err
}

func (r *Reader) readHeader() error {
	if err := r.readVersion(); err != nil {
		return err
	}
	h, inScenario := &r.Header, false
	for {
		before := r.Line()
		line, err := r.in.next()
		if errors.Is(err, io.EOF) {
			return errTruncated
		} else if err != nil {
			return err
		}
		key, rest := word(line)
		switch {
		case key == "cycle" && strings.Join(strings.Fields(line), " ") == columns:
			return nil
		case inScenario && line != trimLeft(line):
			// Blank lines stand in for comments, so that messages count lines as the file does.
			gap := r.Line() - before - 1
			if len(h.Scenario)+gap+len(line) > bench.MaxScenarioSize {
				return fmt.Errorf("the scenario is longer than %d bytes; shorten it", bench.MaxScenarioSize)
			}
			h.Scenario = append(h.Scenario, strings.Repeat("\n", gap)+strings.TrimPrefix(line, "  ")+"\n"...)
		case key == "timing" && h.Timing == 0:
			n, err := parseNumber("the timing revision", rest, math.MaxInt32)
			if err != nil {
				return err
			}
			h.Timing, inScenario = int(n), false
		case key == "stimulus" && h.Stimulus == Stimulus{}:
			if h.Stimulus, err = parseStimulus(rest); err != nil {
				return err
			}
			inScenario = false
		case key == "scenario" && rest == "" && r.scenarioLine == 0:
			r.scenarioLine, inScenario = r.Line(), true
		case text.Garbled(line):
			return errNotUTF8
		default:
			return fmt.Errorf("%.40q does not belong here; a header has timing, stimulus, scenario and then the line %q", line, columns)
		}
	}
}

// Scenario returns the scenario in the header. The files that it names are relative to the trace.
func (r *Reader) Scenario() (*bench.Scenario, error) {
	if len(bytes.TrimSpace(r.Header.Scenario)) == 0 {
		return nil, &Error{File: r.Name, Err: errors.New("the trace has no scenario in its header; copy the header of the model's own trace")}
	}
	s, err := bench.ParseAt(r.Name, r.Header.Scenario)
	if fault, ok := errors.AsType[*bench.ScenarioError](err); ok && fault.Line != 0 {
		fault.Line += r.scenarioLine
	}
	return s, err
}

// Next reads an event into e. It returns io.EOF only after a whole trace: an
// end line that has the right count, tells of no interruption and is the last.
func (r *Reader) Next(e *Event) error {
	if r.err != nil {
		return r.err
	}
	line, err := r.in.next()
	if errors.Is(err, io.EOF) {
		err = r.truncated()
	}
	if err != nil {
		return r.fail(err)
	}
	if text.Garbled(line) {
		return r.fail(errNotUTF8)
	}
	if first, rest := word(line); first == "end" {
		if err := r.readEnd(rest); err != nil {
			return r.fail(err)
		}
		r.err = io.EOF
		return r.err
	}
	if err := e.Parse(line); err != nil {
		at := r.Line()
		_, after := r.in.next()
		if after != nil {
			err = r.truncated() // in the middle of a line
		}
		r.in.number = at
		return r.fail(err)
	}
	if e.Cycle < r.cycle {
		return r.fail(fmt.Errorf("cycle %d comes after cycle %d; write the events in order of time", e.Cycle, r.cycle))
	}
	r.cycle = e.Cycle
	r.events++
	return nil
}

// truncated returns the error for events that have no end line.
func (r *Reader) truncated() error {
	if r.Header.Stimulus.Export != 0 {
		return errBenchStopped
	}
	return errTruncated
}

func (r *Reader) readEnd(text string) error {
	end, err := parseEnd(text)
	switch {
	case err != nil:
		return err
	case end.Status == Interrupted:
		return errors.New("the run was interrupted, so the trace is not whole; record it again")
	case end.Events != r.events:
		return fmt.Errorf("the end line counts %d events, but the trace has %d; restore it or record it again", end.Events, r.events)
	case end.Events == 0:
		return errors.New("the trace has no events, so it proves nothing; record a run that sends a packet")
	}
	at := r.Line()
	if _, err := r.in.next(); err == nil {
		return errors.New("there is more after the end line; keep one trace in a file")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	r.End, r.in.number = end, at
	return nil
}
