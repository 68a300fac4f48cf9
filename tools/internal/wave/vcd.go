package wave

import (
	"bufio"
	"fmt"
	"io"
	"math/bits"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// signal is a variable of the dump, up to 256 bits wide.
type signal struct {
	code           string
	width          int
	value, written mask.Mask
	touched        bool
}

// vcd writes a value change dump (IEEE 1364). Of several values that a signal
// takes at one time, only the last is written.
type vcd struct {
	out     *bufio.Writer
	bytes   units.Bytes // of value changes so far
	signals []*signal
	touched []*signal
	line    []byte
}

func newVCD(w io.Writer) *vcd {
	v := &vcd{out: bufio.NewWriterSize(w, 1<<16)}
	fmt.Fprint(v.out, "$version ibchip $end\n$timescale 1ps $end\n")
	return v
}

// scope declares what body declares inside a module of this name.
func (v *vcd) scope(name string, body func()) {
	fmt.Fprintf(v.out, "$scope module %s $end\n", identifier(name))
	body()
	fmt.Fprint(v.out, "$upscope $end\n")
}

// identifier keeps a name from being read as VCD syntax or as a path.
func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// number declares a signal that GTKWave shows in decimal.
func (v *vcd) number(name string) *signal { return v.declare("integer", 32, name) }

// ports declares a signal whose bit n stands for port n.
func (v *vcd) ports(name string, ports int) *signal {
	return v.declare("wire", ports, fmt.Sprintf("%s [%d:1]", name, ports))
}

func (v *vcd) flag(name string) *signal { return v.declare("wire", 1, name) }

func (v *vcd) declare(kind string, width int, reference string) *signal {
	const first, count = '%', '~' - '%' + 1 // no code starts with # or $
	var code []byte
	for n := len(v.signals); n > 0 || code == nil; n /= count {
		code = append(code, byte(first+n%count))
	}
	s := &signal{code: string(code), width: width}
	v.signals = append(v.signals, s)
	fmt.Fprintf(v.out, "$var %s %d %s %s $end\n", kind, width, s.code, reference)
	return s
}

func (v *vcd) endDefinitions() { fmt.Fprint(v.out, "$enddefinitions $end\n") }

func (v *vcd) set(s *signal, value mask.Mask) {
	s.value = value
	if !s.touched {
		s.touched, v.touched = true, append(v.touched, s)
	}
}

// add changes a number.
func (v *vcd) add(s *signal, more units.Bytes) { v.set(s, number(units.Bytes(s.value[0])+more)) }

// dumpAll writes the value of every signal.
func (v *vcd) dumpAll(at units.Duration) {
	v.stamp(at)
	v.line = append(v.line, "$dumpvars\n"...)
	for _, s := range v.signals {
		v.write(s)
	}
	v.line = append(v.line, "$end\n"...)
	v.emit()
}

// dumpChanges writes the signals that differ from what was last written.
func (v *vcd) dumpChanges(at units.Duration) {
	for _, s := range v.touched {
		s.touched = false
		if s.value != s.written {
			if len(v.line) == 0 {
				v.stamp(at)
			}
			v.write(s)
		}
	}
	v.touched = v.touched[:0]
	v.emit()
}

func (v *vcd) stamp(at units.Duration) {
	v.line = append(strconv.AppendInt(append(v.line, '#'), int64(at), 10), '\n')
}

func (v *vcd) write(s *signal) {
	s.written = s.value
	if s.width == 1 {
		v.line = append(v.line, '0'+byte(s.value[0]))
	} else {
		top := 0
		for i, word := range s.value {
			if word != 0 {
				top = 64*i + bits.Len64(word) - 1
			}
		}
		v.line = append(v.line, 'b')
		for i := top; i >= 0; i-- {
			v.line = append(v.line, '0'+byte(s.value[i/64]>>(i%64)&1))
		}
		v.line = append(v.line, ' ')
	}
	v.line = append(append(v.line, s.code...), '\n')
}

func (v *vcd) emit() {
	v.bytes += units.Bytes(len(v.line))
	_, _ = v.out.Write(v.line) // the error stays in out
	v.line = v.line[:0]
}

// err returns the first error in writing.
func (v *vcd) err() error {
	_, err := v.out.Write(nil)
	return err
}
