package dump

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/serdes"
)

// records reads the records of ibnetdiscover, or of ibsim, whose format is a superset.
type records struct {
	*draft
	current  *node // that port lines belong to
	next     node  // the keys that came before the next Switch, Ca or Rt line
	nextGUID [router + 1]topology.GUID
	defaults masks
}

// masks is a rate as ibsim's options give it; 0 is unset.
type masks struct{ width, speed, extended uint64 }

const portTail = `\s*(?:\[ext\s*\d+\])?\s*(?:\((?:0x)?([[:xdigit:]]{1,16})\))?`

var (
	headLine   = pattern(`^(Switch|Ca|Hca|Rt)\s*(\d+)\s*"([^"]+)"(.*)$`)
	portLine   = pattern(`^\[\s*(\d+)\s*\]` + portTail + `\s*"([^"]+)"\s*\[\s*(\d+)\s*\]` + portTail)
	portStart  = pattern(`^\[\d+\]` + portTail + `\s*(?:"|$)`)
	keyLine    = pattern(`^(vendid|devid|sysimgguid|switchguid|caguid|rtguid|hcaguids?|width|speed|extspeed)\s*[=\s]\s*(0[xX][[:xdigit:]]{1,16}|\d+)\s*(?:[(#].*)?$`)
	heading    = pattern(`^(?:Chassis \d+|Non-Chassis Nodes$|Hostname:|DR path slid .* -> (?:new|known|processing) )`)
	ibsimOnly  = pattern(`^(?:(?:include|do|module|pdebug)\b|@)`)
	guidID     = pattern(`^([SHR])-([[:xdigit:]]{1,16})$`)
	lidField   = pattern(`lid\s*(\d+)(?:\s*lmc\s*(\d+))?`)
	rateField  = pattern(`(?:^|\s)(\d+[xX]|\?\?)\s?([A-Za-z]{3}\d*|\?\?\?)`)
	maskOption = pattern(`(\w+)\s*=\s*(\w*)`)
	kinds      = map[string]kind{"Switch": switchNode, "S": switchNode, "Ca": adapter, "Hca": adapter, "H": adapter, "Rt": router, "R": router}
)

func (d *records) line(line string) error {
	if text.Garbled(line) && text.Garbled(dataOf(line)) {
		return d.CheckUTF8(line)
	}
	if reportLine().MatchString(line) {
		return d.report(line)
	}
	return d.record(line)
}

func (d *records) finish() error { return nil }

// dataOf returns the part of a line that may hold names and values. ibnetdiscover puts some after a #, with a quoted description.
func dataOf(line string) string {
	data, comment, _ := strings.Cut(line, "#")
	switch {
	case strings.HasPrefix(line, notePrefix) || reportLine().MatchString(line):
		return line
	case !dataStart().MatchString(line):
		return ""
	case strings.Count(comment, `"`) > 1:
		return line
	}
	return data
}

var dataStart = pattern(`^(?:\[|(?:Switch|Ca|Hca|Rt)\W*\d|\w+=)`)

func (d *records) record(line string) error {
	if note, ok := strings.CutPrefix(line, notePrefix); ok {
		d.note(note)
		return nil
	}
	if line[0] == '#' {
		return nil
	}
	if m := portLine().FindStringSubmatch(line); m != nil {
		return d.port(m[1:], line[len(m[0]):])
	}
	if m := headLine().FindStringSubmatch(line); m != nil {
		return d.head(kinds[m[1]], decimal(m[2]), m[3], m[4])
	}
	if m := keyLine().FindStringSubmatch(line); m != nil {
		return d.key(m[1], m[2])
	}
	switch {
	case heading().MatchString(line):
	case portStart().MatchString(line):
		d.Warnf("skipped a port's line that is cut short or damaged: %s", quantity.Quote(line))
	case strings.HasPrefix(line, "include") && strings.Contains(line, `"`):
		return d.Errorf("include is not followed; join the files into one")
	case ibsimOnly().MatchString(line):
		d.Warnf("skipped a line that only ibsim can act on: %s", quantity.Quote(line))
	default:
		d.skip(line)
	}
	return nil
}

func (d *records) key(key, text string) error {
	value, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		return d.Errorf("%s has the value %s, which is not a number of 64 bits", key, quantity.Quote(text))
	}
	switch key {
	case "devid":
		d.next.device = uint16(value)
	case "switchguid":
		d.nextGUID[switchNode] = topology.GUID(value)
	case "caguid", "hcaguid", "hcaguids":
		d.nextGUID[adapter] = topology.GUID(value)
	case "rtguid":
		d.nextGUID[router] = topology.GUID(value)
	case "width":
		d.defaults.width = value
	case "speed":
		d.defaults.speed = value
	case "extspeed":
		d.defaults.extended = value
	}
	return nil
}

// identify reads an ID such as S-0002c90300001234. Any other gives no kind.
func identify(id string) (kind, topology.GUID) {
	// A short one, such as H-1, is a name that someone chose for ibsim.
	if m := guidID().FindStringSubmatch(id); m != nil && len(m[2]) >= 12 {
		return kinds[m[1]], hexGUID(m[2])
	}
	return unknown, 0
}

// named returns the node of a quoted ID, however that is padded.
func (d *records) named(id string) *node {
	id = strings.TrimSpace(id)
	if n := d.byID[id]; n != nil {
		return n
	}
	kind, guid := identify(id)
	if kind == unknown {
		return d.node(id)
	}
	n := d.node(recordID(kind, guid))
	if !n.defined {
		n.kind, n.guid = kind, guid
	}
	return n
}

// split cuts the text after # around its description. Quotes within one are
// not escaped, so it runs from the first quote to the last.
func split(data string) (before, text, after string) {
	first, last := strings.IndexByte(data, '"'), strings.LastIndexByte(data, '"')
	if first == last {
		return data, "", data
	}
	return data[:first], description(data[first+1 : last]), data[last+1:]
}

func (d *records) head(k kind, size int, id, rest string) error {
	n := d.named(id)
	next := d.next
	d.current, d.next = n, node{}
	if size < 1 || size > maxPort {
		return d.Errorf("%v has %d ports; a node has from 1 to %d", n, size, maxPort)
	}
	if n.defined {
		if n.kind != k || n.size != size {
			return d.Errorf("%v is another kind or size of node on line %d; remove one record", n, n.line)
		}
		d.Warnf("%v already has a record on line %d; the two are merged", n, n.line)
		return nil
	}
	_, text, after := split(rest)
	if n.guid == 0 {
		// As in ibsim, GUIDs count up, and an adapter's ports take those after its own.
		n.guid = cmp.Or(d.nextGUID[k], [...]topology.GUID{switchNode: 0x200000, adapter: 0x100000, router: 0x300000}[k])
		d.nextGUID[k] = n.guid + 1
		if k != switchNode {
			d.nextGUID[k] += topology.GUID(size)
		}
		text = cmp.Or(text, description(n.id))
	}
	n.kind, n.size, n.defined, n.line = k, size, true, d.Line
	n.description, n.device, n.notes = cmp.Or(text, n.description), next.device, next.notes
	if m := lidField().FindStringSubmatch(after); m != nil {
		n.lid = decimal(m[1])
		if k == switchNode && decimal(m[2]) != 0 {
			d.Warnf("%v has LMC %s; a switch gets only its first LID", n, m[2])
		}
	}
	return nil
}

// port takes a port's number and GUID, its peer's ID, number and GUID, and the rest of the line.
func (d *records) port(fields []string, rest string) error {
	if d.current == nil {
		return d.Errorf("a port comes before any Switch, Ca or Rt line; copy the file from its start")
	}
	near, far := d.current.port(decimal(fields[0])), d.named(fields[2]).port(decimal(fields[3]))
	near.guid, far.guid = cmp.Or(hexGUID(fields[1]), near.guid), cmp.Or(far.guid, hexGUID(fields[4]))
	options, data, _ := strings.Cut(rest, "#")
	before, text, after := split(data)
	if m := lidField().FindStringSubmatch(before); m != nil && d.current.kind != switchNode {
		near.lid, near.lmc = decimal(m[1]), decimal(m[2])
	}
	if m := lidField().FindStringSubmatch(after); m != nil && before != data && !far.listed {
		far.lid = decimal(m[1])
	}
	if !far.node.defined {
		far.node.description, far.node.lid = text, far.lid
	}
	var r rate
	if m := rateField().FindStringSubmatch(options + " " + after); m != nil {
		r = d.rate(m[1], m[2]) // the options of -f that may follow leave out extended speeds
	} else {
		var err error
		if r, err = d.maskedRate(options + " " + after); err != nil {
			return err
		}
	}
	if meant, ok := d.current.notes.rates[near.number]; ok && meant.forIbsim() == r {
		r = meant
	}
	return d.cable(near, far, r)
}

// maskedRate returns the best rate that ibsim's options enable, or none if the file sets none.
func (d *records) maskedRate(options string) (rate, error) {
	set := d.defaults
	for _, m := range maskOption().FindAllStringSubmatch(options, -1) {
		var mask *uint64
		most := uint64(7)
		switch m[1] {
		case "w":
			mask, most = &set.width, 31
		case "s":
			mask = &set.speed
		case "e":
			mask, most = &set.extended, 15
		case "v":
			continue
		default:
			d.Warnf("skipped the unknown option %s", quantity.Quote(m[0]))
			continue
		}
		var err error
		*mask, err = strconv.ParseUint(m[2], 0, 64)
		if err != nil || *mask > most {
			return rate{}, d.Errorf("%s is not a bit mask from 0 to %d; write the rate as in # 4xEDR", quantity.Quote(m[0]), most)
		}
	}
	if set == (masks{}) {
		return rate{}, nil
	}
	r := rate{speed: serdes.SDR}
	for bit, width := range []serdes.Width{1, 4, 8, 12, 2} {
		if cmp.Or(set.width, 2)>>bit&1 != 0 {
			r.width = max(r.width, width)
		}
	}
	for bit, speed := range []serdes.Speed{serdes.SDR, serdes.DDR, serdes.QDR, serdes.FDR, serdes.EDR, serdes.HDR, serdes.NDR} {
		if (set.speed&7|set.extended<<3)>>bit&1 != 0 {
			r.speed = speed
		}
	}
	if r.width == 0 {
		return rate{}, d.Errorf("the width mask %d enables no width; 2 is 4x", set.width)
	}
	return r, nil
}
