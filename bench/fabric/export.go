package fabric

import (
	"fmt"
	"io"

	"github.com/ibchip/ibchip/bench/internal/dump"
)

// Format is a kind of file that Export writes.
type Format string

// The formats.
const (
	IBNetDiscover Format = "ibnetdiscover" // the topology, which ibsim loads too
	LFTs          Format = "lfts"          // the forwarding tables, for opensm -R file -U
	Dot           Format = "dot"           // a graph for Graphviz
)

// Export writes the fabric for other tools. The warnings say what those will get wrong.
func (f *Fabric) Export(w io.Writer, format Format) (warnings []string, err error) {
	switch format {
	case IBNetDiscover:
		return dump.WriteTopology(w, f.topology)
	case Dot:
		return nil, dump.WriteDot(w, f.topology)
	case LFTs:
		tables, err := f.routes()
		if err != nil {
			return nil, err
		}
		if tables.Adaptive != nil {
			warnings = []string{"the format has one port for each LID, so the choices of fabric.adaptive are left out"}
		}
		return warnings, dump.WriteLFTs(w, f.topology, tables.LFTs)
	}
	return nil, fmt.Errorf("there is no format %q; use %s, %s or %s", format, IBNetDiscover, LFTs, Dot)
}
