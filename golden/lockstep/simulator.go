package lockstep

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/ibchip/ibchip/internal/shell"
)

const (
	// marker starts what the bench says to us. All else is what the design or the simulator prints.
	marker = "@ibchip "
	// mostChatter is the most that a simulator may print between two of the bench's lines.
	mostChatter = 16 << 20
	// linesBeforeHello are shown. A command that is no simulator at all may print without end.
	linesBeforeHello = 200
	// grace is the time that a simulator has to end by itself, or to finish its turn after an interruption.
	grace = 2 * time.Second
)

// simulator is the process that runs the bench.
type simulator struct {
	cmd     *exec.Cmd
	end     func() // kills it and all that it started
	orders  *os.File
	answers *os.File
	reader  *bufio.Reader
	printer *printer
	copied  chan struct{} // is closed when its standard error has ended

	timeout  time.Duration
	watchdog *time.Timer
	silenced context.Context // ends, with the reason, when it has been killed for taking too long
	release  func()
}

func startSimulator(ctx context.Context, o Options) (_ *simulator, err error) {
	silenced, silence := context.WithCancelCause(context.WithoutCancel(ctx))
	s := &simulator{timeout: o.Timeout, silenced: silenced, printer: &printer{print: o.Print, left: linesBeforeHello}, copied: make(chan struct{})}
	s.cmd, s.end, err = shell.Command(silenced, o.Command)
	if err == nil {
		err = s.connect()
	}
	if err != nil {
		silence(nil)
		return nil, err
	}
	s.watchdog = time.AfterFunc(o.Timeout, func() {
		silence(fmt.Errorf("the simulator has not answered for %s, and was ended; if it needs longer, raise --rtl-timeout", o.Timeout))
	})
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { silence(context.Cause(ctx)) }) })
	context.AfterFunc(silenced, func() { _ = s.answers.Close() }) // a process that left the group may hold the other end
	s.release = func() { unwatch(); silence(nil) }
	return s, nil
}

// connect starts the process on pipes of our own, since those of exec.Cmd are closed as it ends.
func (s *simulator) connect() error {
	var ours, theirs [3]*os.File
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs[:]...)
	err := errors.Join(errs[:]...)
	if err == nil {
		s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = theirs[0], theirs[1], theirs[2]
		err = s.cmd.Start()
	}
	if err != nil {
		closeAll(ours[:]...)
		s.end()
		return fmt.Errorf("cannot start the simulator: %w", err)
	}
	s.orders, s.answers, s.reader = ours[0], ours[1], bufio.NewReaderSize(ours[1], 1<<16)
	go func() {
		defer close(s.copied)
		defer closeAll(ours[2])
		s.printer.copy(ours[2])
	}()
	return nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // they are pipes, which lose nothing
	}
}

// exchange sends orders, and passes the bench's lines to take until that says that the turn is over.
func (s *simulator) exchange(orders []byte, take func(line []byte) (done bool, err error)) error {
	s.watchdog.Reset(s.timeout)
	defer s.watchdog.Stop()
	written := make(chan struct{})
	go func() { // both pipes may fill, so neither can wait for the other
		defer close(written)
		_, _ = s.orders.Write(orders) // if the simulator has gone, reading says why
	}()
	for done := false; !done; {
		line, err := s.next()
		if err == nil {
			done, err = take(line)
		}
		if err != nil {
			return err
		}
	}
	select {
	case <-written:
		return nil
	case <-s.silenced.Done():
		return context.Cause(s.silenced)
	}
}

// next returns the bench's next line, without its marker. It is valid until the next call.
func (s *simulator) next() ([]byte, error) {
	for chatter := 0; chatter < mostChatter; {
		line, err := s.reader.ReadSlice('\n')
		other, ours, found := bytes.Cut(line, []byte(marker))
		if len(other) != 0 {
			s.printer.line(other)
		}
		switch {
		case found && err == nil:
			return bytes.TrimSpace(ours), nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return nil, s.whyGone()
		}
		chatter += len(line)
	}
	return nil, fmt.Errorf("the command has printed %d MiB, and none of it is from the test bench; it must run the exported bench with +lockstep", mostChatter>>20)
}

func (s *simulator) whyGone() error {
	if err := context.Cause(s.silenced); err != nil {
		return err
	}
	s.close()
	return fmt.Errorf("the simulator has ended (%s)", s.cmd.ProcessState)
}

// close lets the simulator end by itself, so that it writes its waveforms and coverage. It then kills what is left.
func (s *simulator) close() {
	if s.cmd.ProcessState != nil {
		return
	}
	s.watchdog.Reset(s.timeout)
	closeAll(s.orders)
	go s.printer.copy(s.reader)
	_ = s.cmd.Wait() // its status is in ProcessState
	s.watchdog.Stop()
	s.end()
	select {
	case <-s.copied:
	case <-time.After(grace):
	}
	s.release()
	s.printer.stop()
}

// abandon is close for a simulator that has failed, which gets only a moment.
func (s *simulator) abandon() {
	s.timeout = min(s.timeout, grace)
	s.close()
}

// printer passes on what a simulator prints.
type printer struct {
	sync.Mutex
	print func(string)
	left  int // lines that it will still show; negative for all
}

func (p *printer) line(text []byte) {
	p.Lock()
	defer p.Unlock()
	if p.print == nil || p.left == 0 {
		return
	}
	p.print(string(bytes.TrimRight(text, "\r\n")))
	if p.left > 0 {
		p.left--
		if p.left == 0 {
			p.print("(no more is shown until the test bench starts)")
		}
	}
}

func (p *printer) limit(lines int) {
	p.Lock()
	defer p.Unlock()
	p.left = lines
}

func (p *printer) showAll() { p.limit(-1) }
func (p *printer) stop()    { p.limit(0) }

// copy shows all that is left in r, but for lines of the bench.
func (p *printer) copy(r io.Reader) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadSlice('\n')
		if other, _, _ := bytes.Cut(line, []byte(marker)); len(other) != 0 {
			p.line(other)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
