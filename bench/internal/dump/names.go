package dump

import (
	"cmp"
	"fmt"
	"strings"
)

var (
	managedSwitch = pattern(`^MF\d+;([^:]+):[^/]*(.*?)(?:/U1)?$`)
	guidWord      = pattern(`GUID=0x[[:xdigit:]]+`)
	hostAdapter   = pattern(`^(\S+) +(?:HCA-|mlx\d_|mthca|qib|hfi1_|ibp)\w+$`)
	notInWord     = pattern(`[^\pL\pN_.]+`)
)

// wordOf makes one word that needs no quotes in a shell or a scenario, and is no host's number.
func (m *member) wordOf(text string) string {
	name := strings.Trim(notInWord().ReplaceAllString(text, "-"), "-.")
	if strings.Trim(name, "0123456789-") != "" {
		return name
	}
	return strings.TrimSuffix([...]string{switchNode: "switch-", adapter: "host-", router: "router-"}[m.node.kind]+name, "-")
}

// candidates lists a member's possible names, from the shortest.
func (m *member) candidates() []string {
	if name := m.note().name; name != "" {
		return []string{name}
	}
	text := guidWord().ReplaceAllString(m.node.description, "")
	short, guid := text, m.node.guid
	if parts := managedSwitch().FindStringSubmatch(text); parts != nil {
		text = parts[1] + parts[2]
		short = text
	} else if parts := hostAdapter().FindStringSubmatch(text); parts != nil {
		short = parts[1]
	}
	full := m.wordOf(text)
	withPort := full
	if m.port != nil {
		guid = m.port.portGUID()
		if len(m.node.cabled()) > 1 {
			withPort = fmt.Sprintf("%s-p%d", full, m.port.number)
		}
	}
	return []string{m.wordOf(short), full, withPort, fmt.Sprintf("%s-%06x", full, guid&0xffffff), fmt.Sprintf("%s-%016x", full, guid)}
}

// nameAll gives each member the shortest name that no other member wants
// at the same length, so that names do not depend on the order of discovery.
func nameAll(members []*member) {
	candidates := make([][]string, len(members))
	for i, m := range members {
		candidates[i] = m.candidates()
	}
	taken := map[string]bool{}
	for round, left := 0, len(members); left > 0; round++ {
		wanted := func(i int) string {
			if round < len(candidates[i]) {
				return candidates[i][round]
			}
			return fmt.Sprintf("%s-%d", candidates[i][len(candidates[i])-1], round*len(members)+i)
		}
		claims := map[string]int{}
		for i, m := range members {
			if m.name == "" {
				claims[wanted(i)]++
			}
		}
		for i, m := range members {
			if name := wanted(i); m.name == "" && claims[name] == 1 && !taken[name] {
				m.name, taken[name] = name, true
				left--
			}
		}
	}
}

// compareNames puts node9 before node10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		if restX == x || restY == y {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
		if order := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
