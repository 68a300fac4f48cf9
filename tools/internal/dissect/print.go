package dissect

import (
	"bufio"
	"errors"
	"io"

	"github.com/ibchip/ibchip/packetfmt/capture"
)

// Summary counts a capture's packets, and says why reading stopped if it was early.
type Summary struct {
	Packets     int64  `json:"packets"`
	Link        int64  `json:"link_packets"`
	BadICRC     int64  `json:"bad_icrc"`
	BadVCRC     int64  `json:"bad_vcrc"`
	BadLPCRC    int64  `json:"bad_lpcrc"`
	Malformed   int64  `json:"malformed"`
	Snapped     int64  `json:"snapped"`
	TruncatedAt *int64 `json:"truncated_at,omitempty"`
	Error       string `json:"error,omitempty"`
}

func (s *Summary) add(p *packet) {
	s.Packets++
	s.Link += bit(p.Link)
	s.BadICRC += bit(p.icrc == bad)
	s.BadVCRC += bit(p.vcrc == bad && !p.Link)
	s.BadLPCRC += bit(p.vcrc == bad && p.Link)
	s.Malformed += bit(p.malformed != nil)
	s.Snapped += bit(p.snapped())
}

func bit(on bool) int64 {
	if on {
		return 1
	}
	return 0
}

// Format is a way to print packets. A value serves one capture.
type Format interface {
	row(w *bufio.Writer, p *packet) error
	end(w *bufio.Writer, s *Summary) error
}

// Print streams the capture in src to dst. If reading fails after some packets,
// the output is completed first. A truncated capture is no error: see the summary.
func Print(dst io.Writer, src io.Reader, format Format) (Summary, error) {
	var s Summary
	w := bufio.NewWriterSize(dst, 64<<10)
	r, err := capture.NewReader(flushFirst{src, w})
	if err != nil {
		return s, err
	}
	var p packet
	record, err := r.Next()
	for ; err == nil; record, err = r.Next() {
		p.read(s.Packets+1, record)
		s.add(&p)
		if err := format.row(w, &p); err != nil {
			return s, err
		}
	}
	cut, truncated := errors.AsType[*capture.TruncatedError](err)
	switch {
	case truncated:
		s.TruncatedAt, err = &cut.Offset, nil
	case errors.Is(err, io.EOF):
		err = nil
	case s.Packets == 0:
		return s, err
	default:
		s.Error = err.Error()
	}
	if err := format.end(w, &s); err != nil {
		return s, err
	}
	if err := w.Flush(); err != nil {
		return s, err
	}
	return s, err
}

// flushFirst shows the rows so far before it waits for more of a live capture.
type flushFirst struct {
	src io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(b []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.src.Read(b)
}
