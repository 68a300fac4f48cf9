package opensm

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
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

	file  lines.File
	rules []rule
}

// partitionsReader is the state of reading one.
type partitionsReader struct {
	Partitions
	open       bool           // the last rule has had no semicolon yet
	byKey      map[uint16]int // index in List
	byName     map[string]uint16
	generated  uint16 // the last P_Key given to a rule without one
	hasDefault bool
}

type rule struct {
	pkey        uint16
	full, first bool // defmember, indx0
	members     []member
	line        int
}

type member struct {
	group string // or "" for a GUID
	guid  topology.GUID
	full  bool
	line  int
}

// ReadPartitions reads a partitions.conf. Its warnings come with Resolve. A syntax error
// is an error, where OpenSM would log it and leave the fabric without the partitions meant.
func ReadPartitions(name string, r io.Reader) (*Partitions, error) {
	p := &partitionsReader{
		Partitions: Partitions{List: []Partition{{"Default", DefaultPKey}}, file: lines.File{Name: name}},
		byKey:      map[uint16]int{DefaultPKey: 0}, byName: map[string]uint16{"Default": DefaultPKey},
	}
	err := p.file.Each(r, MaxSize, p.line)
	switch {
	case err != nil:
		return nil, err
	case len(p.rules) == 0:
		return nil, p.file.ErrorAt(0, "no rule found; a partitions.conf has rules such as \"Default=0x7fff : ALL=full ;\"")
	case p.open:
		p.file.WarnAt(p.rules[len(p.rules)-1].line, "this rule has no closing semicolon; the file may be cut short")
	}
	if !p.hasDefault {
		p.file.WarnAt(0, "no rule for the default partition, so all ports but the subnet manager's are limited members, and cannot talk in it")
	}
	return &p.Partitions, nil
}

// line reads "head : members ;" any number of times. A rule's members may go on over several lines.
func (p *partitionsReader) line(line string) error {
	line, _, _ = strings.Cut(line, "#")
	if err := p.file.CheckUTF8(line); err != nil {
		return err
	}
	for i, text := range strings.Split(line, ";") {
		p.open = p.open && i == 0
		if !p.open && strings.TrimSpace(text) == "" {
			continue
		}
		if !p.open {
			head, members, ok := strings.Cut(text, ":")
			if !ok {
				return p.file.Errorf("%s starts no rule; write name=pkey : members ; with the colon on its first line", quantity.Quote(text))
			}
			if err := p.head(head); err != nil {
				return err
			}
			text, p.open = members, true
		}
		if err := p.members(text); err != nil {
			return err
		}
	}
	return nil
}

func pair(text string) (key, value string, found bool) {
	key, value, found = strings.Cut(text, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value), found
}

// keyword returns the first of words that text abbreviates, as OpenSM allows.
func keyword(text string, words ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, text) }); i >= 0 {
		return words[i]
	}
	return ""
}

func (p *partitionsReader) head(text string) error {
	fields := strings.Split(text, ",")
	name, id, hasID := pair(fields[0])
	if !hasID && name != "" && name[0] >= '0' && name[0] <= '9' {
		name, id, hasID = "", name, true
	}
	key, rest := number(id)
	if hasID && (id == "" || rest != "") {
		return p.file.Errorf("the P_Key %s is not a number; write one such as 0x0010", quantity.Quote(id))
	}
	if key > 0xffff || len(id) > 1 && id[0] == '0' && id[1] <= '9' {
		p.file.Warnf("OpenSM reads the P_Key %s as %#04x", quantity.Quote(id), uint16(key))
	}
	if quoted := quantity.Quote(name); strings.Contains(quoted, `\`) {
		name = strings.Trim(quoted, `"`)
	}
	r := rule{pkey: p.partition(name, uint16(key)&^FullMember), line: p.file.Line}
	if r.pkey == 0 {
		return p.file.Errorf("no P_Key is left for this partition; remove some")
	}
	p.hasDefault = p.hasDefault || r.pkey == DefaultPKey
	for _, field := range fields[1:] {
		flag, value, _ := pair(field)
		switch keyword(flag, "mtu", "rate", "scope", "Q_Key", "TClass", "sl", "FlowLabel", "ipoib", "defmember", "indx0") {
		case "defmember":
			r.full = p.isFull(value)
		case "indx0":
			r.first = true
		case "sl":
			if value != "0" {
				p.file.Warnf("a partition's sl is not applied; set each flow's SL in the scenario")
			}
		case "":
			p.file.Warnf("OpenSM ignores the unknown flag %s", quantity.Quote(flag))
		}
	}
	p.rules = append(p.rules, r)
	return nil
}

// partition returns the P_Key of a rule, and lists it if it is new.
func (p *partitionsReader) partition(name string, key uint16) uint16 {
	if key == 0 {
		if known, ok := p.byName[name]; ok {
			return known
		}
		for taken := true; taken; _, taken = p.byKey[key] {
			p.generated++
			if p.generated >= DefaultPKey {
				return 0
			}
			key = p.generated
		}
		p.file.Warnf("%s has no P_Key, so OpenSM picks one: %#04x", quantity.Quote(name), key)
	}
	if i, ok := p.byKey[key]; ok {
		if old := p.List[i].Name; name != "" && name != old && key != DefaultPKey {
			p.file.Warnf("%s has the P_Key %#04x of %s, so the two are one partition", quantity.Quote(name), key, quantity.Quote(old))
		}
		return key
	}
	if old, ok := p.byName[name]; ok {
		p.file.Warnf("%s already names the partition %#04x; this is another", quantity.Quote(name), old)
	} else if name != "" {
		p.byName[name] = key
	}
	p.byKey[key] = len(p.List)
	p.List = append(p.List, Partition{cmp.Or(name, hexKey(key)), key})
	return key
}

func (p *partitionsReader) isFull(membership string) bool {
	switch keyword(membership, "full", "both", "limited") {
	case "both":
		p.file.Warnf("both counts as full, as it does unless OpenSM runs with -W")
		return true
	case "full":
		return true
	case "":
		p.file.Warnf("the membership %s is not full, limited or both, and counts as limited", quantity.Quote(membership))
	}
	return false
}

func (p *partitionsReader) members(text string) error {
	r := &p.rules[len(p.rules)-1]
	for field := range strings.SplitSeq(text, ",") {
		name, membership, given := pair(field)
		if name == "mgid" {
			p.file.Warnf("the multicast group is not created; define groups in the scenario")
			return nil // its flags take the rest of the line
		}
		m := member{group: keyword(name, "NONE", "ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"), full: r.full, line: p.file.Line}
		if m.group == "NONE" {
			continue
		}
		guid, rest := number(name)
		if m.group == "" && (guid == 0 || rest != "") || strings.Contains(membership, ":") {
			return p.file.Errorf("%s is not a port GUID, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF; correct it, or end the rule from line %d with a semicolon",
				quantity.Quote(strings.TrimSpace(field)), r.line)
		}
		m.guid = topology.GUID(guid)
		if given {
			m.full = p.isFull(membership)
		}
		r.members = append(r.members, m)
	}
	return nil
}
