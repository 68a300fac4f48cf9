package dump

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/serdes"
)

// linkList reads opensm-subnet.lst or ibdiagnet's lst. A line is a link with both its ends, and all its numbers are hex.
type linkList struct{ *draft }

const (
	hexField = `([[:xdigit:]]{1,16})\s+`
	listEnd  = `\{\s*(SW|CA|R[Tt])\S*\s+Ports:` + hexField + `SystemGUID:\S+\s+NodeGUID:` + hexField + `PortGUID:` + hexField +
		`VenID:\S+\s+DevID:` + hexField + `Rev:\S+\s+\{(.*?)\}\s+LID:` + hexField + `PN:` + hexField + `\}\s*`
	listEndFields = 8
)

var (
	listLine  = pattern(`^` + listEnd + listEnd + `PHY=(\S+)\s+LOG=(\w{3,})(?:\s+SPD=(\S+))?`)
	listKinds = map[string]kind{"SW": switchNode, "CA": adapter, "Rt": router, "RT": router}
)

func (d linkList) line(line string) error {
	m := listLine().FindStringSubmatch(line)
	if m == nil {
		if line[0] == '{' {
			return d.Errorf(damagedLine)
		}
		d.skip(line)
		return nil
	}
	if err := d.CheckUTF8(line); err != nil {
		return err
	}
	a, b, link := m[1:1+listEndFields], m[1+listEndFields:1+2*listEndFields], m[1+2*listEndFields:]
	width, state, speed := link[0], link[1], link[2]
	near, nearErr := d.end(a, b)
	far, farErr := d.end(b, a)
	if err := cmp.Or(nearErr, farErr); err != nil || state == "DWN" || state == "DOWN" {
		return err
	}
	d.noteState(strings.HasPrefix(state, "ACT"))
	return d.cable(near, far, d.rate(width, speedNamed(speed, func(s speedNames) string { return s.list })))
}

// end returns the port that one half of a line describes.
func (d linkList) end(fields, peer []string) (*port, error) {
	k, size, guid, text := listKinds[fields[0]], hexNumber(fields[1]), hexGUID(fields[2]), description(fields[5])
	n := d.node(nodeID(k, guid, text, peer[2]))
	if size > maxPort {
		return nil, d.Errorf("%v has %d ports; a node has from 1 to %d", n, size, maxPort)
	}
	device := hexGUID(fields[4])
	if device > 0xffff { // OpenSM writes the second end's as 32 bits
		device >>= 16
	}
	p := n.port(hexNumber(fields[7]))
	p.guid, p.lid = hexGUID(fields[3]), hexNumber(fields[6])
	n.kind, n.size, n.guid, n.device, n.description, n.lid, n.defined = k, size, guid, uint16(device), text, p.lid, true
	return p, nil
}

// hexNumber is decimal for hex digits.
func hexNumber(digits string) int {
	n, _ := strconv.ParseInt(digits, 16, 32)
	return int(n)
}

func (d linkList) finish() error {
	var ends []*port
	for _, n := range d.nodes {
		ends = append(ends, n.cabled()...)
	}
	// Some versions list each link once. Where the others do, lines have been lost.
	if !slices.ContainsFunc(ends, func(p *port) bool { return p.listed && p.peer.listed }) {
		for _, p := range ends {
			p.listed = true
		}
	}
	basic := []serdes.Speed{serdes.SDR, serdes.DDR, serdes.QDR}
	if len(ends) > 0 && !slices.ContainsFunc(ends, func(p *port) bool { return !slices.Contains(basic, p.rate.or(p.peer.rate).speed) }) {
		d.WarnAt(0, "no link is faster than QDR, but tools from before FDR show faster links that way too; if these are faster, give the output of ibnetdiscover")
	}
	return nil
}
