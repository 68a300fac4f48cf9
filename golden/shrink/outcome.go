package shrink

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Outcome is how a test ended.
type Outcome struct {
	Status  int    // 0 if the scenario passed
	Message string // the line that names a broken rule of golden verify, or else the end of the output
}

// The parts of a message of golden verify, such as "cycle 90, switch0 port 4, VL 0: wrong-port: host3:17 ...".
var (
	rulePattern   = regexp.MustCompile(`port \d+(?:, VL \d+)?: ([a-z][a-z0-9-]*): `)
	placePattern  = regexp.MustCompile(`cycle (\d+), (.+?) port (\d+)`)
	packetPattern = regexp.MustCompile(`([\w.-]+):(\d+)\b`)
)

// Rule returns the rule that the message names, or "".
func (o Outcome) Rule() string {
	if m := rulePattern.FindStringSubmatch(o.Message); m != nil {
		return m[1]
	}
	return ""
}

func (o Outcome) like(other Outcome) bool {
	return o.Status == other.Status && o.Rule() == other.Rule()
}

// String gives the status, and the message on a line of its own.
func (o Outcome) String() string {
	if o.Message == "" {
		return fmt.Sprintf("status %d and no output", o.Status)
	}
	return fmt.Sprintf("status %d:\n%s", o.Status, o.Message)
}

// clues is what a message says about where to look. They only order the search, so a wrong one costs a run and no more.
type clues struct {
	by    units.Duration // when the rule was broken
	host  int            // on the port where it was, or noHost
	named map[packetID]bool
}

const noHost = -1

// packetID is a host, and the number of packets that it sent before.
type packetID struct{ host, number int }

func cluesOf(message string, net *sim.Network) clues {
	c := clues{by: noLimit, host: noHost, named: map[packetID]bool{}}
	if m := placePattern.FindStringSubmatch(message); m != nil {
		// A longer number of cycles would not fit in a Duration.
		if cycle, err := strconv.ParseInt(m[1], 10, 40); err == nil {
			c.by = net.Clock.Duration(sim.Cycle(cycle).Tick())
		}
		for host, at := range attachments(net) {
			if net.Name(at.Node) == m[2] && strconv.Itoa(int(at.Port)) == m[3] {
				c.host = host
			}
		}
	}
	for _, m := range packetPattern.FindAllStringSubmatch(message, -1) {
		number, err := strconv.Atoi(m[2])
		for h := range net.Hosts {
			if err == nil && (net.Hosts[h].Name == m[1] || "host"+strconv.Itoa(h) == m[1]) {
				c.named[packetID{h, number}] = true
			}
		}
	}
	return c
}
