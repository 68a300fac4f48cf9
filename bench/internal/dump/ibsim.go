package dump

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/serdes"
)

// What ibsim 0.10 holds unless told otherwise.
const (
	ibsimSwitches         = 256
	ibsimNodes            = 2048
	ibsimPorts            = 13312
	ibsimLIDs             = 30720
	ibsimDescriptionBytes = 63
)

// ibsimDescription returns text as ibsim can hold it. It reads = as an option, and " as the end.
func ibsimDescription(text string) string {
	text = strings.NewReplacer("=", ":", `"`, "'").Replace(description(text))
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), ibsimDescriptionBytes)], ""))
}

func ibsimWarnings(nodes []*node) (warnings []string) {
	var switches, ports, topLID, renamed, slowed, unrated, routed, rewritten int
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, n := range nodes {
		count(&switches, n.kind == switchNode)
		count(&renamed, ibsimDescription(n.description) != n.description)
		ports, topLID = ports+n.size, max(topLID, n.lid)
		for _, p := range n.cabled() {
			topLID = max(topLID, p.lid+1<<p.lmc-1)
			count(&rewritten, n.kind != switchNode && p.guid != n.guid+topology.GUID(p.number))
			count(&routed, n.kind == router && slower(p.rate, rate{speed: serdes.QDR}).speed != cmp.Or(p.rate.speed, serdes.QDR))
			if far := p.peer; cmp.Or(cmp.Compare(n.id, far.node.id), cmp.Compare(p.number, far.number)) < 0 {
				count(&slowed, p.rate.speed == serdes.NDR || p.rate.speed == serdes.XDR)
				count(&unrated, p.rate.speed == "")
			}
		}
	}
	ports += switches
	for _, w := range []struct {
		n    int
		text string
	}{
		{slowed, "NDR and XDR links, which ibsim 0.10 does not know, are written as HDR"},
		{unrated, "links with no speed will run at SDR in ibsim"},
		{routed, "routers' links will run at QDR in ibsim"},
		{renamed, "descriptions are cut to 63 bytes, or lose their = and \", for ibsim"},
		{rewritten, "port GUIDs will become node GUID plus port number in ibsim, so lists such as partitions.conf stop matching"},
	} {
		if w.n > 0 {
			warnings = append(warnings, fmt.Sprintf("%s (%d in all)", w.text, w.n))
		}
	}
	if switches > ibsimSwitches || len(nodes) > ibsimNodes || ports > ibsimPorts || topLID >= ibsimLIDs {
		warnings = append(warnings, fmt.Sprintf("the fabric is beyond ibsim's default size; start it with -S %d -N %d -P %d -L %d",
			max(switches+1, ibsimSwitches), max(len(nodes)+1, ibsimNodes), max(ports+1, ibsimPorts), max((topLID/64+1)*64, ibsimLIDs)))
	}
	return warnings
}
