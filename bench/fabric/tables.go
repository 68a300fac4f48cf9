package fabric

import (
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// WithTables returns the fabric with the forwarding tables of several files together,
// such as ibroute's output for each switch. They take the place of Options.LFTs.
func (f *Fabric) WithTables(paths ...string) (*Fabric, error) {
	tables, warnings, err := dump.ReadLFTFiles(paths, f.topology)
	if err != nil {
		return nil, err
	}
	aboutOldTables := func(warning string) bool {
		return f.routing == fromFile && slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(warning, path+":") })
	}
	joined := *f
	joined.routing, joined.adaptive, joined.files = fromFile, nil, slices.Concat(f.files, paths)
	joined.warnings = append(slices.DeleteFunc(f.Warnings(), aboutOldTables), warnings...)
	joined.tables = func() (topology.LFTs, error) { return tables, nil }
	return &joined, nil
}
