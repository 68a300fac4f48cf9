package opensm

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/quantity"
)

// A P_Key is 15 bits that name a partition, and one for full membership.
const (
	DefaultPKey uint16 = 0x7fff
	FullMember  uint16 = 0x8000
)

// Partition is one partition.
type Partition struct {
	Name string
	PKey uint16 // without FullMember
}

// Partitions is a partitions.conf.
type Partitions struct {
	List []Partition // the default one first

	file    lines.File
	rules   []rule
	caution string // the warning that OpenSM does not read the file so, or ""
}

// ReadPartitions reads a partitions.conf as its writer meant it. OpenSM's own parser is stricter, so a
// warning says if that would reject the file or read something else. The warnings come with Resolve.
func ReadPartitions(name string, r io.Reader) (*Partitions, error) {
	var saved bytes.Buffer
	p := &asMeant{ruleReader: newRuleReader(name)}
	if err := p.file.Each(io.TeeReader(r, &saved), MaxSize, p.line); err != nil {
		return nil, err
	}
	switch {
	case p.begun != "":
		return nil, p.noRule()
	case len(p.rules) == 0:
		p.file.WarnAt(0, "the file has no rule, so every port is a full member of the default partition")
		p.rules = []rule{{pkey: DefaultPKey, members: []member{{group: "ALL", membership: full}}}}
		return &p.Partitions, nil
	case p.open:
		p.file.WarnAt(p.rules[len(p.rules)-1].line, "this rule has no closing semicolon; the file may be cut short")
	}
	if !p.hasDefault {
		p.file.WarnAt(0, "no rule for the default partition, so all ports but the subnet manager's are limited members, and cannot talk in it")
	}
	p.caution = compareWithOpenSM(&p.Partitions, saved.Bytes())
	return &p.Partitions, nil
}

// asMeant hands a ruleReader the parts of a file, after mending the slips whose meaning is clear.
type asMeant struct {
	*ruleReader
	begun     string // a rule's head, while its colon is still to come
	begunLine int
}

var (
	blankForComma = regexp.MustCompile(`(\w)\s+(\w)`)
	bareHexGUID   = regexp.MustCompile(`\b0[[:xdigit:]]{15}\b`)
	groupInLower  = regexp.MustCompile(`\b(?:all(?:_cas|_switches|_routers)?|self)\b`)
)

// line reads "head : members ;" any number of times. A rule may go on over several lines.
func (p *asMeant) line(line string) error {
	line, _, _ = strings.Cut(line, "#")
	if err := p.file.CheckUTF8(line); err != nil {
		return err
	}
	for i, text := range strings.Split(strings.TrimSuffix(line, `\`), ";") {
		if i > 0 && p.begun != "" {
			return p.noRule()
		}
		p.open = p.open && i == 0
		if err := p.part(strings.TrimSpace(text)); err != nil {
			return err
		}
	}
	return nil
}

// part reads what a line has of one rule.
func (p *asMeant) part(text string) error {
	if text == "" {
		return nil
	}
	if ports, _ := cutGroup(text); !p.open || strings.Contains(ports, ":") { // the rule before may lack its semicolon
		if p.begun == "" {
			p.begunLine = p.file.Line
		} else if !p.continues(text) {
			return p.noRule()
		}
		head, members, complete := strings.Cut(text, ":")
		p.begun += head
		if !complete {
			return nil
		}
		if err := p.head(p.begun); err != nil {
			return err
		}
		text, p.begun = members, ""
	}
	ports, group := cutGroup(text)
	if strings.Contains(ports, ":") {
		return p.file.Errorf("%s has a second colon; end each rule with a semicolon", quantity.Quote(ports))
	}
	ports = bareHexGUID.ReplaceAllString(blankForComma.ReplaceAllString(ports, "$1,$2"), "0x$0")
	return p.members(groupInLower.ReplaceAllStringFunc(ports, strings.ToUpper) + group)
}

// continues reports whether text is more of the head that was begun. A long head is a sign of some other file.
func (p *asMeant) continues(text string) bool {
	return len(p.begun) < longestPartitionLine && (text[0] == ':' || text[0] == ',' || strings.HasSuffix(p.begun, ",") && strings.Contains(p.begun, "="))
}

func (p *asMeant) noRule() error {
	return p.file.ErrorAt(p.begunLine, "%s starts no rule; write name=pkey : members ;", quantity.Quote(p.begun))
}
