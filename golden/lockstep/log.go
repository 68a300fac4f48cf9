package lockstep

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/ibchip/ibchip/golden/internal/trace"
)

// pinLog is the trace of a design's pins.
type pinLog struct {
	file        *os.File // nil once it is closed
	writer      *trace.Writer
	headerLines int
}

func newPinLog(path string, h trace.Header) (*pinLog, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write the design's trace: %w", err)
	}
	return &pinLog{file, trace.NewWriter(file, path, h), bytes.Count(h.Text(), []byte("\n"))}, nil
}

// nextLine returns the number of the line that the next event will have.
func (l *pinLog) nextLine() int { return l.headerLines + int(l.writer.Events()) + 1 }

// end ends the trace, unless it has been ended.
func (l *pinLog) end(e trace.End) error {
	if l.file == nil {
		return nil
	}
	err := errors.Join(l.writer.Close(e), l.file.Close())
	l.file = nil
	return err
}
