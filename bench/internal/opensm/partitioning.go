package opensm

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Enforcement is the directions in which a switch port that faces a host checks P_Keys.
type Enforcement string

// The values of part_enforce.
const (
	EnforceBoth Enforcement = "both"
	EnforceIn   Enforcement = "in"
	EnforceOut  Enforcement = "out"
	EnforceOff  Enforcement = "off"
)

// Enforcements lists them.
var Enforcements = []Enforcement{EnforceBoth, EnforceIn, EnforceOut, EnforceOff}

const usualPartitionFile = "/etc/opensm/partitions.conf"

// Partitioning is the keys of opensm.conf that bear on partitions.
type Partitioning struct {
	Enforce  Enforcement
	BothKeys bool          // allow_both_pkeys
	Manager  topology.GUID // of the port that OpenSM runs on; 0 for its first

	file Setting[string]
}

func (cr *confReader) partitioning() Partitioning {
	p := Partitioning{
		Enforce: take(cr, "part_enforce", EnforceBoth, enforcement).Value, BothKeys: take(cr, "allow_both_pkeys", false, flag).Value,
		file: take(cr, "partition_config_file", usualPartitionFile, filePath),
	}
	if take(cr, "no_partition_enforcement", false, flag).Value {
		p.Enforce = EnforceOff
	}
	for _, e := range cr.take("guid") {
		if guid, rest := number(e.value); rest == "" && guid != math.MaxUint64 {
			p.Manager = topology.GUID(guid)
		}
	}
	return p
}

func enforcement(cr *confReader, e entry) (Enforcement, bool) {
	if !slices.Contains(Enforcements, Enforcement(e.value)) {
		cr.WarnAt(e.line, "part_enforce is both, in, out or off; OpenSM takes %s as both", quantity.Quote(e.value))
		return EnforceBoth, true
	}
	return Enforcement(e.value), true
}

// filePath reads the name of a file that has a usual place.
func filePath(_ *confReader, e entry) (string, bool) {
	return e.value, e.value != unset && e.value != ""
}

// PartitionFile returns the path of the partitions.conf that goes with the file, or "".
// The error says that it names one of its own, which is missing.
func (c *Conf) PartitionFile() (string, error) {
	return c.findOptional(c.Partitioning.file, usualPartitionFile)
}
