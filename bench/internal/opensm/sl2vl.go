package opensm

import (
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/units"
)

// maxVLDump is about 6,000 switches of 64 ports.
const maxVLDump = 2 * units.GiB

// VLRow is a line of opensm-sl2vl.dump: the table of one input and output of a node. An adapter's has ports 0 and 0.
type VLRow struct {
	GUID    uint64 // of the node's port
	In, Out units.Port
	Table   [sls]units.VL
}

var vlDumpNode = regexp.MustCompile(`^(?:Switch|Channel Adapter|Router) 0x([0-9a-fA-F]{1,16}), base LID `)

// ReadVLDump passes on each row of an opensm-sl2vl.dump. visit returns what is wrong with the row, or "".
func ReadVLDump(name string, r io.Reader, visit func(VLRow) (problem string)) (warnings []string, err error) {
	file := &lines.File{Name: name}
	var row VLRow
	inNode, anyNode := false, false
	err = file.Each(r, maxVLDump, func(line string) error {
		if line[0] == '#' {
			return nil
		}
		if m := vlDumpNode.FindStringSubmatch(line); m != nil {
			row.GUID, _ = strconv.ParseUint(m[1], 16, 64) // it has at most 16 digits
			inNode, anyNode = true, true
			return nil
		}
		if line[0] < '0' || line[0] > '9' {
			inNode = false // it may be a node's line that is damaged, and then the rows that follow are not the last node's
			file.Skip(line)
			return nil
		}
		if !inNode {
			return file.Errorf("this row belongs to no node, whose line looks like \"Switch 0x0002c90300a1b2c3, base LID 2, ...\"")
		}
		if !row.parse(line) {
			return file.Errorf("expected an input, an output, a colon and %d VLs from 0 to 15", sls)
		}
		if problem := visit(row); problem != "" {
			return file.Errorf("%s", problem)
		}
		return nil
	})
	if err == nil && !anyNode {
		return nil, file.ErrorAt(0, "it has no tables; OpenSM writes them with qos TRUE, or if its routing engine maps SLs")
	}
	return file.Warnings(), err
}

func (row *VLRow) parse(line string) bool {
	fields := strings.Fields(line)
	if len(fields) != 3+sls || fields[2] != ":" {
		return false
	}
	ok := true
	number := func(text string, bits int) uint64 {
		n, err := strconv.ParseUint(text, 10, bits)
		ok = ok && err == nil
		return n
	}
	row.In, row.Out = units.Port(number(fields[0], 8)), units.Port(number(fields[1], 8))
	for sl, text := range fields[3:] {
		row.Table[sl] = units.VL(number(text, 4))
	}
	return ok
}
