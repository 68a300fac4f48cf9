package dump

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// notePrefix starts a comment in which an export keeps what ibsim cannot carry. It applies to the next record.
const notePrefix = "#ibchip "

type notes struct {
	description string
	tier        topology.Tier
	ports       map[int]portNote // port 0 stands for a switch
	halves      []units.Port
	rates       map[int]rate
}

type portNote struct {
	name  string
	order int
}

func (d *records) note(note string) {
	n := &d.next.notes
	key, value, _ := strings.Cut(note, " ")
	var (
		text   string
		number uint8
		order  int
		err    error
	)
	switch key {
	case "description":
		text, err = strconv.Unquote(value)
		n.description += printable(text)
	case "tier":
		text, err = strconv.Unquote(value)
		n.tier = topology.Tier(printable(text))
	case "half":
		if _, err = fmt.Sscanf(value, "%d", &number); err == nil {
			n.halves = append(n.halves, units.Port(number))
		}
	case "name":
		if _, err = fmt.Sscanf(value, "%d %d %q", &number, &order, &text); err == nil {
			if n.ports == nil {
				n.ports = map[int]portNote{}
			}
			n.ports[int(number)] = portNote{n.ports[int(number)].name + printable(text), order}
			d.ordered = true
		}
	case "rate":
		var r rate
		if _, err = fmt.Sscanf(value, "%d %d %q", &number, &r.width, &r.speed); err == nil {
			if n.rates == nil {
				n.rates = map[int]rate{}
			}
			if r.known() {
				n.rates[int(number)] = r
				return
			}
			err = strconv.ErrRange
		}
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		d.Skip(notePrefix + note)
	}
}

func recordID(k kind, guid topology.GUID) string {
	return fmt.Sprintf("%c-%016x", "?SHR"[k], guid)
}
