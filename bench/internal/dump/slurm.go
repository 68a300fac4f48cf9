package dump

import (
	"errors"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// slurmTree reads Slurm's topology.conf, or the output of scontrol show topology.
// They say only which nodes and switches hang from each switch; slurmcables.go makes up the rest.
type slurmTree struct {
	*draft
	continued strings.Builder // the lines so far that ended in a backslash
	switches  []*slurmSwitch
	byName    map[string]*slurmSwitch
	listed    int  // children of all switches
	hasSpeeds bool // some line gives a LinkSpeed
}

// slurmSwitch is a line of the file.
type slurmSwitch struct {
	name            string
	line            int
	hosts, children []string

	parents  int
	visiting bool
	chips    []*node // that it stands for; nil until they are cabled
	uplinks  int     // from each chip to each parent
}

var (
	slurmStart = pattern(`^(?i:SwitchName|Nodes|Switches|LinkSpeed|BlockName)\s*=`)
	slurmPair  = pattern(`^(\w+)\s*=(?:\s*"([^"=]*)"|\s*([^\s="]+)(?:\s|$)|\s|$)\s*`)
)

func (d *slurmTree) line(whole string) error {
	line, _, _ := strings.Cut(whole, "#")
	line, continues := strings.CutSuffix(strings.TrimSpace(line), `\`)
	d.continued.WriteString(line)
	if continues {
		return nil
	}
	line = d.continued.String()
	d.continued.Reset()
	switch first, _ := word(line); {
	case line == "":
	case strings.EqualFold(first, "include"):
		return d.Errorf("Include is not followed; join the files into one")
	case slurmStart().MatchString(line):
		return d.readSwitch(line)
	default:
		d.skip(line)
	}
	return nil
}

func (d *slurmTree) readSwitch(line string) error {
	if err := d.CheckUTF8(line); err != nil {
		return err
	}
	values := map[string]string{}
	for line != "" {
		m := slurmPair().FindStringSubmatch(line)
		if m == nil {
			return d.Errorf("%s is not KEY=VALUE; write a list with no spaces in it", quantity.Quote(line))
		}
		key := strings.ToLower(m[1])
		if _, twice := values[key]; twice || !slices.Contains([]string{"switchname", "nodes", "switches", "linkspeed", "level"}, key) {
			return d.Errorf("%s does not belong here; a line has SwitchName, then Nodes or Switches, and perhaps LinkSpeed", quantity.Quote(m[1]))
		}
		values[key], line = strings.TrimPrefix(m[2]+m[3], "(null)"), line[len(m[0]):]
	}
	s := &slurmSwitch{name: values["switchname"], line: d.Line}
	if s.name == "" {
		return d.Errorf("the line names no switch; start it with SwitchName, or end the line before with a backslash")
	}
	if other := d.byName[s.name]; other != nil {
		return d.Errorf("the switch %s is also on line %d; join the two lines", quantity.Quote(s.name), other.line)
	}
	if len(d.switches) == maxNodes {
		return d.Errorf("more than %d switches, which no subnet can address", maxNodes)
	}
	if values["level"] != "" && values["switches"] != "" { // scontrol lists all the nodes below a switch
		delete(values, "nodes")
	}
	d.byName[s.name], d.switches = s, append(d.switches, s)
	d.hasSpeeds = d.hasSpeeds || values["linkspeed"] != ""
	var err error
	if s.hosts, err = d.names(s, values["nodes"]); err == nil {
		s.children, err = d.names(s, values["switches"])
	}
	return err
}

// names expands a list of a switch's children, and leaves out repeats.
func (d *slurmTree) names(s *slurmSwitch, list string) ([]string, error) {
	names, err := expandHosts(list, maxPort)
	d.listed += len(names)
	switch {
	case errors.Is(err, errLongList):
		return nil, d.tooLarge(s)
	case err != nil:
		return nil, d.Errorf("%s is not a list of names: %v; write it like node[01-16,20],login", quantity.Quote(list), err)
	case d.listed > maxSlurmCables:
		return nil, d.tooManyCables()
	}
	slices.SortFunc(names, compareNames)
	return slices.Compact(names), nil
}

func (d *slurmTree) finish() error {
	if d.continued.Len() > 0 {
		return d.Errorf("the last line ends in a backslash, so the file is cut short; copy it again")
	}
	for _, s := range d.switches {
		for _, name := range s.children {
			if d.byName[name] == nil {
				return d.ErrorAt(s.line, "the switch %s has no line of its own; add one that starts with SwitchName", quantity.Quote(name))
			}
			d.byName[name].parents++
		}
	}
	d.WarnAt(0, "%s", d.assumptions())
	return (&slurmCabler{slurmTree: d}).cableAll()
}

func (d *slurmTree) assumptions() string {
	text := "topology.conf has no rates, ports, GUIDs or counts of cables, so these are assumed: the scenario's rate, one cable from a node to each switch that lists it, "
	if slices.ContainsFunc(d.switches, func(s *slurmSwitch) bool { return s.parents > 0 }) {
		text += "as many cables up from each switch as down (no oversubscription), "
	}
	text += "and no free ports"
	if d.hasSpeeds {
		text += ". LinkSpeed has no unit, and is ignored as in Slurm"
	}
	return text + "; for the real cabling, give the output of ibnetdiscover"
}
