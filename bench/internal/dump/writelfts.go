package dump

import (
	"bufio"
	"fmt"
	"io"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// WriteLFTs writes tables as OpenSM dumps them, for opensm -R file -U.
func WriteLFTs(w io.Writer, t *topology.Topology, lfts topology.LFTs) error {
	t = withGUIDs(t)
	_, byLID := owners(t)
	comments := make([]string, len(byLID))
	for lid, o := range byLID {
		if o == nil {
			continue
		}
		comments[lid] = " # '" + ibsimDescription(t.Name(o.node)) + "'"
		// OpenSM moves a row to the port with this GUID. Where ibsim changes GUIDs, that may be another.
		if o.guid == o.simulated {
			comments[lid] = fmt.Sprintf(" # portguid 0x%016x:%s", o.guid, comments[lid][2:])
		}
	}
	out := bufio.NewWriter(w)
	for i, table := range lfts {
		s, top := t.Switches[i], max(0, len(table)-1)
		fmt.Fprintf(out, "Unicast lids [0-%d] of switch Lid %d guid 0x%016x ('%s'):\n", top, s.LID, s.GUID, ibsimDescription(s.Name))
		for lid, port := range table {
			if lid == 0 || port == units.NoPort {
				continue
			}
			comment := ""
			if lid < len(comments) {
				comment = comments[lid]
			}
			fmt.Fprintf(out, "0x%04x %03d%s\n", lid, port, comment)
		}
		fmt.Fprintf(out, "%d lids dumped\n", top)
	}
	return out.Flush()
}
