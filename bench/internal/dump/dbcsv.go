package dump

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/serdes"
)

// database reads ibdiagnet's db_csv: sections from START_NAME to END_NAME, each a CSV table with a header.
type database struct {
	*draft
	section  string   // the open one, or ""
	header   []string // of that section, in lower case
	links    []databaseLink
	hasLinks bool
	down     map[*port]bool
}

type databaseLink struct {
	ends [2]*port
	line int
}

var sectionMark = pattern(`^"?(START|END)_(\w+)"?[\s,"]*$`)

// databaseColumns is the sections that are read, and the columns that each must have.
var databaseColumns = map[string][]string{
	"NODES": {"NodeGUID", "NodeType", "NumPorts"},
	"PORTS": {"NodeGuid", "PortNum"},
	"LINKS": {"NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2"},
}

func (d *database) line(line string) error {
	if m := sectionMark().FindStringSubmatch(line); m != nil {
		return d.mark(m[1] == "START", m[2])
	}
	switch {
	case strings.Trim(line, ",") == "" || line[0] == '#':
		return nil
	case d.section == "":
		d.skip(line)
		return nil
	case databaseColumns[d.section] == nil:
		return nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.LazyQuotes, reader.TrimLeadingSpace = true, true // ibdiagnet does not escape quotes in a description
	fields, err := reader.Read()
	switch {
	case d.header == nil:
		return d.readHeader(fields)
	case err != nil || len(fields) != len(d.header):
		return d.Errorf("this row has %d fields, and its header %d; copy the file again as ibdiagnet wrote it", len(fields), len(d.header))
	}
	r := &databaseRow{database: d, fields: fields, err: d.CheckUTF8(line)}
	switch d.section {
	case "NODES":
		r.readNode()
	case "PORTS":
		r.readPort()
	default:
		d.links = append(d.links, databaseLink{[2]*port{r.port("NodeGuid1", "PortNum1"), r.port("NodeGuid2", "PortNum2")}, d.Line})
	}
	return r.err
}

func (d *database) mark(start bool, section string) error {
	if start && databaseColumns[d.section] != nil {
		return d.unfinished()
	}
	d.section, d.header = "", nil
	if start {
		d.section, d.hasLinks = section, d.hasLinks || section == "LINKS"
	}
	return nil
}

func (d *database) unfinished() error {
	return d.Errorf("END_%s is missing, so the file is cut short; copy it again", d.section)
}

func (d *database) readHeader(fields []string) error {
	for _, name := range fields {
		d.header = append(d.header, strings.ToLower(strings.TrimSpace(name)))
	}
	if d.section == "PORTS" {
		d.hidesLMC = !slices.Contains(d.header, "lmc")
	}
	for _, name := range databaseColumns[d.section] {
		if !slices.Contains(d.header, strings.ToLower(name)) {
			return d.Errorf("the header of %s has no column %s between commas; copy the file again as ibdiagnet wrote it", d.section, name)
		}
	}
	return nil
}

// databaseRow is a row of the open section. It keeps the first error.
type databaseRow struct {
	*database
	fields []string
	err    error
}

// text returns "" for a column that the section lacks.
func (r *databaseRow) text(column string) string {
	if i := slices.Index(r.header, strings.ToLower(column)); i >= 0 {
		return strings.TrimSpace(r.fields[i])
	}
	return ""
}

// number reads decimal, or hex after 0x. It is 0 where an optional column has no value.
func (r *databaseRow) number(column string, most uint64) uint64 {
	text, base := r.text(column), 10
	if (text == "" || text == "N/A") && !slices.Contains(databaseColumns[r.section], column) {
		return 0
	}
	digits, hex := strings.CutPrefix(strings.ToLower(text), "0x")
	if hex {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil || n > most {
		r.err = cmp.Or(r.err, r.Errorf("%s cannot be %s; copy the file again as ibdiagnet wrote it", column, quantity.Quote(text)))
		return 0
	}
	return n
}

func (r *databaseRow) guid(column string) topology.GUID {
	return topology.GUID(r.number(column, 1<<64-1))
}

func (r *databaseRow) nodeOf(column string) *node {
	guid := r.guid(column)
	n := r.node(fmt.Sprintf("%#016x", guid))
	n.guid = guid
	return n
}

func (r *databaseRow) port(guidColumn, numberColumn string) *port {
	return r.nodeOf(guidColumn).port(int(r.number(numberColumn, uint64(maxPort))))
}

func (r *databaseRow) readNode() {
	n := r.nodeOf("NodeGUID")
	n.kind = [...]kind{1: adapter, 2: switchNode, 3: router}[r.number("NodeType", 3)]
	n.size, n.device = int(r.number("NumPorts", uint64(maxPort))), uint16(r.number("DeviceID", 0xffff))
	n.description, n.line, n.defined = description(r.text("NodeDesc")), r.Line, true
	// The row gives the GUID of the port by which the node was found, in case PORTS does not.
	if number := cmp.Or(int(r.number("LocalPortNum", 0xff)), n.size); n.kind != switchNode && (n.size == 1 || r.text("LocalPortNum") != "") {
		n.port(number).guid = cmp.Or(n.port(number).guid, r.guid("PortGUID"))
	}
}

// The values of PortInfo's PortState.
const (
	portDown   = 1
	portActive = 4
)

func (r *databaseRow) readPort() {
	p, state := r.port("NodeGuid", "PortNum"), r.number("PortState", 0xf)
	p.guid, p.lid, p.lmc = cmp.Or(r.guid("PortGuid"), p.guid), int(r.number("LID", 0xffff)), int(r.number("LMC", 7))
	if p.number == 0 {
		p.node.lid = p.lid
		return
	}
	if state == portDown { // its other fields mean nothing
		r.down[p] = true
		return
	}
	r.noteState(state == portActive || state == 0)
	width, speed := r.number("LinkWidthActv", 0xff), r.number("LinkSpeedActv", 1<<32-1)
	if width == 0 && speed == 0 {
		return
	}
	widths := map[uint64]serdes.Width{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}
	p.rate = r.rate(widths[width].String(), speedNamed(strconv.FormatUint(speed, 10), func(s speedNames) string { return s.database }))
}

func (d *database) finish() error {
	if databaseColumns[d.section] != nil {
		return d.unfinished()
	}
	if !d.hasLinks {
		return d.ErrorAt(0, "there is no section LINKS, so the file is cut short or the discovery failed; run ibdiagnet again")
	}
	for _, n := range d.nodes {
		if n.kind == unknown {
			return d.ErrorAt(n.line, "the section NODES gives no type for %v; copy the file again as ibdiagnet wrote it", n)
		}
	}
	for _, link := range d.links {
		a, b := link.ends[0], link.ends[1]
		if d.down[a] || d.down[b] {
			continue
		}
		d.Line = link.line
		if err := cmp.Or(d.cable(a, b, a.rate), d.cable(b, a, b.rate)); err != nil {
			return err
		}
	}
	return nil
}
