package dump

const reportEnd = `(CA|SW|RT)\s+(\d+)\s+(\d+)\s+0x([[:xdigit:]]{1,16})`

// A line of ibnetdiscover -p is one port, with its peer if it has one.
var (
	reportLine   = pattern(`^` + reportEnd + `\s`)
	cabledPort   = pattern(`^` + reportEnd + `\s+(\S+)\s+(\S+)\s+-\s+` + reportEnd + `\s*\(\s*'(.*?)'\s+-\s+'(.*)'\s*\)$`)
	uncabledPort = pattern(`^` + reportEnd + `\s+\S+\s+\S+\s+'(.*)'$`)
)

// report reads such a line.
func (d *draft) report(line string) error {
	d.hidesLMC = true
	if m := uncabledPort().FindStringSubmatch(line); m != nil {
		p := d.reportedPort(m[1:5], m[5], "")
		if p.number > maxPort {
			return d.Errorf("there is no %v; ports are numbered up to %d", p, maxPort)
		}
		if p.peer == nil {
			p.line = d.Line
		}
		return nil
	}
	m := cabledPort().FindStringSubmatch(line)
	if m == nil {
		return d.Errorf(damagedLine)
	}
	near, far := m[1:5], m[7:11]
	return d.cable(d.reportedPort(near, m[11], far[3]), d.reportedPort(far, m[12], near[3]), d.rate(m[5], m[6]))
}

// reportedPort returns the port with the given type, LID, number and GUID.
// The report has no node GUIDs, so each port of an adapter is a node of its own.
func (d *draft) reportedPort(fields []string, text, peerGUID string) *port {
	guid, text := hexGUID(fields[3]), description(text)
	kind := listKinds[fields[0]]
	n := d.node(nodeID(kind, guid, text, peerGUID))
	n.kind, n.guid, n.description, n.defined = kind, guid, text, true
	p := n.port(decimal(fields[2]))
	p.guid, p.lid = guid, decimal(fields[1])
	n.lid = p.lid
	return p
}
