package dump

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// linkInfo reads the output of iblinkinfo, which has a line for each port. Plain output names
// a peer only by LID, port and description, and that of -l does not say which nodes are
// switches. So cables are made once all the lines are known.
type linkInfo struct {
	*draft
	heading *linkEnd // of the lines that follow; nil with -l
	rows    []*linkRow
}

// linkEnd is one end of a link as a line shows it.
type linkEnd struct {
	portLabel
	guid topology.GUID // of the port; 0 if it is not shown
	kind kind          // unknown unless a heading gives it
}

// portLabel is what every line shows of both ends.
type portLabel struct {
	description string
	lid, number int
}

type linkRow struct {
	near, far linkEnd // far.number is 0 for a port with no peer
	heading   *linkEnd
	rate      rate
	line      int
	port      *port // of near
}

const linkPort = `(\d+)\s+(\d+)\[[\s\d]*\]`

var (
	linkHeading = pattern(`^(Switch|CA|Router):?\s+(?:0x([[:xdigit:]]{1,16})\s*)?(.*):$`)
	linkNear    = pattern(`^(?:0x([[:xdigit:]]{1,16})\s+"(.*)"\s+)?(?:0x([[:xdigit:]]{1,16})\s+)?` + linkPort + `\s*==\((.*?)(\w+)/\s*[^=]*==>\s*`)
	linkFar     = pattern(`^(?:0x([[:xdigit:]]{1,16})\s+)?` + linkPort + `\s*"(.*)"`)
	linkStart   = pattern(`^(?:0x[[:xdigit:]]+\s+["\d]|\d+\s+\d+\[)`)
	linkKinds   = map[string]kind{"Switch": switchNode, "CA": adapter, "Router": router}
)

func (d *linkInfo) line(line string) error {
	if m := linkHeading().FindStringSubmatch(line); m != nil {
		d.heading = &linkEnd{portLabel{description: description(m[3])}, hexGUID(m[2]), linkKinds[m[1]]}
		return d.CheckUTF8(line)
	}
	m := linkNear().FindStringSubmatch(line)
	if m == nil {
		if linkStart().MatchString(line) {
			return d.Errorf(damagedLine)
		}
		d.skip(line)
		return nil
	}
	row := &linkRow{line: d.Line}
	switch h := d.heading; {
	case m[1] != "":
		row.near.guid, row.near.description = hexGUID(m[1]), description(m[2])
	case h == nil || (h.kind == switchNode) != (m[3] == ""): // only an adapter's lines start with a GUID
		return d.Errorf("this port has no heading that names its node; give iblinkinfo's whole output, or that of iblinkinfo -l")
	default:
		row.near, row.heading = *h, h
		row.near.guid = cmp.Or(hexGUID(m[3]), h.guid)
	}
	row.near.lid, row.near.number = decimal(m[4]), decimal(m[5])
	if row.near.number > maxPort {
		return d.Errorf("there is no port %s; ports are numbered up to %d", m[5], maxPort)
	}
	d.rows = append(d.rows, row)
	return cmp.Or(d.CheckUTF8(line), d.link(row, m[6], m[7], line[len(m[0]):]))
}

// link reads a line's rate, the state of its port, and what follows the arrow.
func (d *linkInfo) link(row *linkRow, rate, state, peer string) error {
	far := linkFar().FindStringSubmatch(peer)
	switch {
	case state == "Down":
		return nil
	case far == nil && (strings.HasPrefix(peer, "[") || strings.Contains(peer, "not available")):
		d.Warnf("the port is up, but its peer did not answer, so the fabric may be incomplete")
		return nil
	case far == nil:
		return d.Errorf(damagedLine)
	}
	row.far = linkEnd{portLabel: portLabel{description(far[4]), decimal(far[2]), decimal(far[3])}, guid: hexGUID(far[1])}
	width, speed := word(strings.TrimSpace(rate))
	row.rate = d.rate(width, speedNamed(strings.Join(strings.Fields(speed), " "), func(s speedNames) string { return s.linkInfo }))
	d.noteState(state == "Active")
	return nil
}

func (d *linkInfo) finish() error {
	if !slices.ContainsFunc(d.rows, func(row *linkRow) bool { return row.far.number != 0 }) {
		return d.ErrorAt(0, "no link in it is up; run iblinkinfo with no option but -l, on a host whose InfiniBand port is up")
	}
	d.findSwitches()
	d.addOwnPorts()
	peers := newPeerIndex(d.rows)
	for _, row := range d.rows {
		if row.far.number == 0 {
			continue
		}
		d.Line = row.line
		far, ambiguous := peers.find(row)
		if ambiguous {
			return d.Errorf("several ports fit this peer, since LIDs are missing or repeated; give the output of iblinkinfo -l or ibnetdiscover, which have GUIDs")
		}
		if far == nil {
			far = d.unlisted(row)
		}
		if err := d.cable(row.port, far, row.rate); err != nil {
			return err
		}
	}
	return d.checkWhole()
}

// findSwitches gives a kind to the lines of -l. Only the ports of a switch share a GUID.
func (d *linkInfo) findSwitches() {
	number, shared := map[topology.GUID]int{}, map[topology.GUID]bool{}
	for _, row := range d.rows {
		for _, end := range []linkEnd{row.near, row.far} {
			if first, seen := number[end.guid]; seen && first != end.number {
				shared[end.guid] = true
			}
			number[end.guid] = end.number
		}
	}
	for _, row := range d.rows {
		if row.heading == nil {
			row.near.kind = adapter
			if shared[row.near.guid] {
				row.near.kind = switchNode
			}
		}
	}
}

// addOwnPorts makes the port that each line is about. An adapter gets the GUID of its first port, since its own is not shown.
func (d *linkInfo) addOwnPorts() {
	for i, row := range d.rows {
		d.Line = row.line
		var n *node
		if end := row.near; i > 0 && sameAdapter(d.rows[i-1], row) {
			n = d.rows[i-1].port.node
		} else {
			n = d.node(nodeID(end.kind, end.guid, end.description, strconv.Itoa(row.far.lid)))
			n.kind, n.guid, n.description, n.lid, n.defined = end.kind, end.guid, end.description, end.lid, true
		}
		row.port = n.port(row.near.number)
		row.port.guid, row.port.lid = row.near.guid, row.near.lid
	}
}

// sameAdapter reports whether two lines in a row are about one adapter. With -l, only their GUIDs can tell.
func sameAdapter(first, next *linkRow) bool {
	a, b := first.near, next.near
	if a.kind == switchNode || b.kind == switchNode || first.heading != next.heading || b.number <= a.number {
		return false
	}
	return next.heading != nil || a.description == b.description && b.guid-a.guid == topology.GUID(b.number-a.number)
}

// unlisted returns a peer that has no line of its own, as after --switches-only.
func (d *linkInfo) unlisted(row *linkRow) *port {
	end, id := row.far, "line "+strconv.Itoa(row.line)
	switch {
	case end.description == aggregationName:
	case end.guid != 0:
		id = recordID(adapter, end.guid)
	case hasLID(end.lid):
		id = "LID " + strconv.Itoa(end.lid)
	}
	n := d.node(id)
	n.kind, n.description, n.lid = adapter, end.description, end.lid
	n.guid = cmp.Or(n.guid, end.guid, inventGUID(len(d.nodes)))
	p := n.port(end.number)
	p.guid, p.lid = n.guid, end.lid
	return p
}

// checkWhole looks for signs that the output was filtered or cut short.
func (d *linkInfo) checkWhole() error {
	const mostAdapterPorts = 2
	var unlisted, gapped []*node
	for _, n := range d.nodes {
		highest := n.highestPort()
		switch {
		case !n.defined && (len(n.ports) > 1 || highest > mostAdapterPorts):
			return d.ErrorAt(n.line, "the switch %v has no lines of its own, so this is only part of the fabric; run iblinkinfo with no option but -l", n)
		case !n.defined:
			n.defined, unlisted = true, append(unlisted, n)
			n.ports[highest].listed = true
		case n.kind == switchNode && len(n.ports) < highest:
			gapped = append(gapped, n)
		}
	}
	if len(unlisted) > 0 {
		d.WarnAt(unlisted[0].line, "peers with no line of their own, from this one on: %d; they are taken for adapters, which is right after --switches-only", len(unlisted))
	}
	if len(gapped) > 0 {
		d.WarnAt(gapped[0].line, "switches that lack lines for some ports, from this one on: %d; each ends at its last port that is shown", len(gapped))
	}
	return nil
}

// peerIndex finds the port at the far end of a line.
type peerIndex struct {
	byGUID  map[guidPort][]*linkRow
	byLabel map[portLabel][]*linkRow
	byLink  map[[2]portLabel][]*linkRow // near, then far
}

type guidPort struct {
	guid   topology.GUID
	number int
}

func newPeerIndex(rows []*linkRow) peerIndex {
	x := peerIndex{map[guidPort][]*linkRow{}, map[portLabel][]*linkRow{}, map[[2]portLabel][]*linkRow{}}
	for _, row := range rows {
		addRow(x.byGUID, guidPort{row.near.guid, row.near.number}, row)
		addRow(x.byLabel, row.near.portLabel, row)
		addRow(x.byLink, [2]portLabel{row.near.portLabel, row.far.portLabel}, row)
	}
	return x
}

// addRow keeps up to two different ports for a key, which is enough to show that it is ambiguous.
func addRow[K comparable](index map[K][]*linkRow, key K, row *linkRow) {
	if rows := index[key]; len(rows) == 0 || len(rows) == 1 && rows[0].port != row.port {
		index[key] = append(rows, row)
	}
}

// find returns nil if the peer has no line.
func (x peerIndex) find(row *linkRow) (far *port, ambiguous bool) {
	fits := x.byLabel[row.far.portLabel]
	if row.far.guid != 0 {
		fits = x.byGUID[guidPort{row.far.guid, row.far.number}]
	}
	if len(fits) > 1 { // the right one points back
		fits = x.byLink[[2]portLabel{row.far.portLabel, row.near.portLabel}]
		ambiguous = len(fits) != 1
	}
	if len(fits) != 1 {
		return nil, ambiguous
	}
	return fits[0].port, false
}
