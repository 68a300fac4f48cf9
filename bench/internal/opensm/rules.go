package opensm

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

const (
	// blanks is all that OpenSM takes for white space in a partitions.conf.
	blanks = " \t\n"
	// longestName is how much of a partition's name OpenSM keeps. It does not know a longer one again.
	longestName = 31
)

// rule is "head : members ;".
type rule struct {
	pkey      uint16
	byDefault membership
	first     bool // indx0
	members   []member
	line      int
}

type member struct {
	group string // or "" for a GUID
	guid  topology.GUID
	membership
	line int
}

type membership uint8

const (
	limited membership = iota
	full
	both
)

// ruleReader takes the heads and members of a partitions.conf in turn, by OpenSM's grammar.
type ruleReader struct {
	Partitions
	open       bool           // the last rule has had no semicolon yet
	byKey      map[uint16]int // index in List
	byName     map[string]uint16
	generated  uint16 // the last P_Key given to a rule without one
	hasDefault bool
	hasGroups  bool
}

func newRuleReader(name string) *ruleReader {
	return &ruleReader{
		Partitions: Partitions{List: []Partition{{"Default", DefaultPKey}}, file: lines.File{Name: name}},
		byKey:      map[uint16]int{DefaultPKey: 0}, byName: map[string]uint16{"Default": DefaultPKey},
	}
}

func pair(text string) (key, value string, found bool) {
	key, value, found = strings.Cut(text, "=")
	return strings.Trim(key, blanks), strings.Trim(value, blanks), found
}

// keyword returns the first of words that text abbreviates, as OpenSM allows. No text at all stands for the first.
func keyword(text string, words ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, text) }); i >= 0 {
		return words[i]
	}
	return ""
}

// head opens a rule.
func (p *ruleReader) head(text string) error {
	fields := strings.Split(text, ",")
	name, id, hasID := pair(fields[0])
	if !hasID && name != "" && name[0] >= '0' && name[0] <= '9' {
		name, id, hasID = "", name, true
	}
	key, rest := number(id)
	if hasID && (id == "" || rest != "") {
		return p.file.Errorf("the P_Key %s is not a number; write one such as 0x0010", quantity.Quote(id))
	}
	if key > 0xffff || octal.MatchString(id) {
		p.file.Warnf("OpenSM reads the P_Key %s as %#04x", quantity.Quote(id), uint16(key))
	}
	if quoted := quantity.Quote(name); strings.Contains(quoted, `\`) {
		name = strings.Trim(quoted, `"`)
	}
	r := rule{pkey: p.partition(name, uint16(key)&^FullMember), line: p.file.Line}
	if r.pkey == 0 {
		return p.file.Errorf("no P_Key is left for this partition; remove some")
	}
	for _, field := range fields[1:] {
		p.flag(&r, field)
	}
	p.rules, p.open, p.hasDefault = append(p.rules, r), true, p.hasDefault || r.pkey == DefaultPKey
	return nil
}

var groupFlags = []string{"mtu", "rate", "scope", "Q_Key", "TClass", "sl", "FlowLabel"}

func (p *ruleReader) flag(r *rule, field string) {
	flag, value, hasValue := pair(field)
	switch cmp.Or(keyword(flag, groupFlags...), keyword(flag, "ipoib", "defmember")) {
	case "defmember":
		if m, known := p.membership(value, hasValue); known {
			r.byDefault = m
		} else {
			p.file.Warnf("OpenSM ignores %s, which leaves members limited; write defmember=full, limited or both", quantity.Quote(strings.TrimSpace(field)))
		}
	case "sl":
		if value != "0" {
			p.file.Warnf("a partition's sl is not applied; set each flow's SL in the scenario")
		}
	case "":
		if flag == "indx0" {
			r.first = true
		} else {
			p.file.Warnf("OpenSM ignores the unknown flag %s", quantity.Quote(flag))
		}
	}
}

// membership reads what follows an equals sign, if there is one.
func (p *ruleReader) membership(word string, given bool) (_ membership, known bool) {
	if given && word == "" {
		p.file.Warnf("OpenSM reads an equals sign with nothing after it as =full")
	}
	m, known := map[string]membership{"full": full, "both": both, "limited": limited}[keyword(word, "full", "both", "limited")]
	if !given {
		return limited, false
	}
	return m, known
}

// partition returns the P_Key of a rule, and lists it if it is new.
func (p *ruleReader) partition(name string, key uint16) uint16 {
	if key == 0 {
		if known, ok := p.byName[name]; ok && len(name) <= longestName {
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
	old, taken := p.byName[name]
	if taken {
		p.file.Warnf("%s already names the partition %#04x; this is another", quantity.Quote(name), old)
	}
	if name != "" && (!taken || bits.ReverseBytes16(key) < bits.ReverseBytes16(old)) { // OpenSM searches by the low byte first
		p.byName[name] = key
	}
	p.byKey[key] = len(p.List)
	p.List = append(p.List, Partition{cmp.Or(name, hexKey(key)), key})
	return key
}

var groupStart = regexp.MustCompile(`(?:^|,)[ \t\n]*mgid[ \t\n]*(?:[=,]|$)`)

// cutGroup parts a line's members into its ports and its multicast group, whose flags take all the rest.
func cutGroup(text string) (ports, group string) {
	if at := groupStart.FindStringIndex(text); at != nil {
		return text[:at[0]], text[at[0]:]
	}
	return text, ""
}

// members adds to the open rule.
func (p *ruleReader) members(text string) error {
	r := &p.rules[len(p.rules)-1]
	ports, group := cutGroup(text)
	for field := range strings.SplitSeq(ports, ",") {
		name, word, given := pair(field)
		m := member{group: keyword(name, "NONE", "ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"), membership: r.byDefault, line: p.file.Line}
		if m.group == "NONE" {
			continue
		}
		guid, rest := number(name)
		if m.group == "" && (guid == 0 || rest != "") {
			return p.file.Errorf("%s is not a port GUID, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF; correct it, or end the rule from line %d with a semicolon",
				quantity.Quote(strings.Trim(field, blanks)), r.line)
		}
		m.guid = topology.GUID(guid)
		if given {
			var known bool
			if m.membership, known = p.membership(word, true); !known {
				p.file.Warnf("the membership %s is not full, limited or both, and counts as limited", quantity.Quote(word))
			}
		}
		r.members = append(r.members, m)
	}
	if group != "" {
		p.group(group)
	}
	return nil
}

func (p *ruleReader) group(text string) {
	if !p.hasGroups {
		p.file.Warnf("the multicast groups of this file are not created; define groups in the scenario")
	}
	p.hasGroups = true
	for _, field := range strings.Split(strings.TrimPrefix(text, ","), ",")[1:] {
		if flag, _, _ := pair(field); keyword(flag, groupFlags...) == "" {
			p.file.Warnf("OpenSM ignores %s, since only a group's flags may follow mgid on its line", quantity.Quote(flag))
		}
	}
}
