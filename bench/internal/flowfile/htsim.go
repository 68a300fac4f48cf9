package flowfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

var htsimStart = regexp.MustCompile(`(?i)^(?:\s|#.*\n)*(?:(?:nodes|connections|triggers|failures)[ \t]+\d+\s*(?:#.*\n\s*)*)*\d+->\d`)

// matrix reads a connection matrix of htsim.
type matrix struct {
	*reader
	counts   map[string]count // by word of the header, in lower case
	triggers map[int]*trigger // by id
	order    []*trigger       // as first named
	declared int              // triggers
	priority string           // of the first flow
}

type count struct{ line, n int }

// A trigger is fired by the ends of some flows, and starts others.
type trigger struct {
	Gate
	id, line int    // the line that declares it, or else the first that names it
	kind     string // empty until it is declared
	count    int    // of a barrier
}

func (r *reader) readHtsim(data []byte) *Remark {
	r.layout = layout{index: [columns]int{0, 1, 2, 3, -1, 4, -1}, unit: [columns]string{start: "ps"}}
	r.marks = point
	m := &matrix{reader: r, counts: map[string]count{}, triggers: map[int]*trigger{}}
	for line, words := range wordsByLine(data) {
		if bad := m.readLine(line, words); bad != nil {
			bad.Line = line
			return bad
		}
	}
	for i, what := range []string{"connections", "triggers"} {
		if c, given := m.counts[what]; given {
			if bad := checkCount(c.line, c.n, []int{len(r.Flows), m.declared}[i], what); bad != nil {
				return bad
			}
		}
	}
	for _, t := range m.order {
		if problem, remedy := t.settle(); problem != "" {
			return &Remark{t.line, fmt.Sprintf("trigger %d %s", t.id, problem), remedy}
		}
		if t.Holds != nil {
			r.Gates = append(r.Gates, t.Gate)
		}
	}
	m.doubtUnit()
	return nil
}

func (m *matrix) readLine(line int, words []string) *Remark {
	switch word := strings.ToLower(words[0]); {
	case strings.Contains(word, "->"):
		return m.connection(line, words)
	case word == "trigger":
		return m.declare(line, words[1:])
	case word == "failure":
		return refuse("a failure names a link of htsim's own fat tree, which this fabric does not have", "remove it, and take the link down under the scenario's events")
	case len(words) == 2 && slices.Contains([]string{"nodes", "connections", "triggers", "failures"}, word):
		n, bad := whole(words[0], words[1])
		m.counts[word] = count{line, n}
		return bad
	}
	return refuse(quantity.Quote(strings.Join(words, " "))+" is no connection, trigger or count", "write a connection as 0->1 start 0 size 4096, or begin the line with #")
}

// attributes reads words that each take a value, and flags that take none.
func attributes(words, valued, flags []string) (map[string]string, *Remark) {
	found := map[string]string{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		switch _, twice := found[word]; {
		case twice:
			return nil, refuse(word+" is given twice", "remove one")
		case slices.Contains(flags, word):
			found[word] = word
		case !slices.Contains(valued, word):
			return nil, refuse(quantity.Quote(word)+" is not supported, and may change what the line means", "use only "+strings.Join(slices.Concat(valued, flags), ", "))
		case i+1 == len(words):
			return nil, refuse(word+" has no value", "give it one")
		default:
			i++
			found[word] = words[i]
		}
	}
	return found, nil
}

func whole(name, text string) (int, *Remark) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, refuse(name+" "+quantity.Quote(text)+" is not a whole number below 2147483648", "correct it")
	}
	return int(n), nil
}

var (
	triggerWords    = []string{"trigger", "recv_done_trigger", "send_done_trigger"}
	connectionWords = append([]string{"id", "start", "size", "prio"}, triggerWords...)
	triggerKinds    = []string{"oneshot", "multishot", "barrier"}
)

func (m *matrix) connection(line int, words []string) *Remark {
	a, bad := attributes(words[1:], connectionWords, nil)
	row := int32(len(m.Flows))
	if row == 0 {
		m.priority = a["prio"]
	}
	switch {
	case bad != nil:
		return bad
	case (a["start"] == "") == (a["trigger"] == ""):
		return refuse("a connection needs either start or trigger", "give it exactly one of them")
	case a["prio"] != m.priority:
		return refuse(fmt.Sprintf("its prio differs from that on line %d, and InfiniBand's receivers give no flow priority", m.Flows[0].Line), "remove prio, or write the flows as a table with an sl column")
	}
	from, to, _ := strings.Cut(words[0], "->")
	if bad := m.add(line, []string{cmp.Or(a["start"], "0"), from, to, a["size"], a["id"]}); bad != nil {
		return bad
	}
	if m.Flows[row].Size == 0 {
		return refuse("size 0 is a flow without end in htsim", "give it a size")
	}
	for _, word := range triggerWords {
		if a[word] == "" {
			continue
		}
		t, bad := m.trigger(line, word, a[word])
		switch {
		case bad != nil:
			return bad
		case word == "trigger":
			t.Holds = append(t.Holds, Held{Row: row})
		default:
			t.After = append(t.After, End{row, word == "send_done_trigger"})
		}
	}
	return nil
}

// trigger returns the one with an id, which it makes on first use.
func (m *matrix) trigger(line int, word, text string) (*trigger, *Remark) {
	id, bad := whole(word, text)
	if bad == nil && m.triggers[id] == nil {
		m.triggers[id] = &trigger{id: id, line: line}
		m.order = append(m.order, m.triggers[id])
	}
	return m.triggers[id], bad
}

func (m *matrix) declare(line int, words []string) *Remark {
	a, bad := attributes(words, []string{"id", "count"}, triggerKinds)
	if bad != nil {
		return bad
	}
	t, bad := m.trigger(line, "the trigger's id", a["id"])
	kind := a["oneshot"] + a["multishot"] + a["barrier"]
	switch {
	case bad != nil:
		return bad
	case t.kind != "":
		return refuse(fmt.Sprintf("trigger %d is declared on line %d too", t.id, t.line), "remove one")
	case !slices.Contains(triggerKinds, kind):
		return refuse("a trigger needs one kind", "give it oneshot, multishot or barrier")
	case m.declared == MaxFlows:
		return refuse(fmt.Sprintf("it has more than the limit of %d triggers", MaxFlows), "remove those that start no flow")
	case kind == "barrier":
		t.count, bad = whole("the barrier's count", a["count"])
	}
	t.kind, t.line = kind, line
	m.declared++
	return bad
}

// settle says how many ends each of the trigger's flows needs, or why the trigger cannot work.
func (t *trigger) settle() (problem, remedy string) {
	fired := len(t.After)
	for i := range t.Holds {
		t.Holds[i].Need = int32(fired)
		if t.kind == "multishot" {
			t.Holds[i].Need = int32(i + 1)
		}
	}
	switch {
	case t.kind == "":
		return "is not declared", fmt.Sprintf("add a line such as trigger id %d oneshot", t.id)
	case t.Holds == nil:
	case fired == 0:
		return "starts a flow, but no flow fires it", "name it in a send_done_trigger or a recv_done_trigger"
	case t.kind == "oneshot" && fired > 1:
		return fmt.Sprintf("is a oneshot, but %d flows fire it", fired), "make it a barrier or a multishot"
	case t.kind == "barrier" && fired != t.count:
		return fmt.Sprintf("is a barrier with count %d, but is fired by %d", t.count, fired), "correct the count"
	case t.kind == "multishot" && fired < len(t.Holds):
		return fmt.Sprintf("is a multishot that starts %d flows, but is fired by only %d", len(t.Holds), fired), "have one flow fire it for each that it starts"
	}
	return "", ""
}

// doubtUnit warns of starts that make sense only as microseconds, which is how some of htsim's protocols read them.
func (m *matrix) doubtUnit() {
	if len(m.Flows) == 0 {
		return
	}
	last := slices.MaxFunc(m.Flows, func(a, b Flow) int { return cmp.Compare(a.Start, b.Start) })
	if last.Start > 0 && last.Start < 100*units.Nanosecond {
		m.Warnings = append(m.Warnings, Remark{last.Line, "starts are in picoseconds, so the latest is only " + quantity.FormatDuration(last.Start), "if microseconds are meant, write them as in start 5us"})
	}
}
