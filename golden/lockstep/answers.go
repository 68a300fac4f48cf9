package lockstep

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/tables"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	widestBeat = 1 << 16
	// shownBytes is the most of a first beat that the bench shows.
	shownBytes = 64
)

// hello is the bench's first line.
type hello struct {
	version, ports int
	beat           units.Bytes
}

func (h *hello) read(line []byte) error {
	if _, err := fmt.Sscanf(string(line)+"\n", "hello %d %d %d\n", &h.version, &h.ports, &h.beat); err != nil || h.beat > widestBeat {
		return nonsense(line, errors.New("the bench must begin with hello"))
	}
	return nil
}

// fits fails unless the bench can be this chip.
func (h *hello) fits(c *fate.Chip) error {
	const remedy = "export a scenario with this chip, and compile the bench again"
	switch least := tables.NarrowestBeat(c); {
	case h.version != protocol:
		return fmt.Errorf("the bench is of version %d, and this ibchip needs version %d; %s", h.version, protocol, remedy)
	case h.ports < len(c.Ports):
		return fmt.Errorf("the bench has %d ports, and the switch has %d; %s", h.ports, len(c.Ports), remedy)
	case h.beat < least:
		return fmt.Errorf("the bench has beats of %d bytes, and the switch's links need %d; %s", h.beat, least, remedy)
	}
	return nil
}

func nonsense(line []byte, why error) error {
	return fmt.Errorf("the simulator said %.80q, which makes no sense: %w", line, why)
}

// answer is a line of the bench, in a turn. Unless it ends the turn or starts a packet, it is a line of the trace.
type answer struct {
	trace.Event
	done      bool
	firstBeat []byte     // of a packet that starts; the Event then has only Cycle and Port
	head      units.Tick // of that packet

	sending [256]bool // by port: a packet has started, and has had no transmit line
}

// read parses a line, which must be of a cycle from one up to another, at which the turn ends.
func (a *answer) read(line []byte, c *fate.Chip, from, until units.Cycle) error {
	a.done, a.firstBeat = false, a.firstBeat[:0]
	var err error
	switch word, rest, _ := bytes.Cut(line, []byte(" ")); string(word) {
	case "done":
		a.done, a.Cycle = true, until
		if string(rest) != strconv.FormatInt(int64(until), 10) {
			return nonsense(line, fmt.Errorf("it was told to stop at cycle %d", until))
		}
		return nil
	case "start":
		err = a.readStart(bytes.Fields(rest))
	default:
		err = a.readEvent(string(line))
	}
	switch {
	case err != nil:
	case a.Cycle < from || a.Cycle >= until:
		err = fmt.Errorf("it has come to cycle %d, and was told to stop at %d", from, until)
	case int(a.Port) >= len(c.Cabled) || c.Cabled[a.Port] == nil:
		err = fmt.Errorf("port %d has no link", a.Port)
	default:
		a.Node, err = c.Name, a.followWire()
	}
	if err != nil {
		return nonsense(line, err)
	}
	return nil
}

// followWire fails unless a port has one thing on its wire at a time.
func (a *answer) followWire() error {
	starts := len(a.firstBeat) != 0
	switch ends := !starts && a.Kind == sim.Transmit; {
	case ends && !a.sending[a.Port]:
		return fmt.Errorf("no packet has started on port %d", a.Port)
	case !ends && a.sending[a.Port]:
		return fmt.Errorf("port %d is in the middle of a packet", a.Port)
	}
	a.sending[a.Port] = starts
	return nil
}

func (a *answer) readStart(words [][]byte) error {
	if len(words) == 4 {
		cycle, badCycle := strconv.ParseInt(string(words[0]), 10, 64)
		port, badPort := strconv.ParseUint(string(words[1]), 10, 8)
		head, badHead := strconv.ParseInt(string(words[2]), 10, 64)
		beat, badBeat := hex.AppendDecode(a.firstBeat, knownDigits(words[3]))
		if badCycle == nil && badPort == nil && badHead == nil && badBeat == nil {
			slices.Reverse(beat)
			a.Cycle, a.Port, a.head, a.firstBeat = units.Cycle(cycle), units.Port(port), units.Tick(head), beat
			return nil
		}
	}
	return errors.New("start needs a cycle, a port, a tick and a beat")
}

// knownDigits puts 0 for X and Z, which a design may drive beyond the end of a short packet.
func knownDigits(digits []byte) []byte {
	for i, d := range digits {
		if d|0x20 == 'x' || d|0x20 == 'z' {
			digits[i] = '0'
		}
	}
	return digits
}

func (a *answer) readEvent(line string) error {
	if err := a.Parse(line); err != nil {
		return err
	}
	if _, summed := a.Get(trace.Sum); a.Kind != sim.CreditOut && (a.Kind != sim.Transmit || !summed) {
		return errors.New("the bench tells only of credit-out, and of transmit with a sum")
	}
	return nil
}
