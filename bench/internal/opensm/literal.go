package opensm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// longestPartitionLine is how much of a line OpenSM reads at once, with the line's end. It takes the rest for another line.
const longestPartitionLine = 4094

// compareWithOpenSM reads the saved bytes of a file as OpenSM 3.3.23 does. It returns a warning unless that gives the rules that were meant.
func compareWithOpenSM(meant *Partitions, saved []byte) string {
	if packed, err := gzip.NewReader(bytes.NewReader(saved)); err == nil {
		saved, _ = io.ReadAll(packed) // it has been read to its end once, within the limit
	}
	p := &literally{ruleReader: newRuleReader(meant.file.Name), left: bytes.Repeat([]byte{'?'}, longestPartitionLine+2)}
	written := slices.Collect(strings.Lines(string(saved)))
	for _, line := range written {
		p.file.Line++
		for rest := line; rest != ""; {
			n := min(len(rest), longestPartitionLine)
			if err := p.line(rest[:n]); err != nil {
				return p.file.Errorf("OpenSM 3.3.23 rejects the file, and so isolates nothing: it makes every port a full member of the default partition alone. "+
					"The file is simulated as it was meant. The cause is that %s", cmp.Or(hiddenFlaw(line), err.Error())).Error()
			}
			rest = rest[n:]
		}
	}
	at := firstDifference(p.rules, meant.rules)
	if at == 0 {
		return ""
	}
	at = min(at, len(written))
	return p.file.ErrorAt(at, "OpenSM 3.3.23 misreads this line, so the real fabric may have other members. It is simulated as it was meant. The cause is that %s",
		cmp.Or(hiddenFlaw(written[at-1]), "a comma or semicolon is missing or misplaced, or a GUID lacks its 0x; correct this line")).Error()
}

// hiddenFlaw returns what an editor does not show of a line, and OpenSM stumbles over, with its remedy.
func hiddenFlaw(line string) string {
	data, _, _ := strings.Cut(line, "#")
	switch {
	case strings.HasPrefix(data, "\xff\xfe"), strings.HasPrefix(data, "\xfe\xff"), strings.HasPrefix(data, "\ufeff"):
		return "the file has a byte-order mark; save it as UTF-8 without one"
	case strings.Contains(data, "\r"):
		return "the line has a carriage return; save the file with Unix line ends"
	case len(strings.TrimRight(line, blanks)) > longestPartitionLine:
		return fmt.Sprintf("the line is longer than %d bytes; break it after a comma", longestPartitionLine)
	case strings.Contains(data, "\u00a0"):
		return "the line has a no-break space; use a plain one"
	}
	return ""
}

// firstDifference returns the line of the first membership that two readings do not share, or 0.
func firstDifference(read, meant []rule) int {
	a, aLines := grantsOf(read)
	b, bLines := grantsOf(meant)
	for i := range b {
		if i == len(a) || a[i] != b[i] {
			return bLines[i]
		}
	}
	if len(a) > len(b) {
		return aLines[len(b)]
	}
	return 0
}

// grant is all that a member of a rule says, without its place.
type grant struct {
	pkey  uint16
	first bool
	member
}

func grantsOf(rules []rule) (grants []grant, lines []int) {
	for _, r := range rules {
		for _, m := range r.members {
			lines = append(lines, m.line)
			m.line = 0
			grants = append(grants, grant{r.pkey, r.first, m})
		}
	}
	return grants, lines
}

// literally hands a ruleReader the parts of a file as OpenSM cuts them.
type literally struct {
	*ruleReader
	// left is OpenSM's line buffer: each line lies over those before it, with a 0 for each separator, and the rest is garbage.
	// After some semicolons OpenSM reads past the end of the line, and then what is left there decides.
	left []byte
}

var separators = strings.NewReplacer(",", "\x00", "=", "\x00")

// line returns an error, with no place, that completes "The cause is that".
func (p *literally) line(line string) error {
	p.left[copy(p.left, line)] = 0
	if end := strings.IndexAny(line, "#\x00"); end >= 0 {
		line, p.left[end] = line[:end], 0
	}
	for rest := line; strings.Trim(rest, blanks) != ""; {
		at := len(line) - len(rest)
		text, after, closed := strings.Cut(rest, ";")
		lone := strings.Trim(text, blanks) == ""
		if lone && (!p.open || strings.Trim(after, blanks) != "") {
			return errLoneSemicolon
		}
		copy(p.left[at:], separators.Replace(text)+"\x00")
		if !p.open {
			head, members, complete := strings.Cut(text, ":")
			if !complete {
				return fmt.Errorf("%s has no colon; put a rule's name, flags and colon on one line", quantity.Quote(strings.Trim(text, blanks)))
			}
			if p.head(head) != nil {
				return fmt.Errorf("%s has no valid P_Key; write one such as 0x0010", quantity.Quote(head))
			}
			text, p.left[at+len(head)] = members, 0
		}
		if p.members(text) != nil {
			return errors.New("a member is no GUID with its 0x, nor a keyword in capitals; check that, and the commas and the semicolon before it")
		}
		overruns, err := groupOverruns(text, closed)
		if err != nil {
			return err
		}
		p.open, rest = !closed, after
		if lone || overruns {
			if beyond := bytes.TrimLeft(p.left[len(line)+1:], blanks); beyond[0] == 0 {
				return nil
			}
			if lone {
				return errLoneSemicolon
			}
			return errGroupSemicolon
		}
	}
	return nil
}

var (
	errLoneSemicolon  = errors.New("a semicolon has nothing before it; put one right after each rule's last member")
	errGroupSemicolon = errors.New("a semicolon follows an mgid; end the rule with a line of ports, or give the group a flag such as sl=0")
)

// groupOverruns reports whether OpenSM looks for the flags of a line's multicast group beyond its semicolon.
func groupOverruns(members string, closed bool) (bool, error) {
	_, group := cutGroup(members)
	if group == "" {
		return false, nil
	}
	field, _, hasFlags := strings.Cut(strings.TrimPrefix(group, ","), ",")
	_, mgid, given := pair(field)
	address, err := netip.ParseAddr(mgid)
	valid := err == nil && address.Is6() && address.As16()[0] == 0xff
	if !given || !valid && hasFlags && closed {
		return false, fmt.Errorf("the mgid %s is no multicast address; write one such as ff12::1", quantity.Quote(mgid))
	}
	return valid && closed && !hasFlags, nil
}
