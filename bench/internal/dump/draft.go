package dump

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxNodes = 1 << 16
	maxPort  = int(units.NoPort) - 1
)

type kind uint8

const (
	unknown kind = iota
	switchNode
	adapter
	router
)

const (
	aggregationName   = "Mellanox Technologies Aggregation Node"
	aggregationDevice = 0xcf09
)

// node is a switch, adapter or router as far as the file has described it.
type node struct {
	id, description string
	kind            kind
	guid            topology.GUID
	device          uint16
	size            int  // ports; 0 if the file does not say
	defined         bool // by lines of its own, and not only as a peer
	line            int
	lid             int // of a switch
	ports           map[int]*port
	notes           notes
}

type port struct {
	node     *node
	number   int
	guid     topology.GUID
	lid, lmc int
	peer     *port
	rate     rate // as this end states it
	listed   bool // by its own node
	line     int
}

// draft is the nodes and cables read so far from a topology file, in any of its formats.
type draft struct {
	lines.File
	nodes   []*node
	byID    map[string]*node
	ordered bool // ibchip wrote the file, so the order of its nodes is kept

	hidesLMC   bool  // the format shows only the first LID of each port
	lmc        int   // to use then
	hasNoRates bool  // and the format's reader has said so
	inactive   []int // the lines of ports that are up, but not yet active
}

const damagedLine = "this port's line is cut short or damaged; dump the fabric again"

func (d *draft) checkSize() error {
	if len(d.nodes) > maxNodes {
		return d.Errorf("more than %d nodes, which no subnet can address", maxNodes)
	}
	return nil
}

// skip passes over a line that is no part of the format.
func (d *draft) skip(line string) {
	switch {
	case line[0] == '#':
	case filekind.IsFailure(line):
		d.SkipAs("the discovery met an error, so the fabric may be incomplete", line)
	default:
		d.Skip(line)
	}
}

// noteState takes the state of a port that is up.
func (d *draft) noteState(active bool) {
	if !active {
		d.inactive = append(d.inactive, d.Line)
	}
}

// nodeID is the ID of a node in a format that has only GUIDs. An aggregation node is part of its switch, whatever GUID it shows.
func nodeID(k kind, guid topology.GUID, description, peer string) string {
	if k == adapter && description == aggregationName {
		return recordID(k, guid) + "@" + peer
	}
	return recordID(k, guid)
}

// inventedPrefix starts the GUIDs of nodes whose file gives none. It is a locally administered one, which no maker has.
const inventedPrefix = 0x02ffff

// inventGUID leaves room for the node's ports after it.
func inventGUID(node int) topology.GUID { return inventedPrefix<<40 | topology.GUID(node)<<8 }

func invented(guid topology.GUID) bool { return guid>>40 == inventedPrefix }

// node returns the node of an ID, which is new if this is its first mention.
func (d *draft) node(id string) *node {
	n := d.byID[id]
	if n == nil {
		n = &node{id: id, line: d.Line, ports: map[int]*port{}}
		d.byID[id] = n
		d.nodes = append(d.nodes, n)
	}
	return n
}

func (n *node) port(number int) *port {
	p := n.ports[number]
	if p == nil {
		p = &port{node: n, number: number}
		n.ports[number] = p
	}
	return p
}

func (n *node) highestPort() (highest int) {
	for number := range n.ports {
		highest = max(highest, number)
	}
	return highest
}

func (n *node) String() string {
	if n.description == "" || n.description == n.id {
		return quantity.Quote(n.id)
	}
	return quantity.Quote(n.description) + " (" + printable(n.id) + ")"
}

func (p *port) String() string { return "port " + strconv.Itoa(p.number) + " of " + p.node.String() }

func (n *node) aggregates() bool {
	return n.kind == adapter && (n.device == aggregationDevice || n.description == aggregationName)
}

// cable notes that the line being read, which belongs to near, joins it to far.
func (d *draft) cable(near, far *port, r rate) error {
	if near == far {
		return d.Errorf("%v is cabled to itself; correct the line", near)
	}
	for _, ends := range [][2]*port{{near, far}, {far, near}} {
		p, peer := ends[0], ends[1]
		if p.number < 1 || p.number > maxPort {
			return d.Errorf("%v cannot take a cable; ports are numbered from 1 to %d", p, maxPort)
		}
		if p.peer != nil && p.peer != peer {
			return d.Errorf("%v has two cables: to %v here, and to %v on line %d; remove one, or dump the fabric again", p, peer, p.peer, p.line)
		}
	}
	if near.listed && near.rate != r {
		return d.Errorf("%v runs at %v here and at %v on line %d; remove one line", near, r, near.rate, near.line)
	}
	near.peer, far.peer = far, near
	near.rate, near.listed, near.line = r, true, d.Line
	far.line = cmp.Or(far.line, d.Line)
	return nil
}

// decimal reads digits. Too many of them give a number that is beyond every limit.
func decimal(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

// hexGUID reads up to 16 hex digits; none give 0.
func hexGUID(digits string) topology.GUID {
	n, _ := strconv.ParseUint(digits, 16, 64)
	return topology.GUID(n)
}

// printable keeps a file's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func description(text string) string { return strings.TrimSpace(printable(text)) }

// pattern compiles an expression on first use, since most runs read no dump.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
