package dump

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of a file of forwarding tables.
const (
	MaxLFTSize = 2 * units.GiB // unpacked
	maxEntries = 1 << 28       // switches times LIDs
)

var (
	tableHead    = pattern(`^Unicast lids\s*(?:\[\w+-(\w+)\])?\s*.*?guid 0x([[:xdigit:]]{1,16})\b`)
	fdbsHead     = pattern(`^\w*dump_ucast_routes:\s*Switch\s+0x([[:xdigit:]]{1,16})\b`)
	privateTable = pattern(`^PLFT_NUM:\s*0*[1-9]`)
	tableTrailer = pattern(`^(\d+)\s+(valid\s+)?lids dumped$`)
	tableCaption = pattern(`^(?:Lid\s+Out\s+Destination$|Port\s+Info$|LID\s*:\s*Port\s*:|PLFT_NUM:|#|\*\*\* WARNING \*\*\*: this command has been replaced)`)
)

type tableReader struct {
	lines.File
	t        *topology.Topology
	peers    topology.Peers
	switches map[topology.GUID]sim.NodeID
	byGUID   map[topology.GUID]*owner
	byLID    []*owner
	lfts     topology.LFTs
	rowLines [][]int32    // by switch and LID
	warned   map[int]bool // by LID, so that a warning is not repeated for each table
	open     *openTable
	tables   int // read so far
}

type openTable struct {
	node                  sim.NodeID
	line, rows, last, top int
}

// ReadLFTs reads the forwarding tables of t's switches from opensm-lfts.dump, an fdbs file, or the
// output of dump_fts or ibroute. The ports of t must have LIDs. A switch with no table gets nil.
func ReadLFTs(name string, r io.Reader, t *topology.Topology) (lfts topology.LFTs, warnings []string, err error) {
	return readLFTs(name, t, func(tr *tableReader) error { return tr.read(r) })
}

func readLFTs(name string, t *topology.Topology, read func(*tableReader) error) (topology.LFTs, []string, error) {
	all, byLID := owners(t)
	tr := &tableReader{
		File: lines.File{Name: name}, t: t, peers: t.Peers(), byLID: byLID,
		switches: map[topology.GUID]sim.NodeID{}, byGUID: map[topology.GUID]*owner{}, warned: map[int]bool{},
		lfts: make(topology.LFTs, len(t.Switches)), rowLines: make([][]int32, len(t.Switches)),
	}
	if len(byLID) == 0 {
		return nil, nil, tr.ErrorAt(0, "the topology has no LIDs to match these tables to; use ibnetdiscover's output from when they were dumped")
	}
	if len(byLID) > maxEntries/max(1, len(t.Switches)) {
		return nil, nil, tr.ErrorAt(0, "%d switches with %d LIDs need more than the limit of %d entries", len(t.Switches), len(byLID), maxEntries)
	}
	for i, s := range t.Switches {
		tr.switches[s.GUID] = sim.NodeID(i)
	}
	for _, o := range all {
		tr.byGUID[o.guid] = o
	}
	if err := read(tr); err != nil {
		return nil, nil, err
	}
	tr.close()
	if err := tr.check(); err != nil {
		return nil, nil, err
	}
	return tr.lfts, tr.Warnings(), nil
}

func (tr *tableReader) read(r io.Reader) error {
	kind, in := filekind.Peek(r, filekind.Tables)
	before := tr.tables
	err := tr.Each(in, MaxLFTSize, tr.line)
	if problem, remedy := kind.Misfit(filekind.Tables); problem != "" && tr.tables == before {
		return tr.ErrorAt(0, "%s; %s", problem, remedy)
	}
	return err
}

func (tr *tableReader) line(line string) error {
	if lid, port, guid, ok := parseRow(line); ok {
		return tr.row(lid, port, guid)
	}
	if m := tableHead().FindStringSubmatch(line); m != nil {
		return tr.head(m[1], hexGUID(m[2]))
	}
	if m := fdbsHead().FindStringSubmatch(line); m != nil {
		return tr.head("", hexGUID(m[1]))
	}
	if privateTable().MatchString(line) {
		return tr.Errorf("this switch has several tables, chosen by input port, and ibchip models one; without the tables it can route this cabling, but not as the site does")
	}
	if m := tableTrailer().FindStringSubmatch(line); m != nil {
		// Only "valid" counts rows. OpenSM gives its highest LID.
		if tr.open != nil && m[2] != "" && decimal(m[1]) != tr.open.rows {
			tr.Warnf("the table from %s should have %s rows, and has %d", tr.Place(tr.open.line), m[1], tr.open.rows)
		}
		tr.open = nil
		return nil
	}
	if strings.HasPrefix(line, "0x") && text.Garbled(line) {
		return tr.CheckUTF8(line)
	}
	if strings.Contains(line, "Unicast lids") || strings.Contains(line, "dump_ucast_routes") {
		// Skipping it would give its rows to the switch before.
		return tr.Errorf("this table's heading is damaged; it must start its line and give the switch's guid")
	}
	if !tableCaption().MatchString(line) {
		tr.Skip(line)
	}
	return nil
}

// parseRow reads "0xLID PORT" and the GUID that may follow, or "0xLID : PORT" from an fdbs file. The port is decimal, despite its zeros.
func parseRow(line string) (lid, port int, guid topology.GUID, ok bool) {
	rest, ok := strings.CutPrefix(line, "0x")
	if !ok {
		return 0, 0, 0, false
	}
	lidText, rest := word(rest)
	portText, rest := word(rest)
	if portText == ":" {
		portText, rest = word(rest)
		switch {
		case portText == "UNREACHABLE":
			portText = "255"
		case len(portText) < 3 && rest == "": // cut short
			return 0, 0, 0, false
		}
	}
	l, lidErr := strconv.ParseUint(lidText, 16, 16)
	p, portErr := strconv.ParseUint(portText, 10, 16)
	if _, text, found := strings.Cut(rest, "portguid 0x"); found && len(text) >= 16 {
		guid = hexGUID(text[:16])
	}
	return int(l), int(p), guid, lidErr == nil && portErr == nil
}

func word(text string) (first, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

func (tr *tableReader) head(top string, guid topology.GUID) error {
	tr.close()
	tr.tables++
	node, ok := tr.switches[guid]
	if !ok && invented(tr.t.Switches[0].GUID) {
		return tr.Errorf("the topology's file has no GUIDs to match these tables to; use ibnetdiscover's output from when they were dumped")
	}
	if !ok {
		return tr.Errorf("the topology has no switch %#016x, so this table is for another fabric; dump both at the same time", guid)
	}
	if tr.lfts[node] == nil {
		tr.lfts[node] = slices.Repeat([]units.Port{units.NoPort}, len(tr.byLID))
		tr.rowLines[node] = make([]int32, len(tr.byLID))
	}
	highest, _ := strconv.ParseUint(top, 0, 16) // a heading need not give it
	tr.open = &openTable{node: node, line: tr.Line, top: int(highest)}
	return nil
}

// close ends a table that has no trailer.
func (tr *tableReader) close() {
	if o := tr.open; o != nil && o.last < o.top {
		tr.WarnAt(o.line, "this table stops at LID %d of %d, and seems cut short", o.last, o.top)
	}
	tr.open = nil
}

func (tr *tableReader) row(lid, port int, guid topology.GUID) error {
	if tr.open == nil {
		return tr.Errorf("this row is in no table; each starts with a line that names its switch, such as \"Unicast lids ... guid 0x...\"")
	}
	tr.open.last = lid
	if port == int(units.NoPort) {
		return nil
	}
	tr.open.rows++
	node := tr.open.node
	s := &tr.t.Switches[node]
	if port > s.Ports && (s.Aggregation == nil || port != int(s.Aggregation.Port)) {
		return tr.Errorf("%s has no port %d%s, so this table is for another fabric; dump both at the same time", s.Name, port, tr.source(s.Line))
	}
	lid, err := tr.place(lid, guid)
	if err != nil || lid == 0 {
		return err
	}
	if port == int(units.ManagementPort) && guid == 0 && lid != int(s.LID) {
		tr.Warnf("%s takes LID %d for itself, but has LID %d in the topology, and these rows have no GUIDs to go by; give a topology from the same sweep", s.Name, lid, s.LID)
	}
	if old := tr.lfts[node][lid]; old != units.NoPort && int(old) != port {
		return tr.Errorf("%s sends LID %d to port %d here, and to port %d on %s; keep one table for each switch", s.Name, lid, port, old, tr.Place(int(tr.rowLines[node][lid])))
	}
	tr.lfts[node][lid], tr.rowLines[node][lid] = units.Port(port), int32(tr.Line)
	return nil
}
