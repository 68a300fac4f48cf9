package plan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// FlowFile is the flows of a file. Each is one message on a queue pair of its own.
type FlowFile struct {
	namedFile
	QPs      int              // the flows that a sender has open at once on a VL; 0 is unlimited
	Flows    []flowfile.Flow  // in the order of the file
	Gates    []flowfile.Gate  // nil if no flow waits for another
	BySender [][]int32        // by position in From: indices into Flows, by start time
	Ideal    []units.Duration // by flow: its time if only the wires and the pipelines hold it up

	names map[int][2]string // by flow: its hosts, if the file names them
}

func readFlowFile(t *Traffic, cache *Cache) *FlowFile {
	w := &FlowFile{namedFile: namedFile{t.File, t.Where.Get("flows")}, QPs: t.OpenFlows}
	table := cache.flows.get(w.File, every, func() *flowfile.Table {
		table, bad := flowfile.Read(w.read("CSV file", flowfile.MaxFileSize))
		w.refuse(bad)
		return table
	})
	w.warn(table.Warnings)
	w.Flows, w.Gates, w.names = table.Flows, table.Gates, table.Names
	w.requireACKs(t)
	return w
}

// requireACKs makes an entry reliable if a flow waits for another to be acknowledged.
func (w *FlowFile) requireACKs(t *Traffic) {
	for _, g := range w.Gates {
		i := slices.IndexFunc(g.After, func(end flowfile.End) bool { return end.Acked })
		switch {
		case i < 0 || t.Op.Reliable():
		case t.Where.Get("op").Chosen():
			w.fail(w.Flows[g.After[i].Row].Line, fmt.Sprintf("send_done_trigger waits for an ACK, and op %s has none", t.Op), "use op rdma-write or send")
		default:
			t.Op = scenario.RDMAWrite
		}
	}
}

// firstStart returns the earliest start of a flow that waits for no other.
func (w *FlowFile) firstStart() units.Duration {
	held, first := make([]bool, len(w.Flows)), flowfile.MaxStart
	for _, g := range w.Gates {
		for _, h := range g.Holds {
			held[h.Row] = true
		}
	}
	for i := range w.Flows {
		if !held[i] {
			first = min(first, w.Flows[i].Start)
		}
	}
	return first
}

// namedFile is a file that package flowfile reads, and the key that names it.
type namedFile struct {
	File string // absolute
	key  schema.Value
}

// read returns the file, or a byte more than the limit.
func (f namedFile) read(what string, limit units.Bytes) (data []byte) {
	readFile(f.key, f.File, what, func(in io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(in, int64(limit+1)))
		return err
	})
	return data
}

func (f namedFile) place(line int) string {
	if line == 0 {
		return strconv.Quote(f.File) + ": "
	}
	return fmt.Sprintf("%q, line %d: ", f.File, line)
}

func (f namedFile) fail(line int, problem, remedy string) { f.key.Fail(f.place(line)+problem, remedy) }

// refuse fails unless bad is nil.
func (f namedFile) refuse(bad *flowfile.Remark) {
	if bad != nil {
		f.fail(bad.Line, bad.Problem, bad.Remedy)
	}
}

func (f namedFile) warn(remarks []flowfile.Remark) {
	for _, r := range remarks {
		f.key.Warn(f.place(r.Line)+r.Problem, r.Remedy)
	}
}

// findHosts numbers the hosts that the file names. A host's own name wins: a cluster's host1 need not be number 1.
func (w *FlowFile) findHosts(hosts *scenario.Directory) {
	w.Flows = slices.Clone(w.Flows) // variants with other fabrics share the table
	for i := range w.Flows {
		f := &w.Flows[i]
		for end, host := range []*int{&f.From, &f.To} {
			name := w.names[i][end]
			switch found := hosts.Nodes[name]; {
			case name == "":
			case len(found) == 1:
				*host = found[0]
			case len(found) > 1:
				w.fail(f.Line, quantity.Quote(name)+" stands for hosts "+quantity.FormatHosts(found), "name one of them")
			case *host == flowfile.NoNumber:
				w.fail(f.Line, "no host is named "+quantity.Quote(name), "use a number from 0, or a name such as "+quantity.Quote(hosts.Example))
			}
		}
		if f.From == f.To {
			w.refuse(f.ToItself())
		}
	}
}

// dealFlows gives each sender its flows, and the entry its hosts.
func dealFlows(t *Traffic, hosts *scenario.Directory, count int) {
	w, bySender, receivers := t.FlowFile, map[int][]int32{}, map[int]bool{}
	if len(w.names) != 0 {
		w.findHosts(hosts)
	}
	if t.SL != 0 && !slices.ContainsFunc(w.Flows, func(f flowfile.Flow) bool { return !f.HasSL }) {
		t.Where.Get("sl").Warn("it has no effect: every flow has an SL of its own", "remove it, or the file's sl column")
	}
	for i := range w.Flows {
		f := &w.Flows[i]
		if h := max(f.From, f.To); h >= count {
			w.fail(f.Line, fmt.Sprintf("host %d does not exist", h), fmt.Sprintf("use hosts 0 to %d, or more hosts", count-1))
		}
		bySender[f.From], receivers[f.To] = append(bySender[f.From], int32(i)), true
	}
	t.From, t.To = slices.Sorted(maps.Keys(bySender)), slices.Sorted(maps.Keys(receivers))
	for _, h := range t.From {
		slices.SortStableFunc(bySender[h], func(a, b int32) int { return cmp.Compare(w.Flows[a].Start, w.Flows[b].Start) })
		w.BySender, t.Messages = append(w.BySender, bySender[h]), max(t.Messages, int64(len(bySender[h])))
	}
}

// sumFlows checks each flow's way, and gives the entry the figures that describe listed traffic.
func sumFlows(t *Traffic, ports *portMap) {
	w := t.FlowFile
	t.List, w.Ideal = &List{}, make([]units.Duration, len(w.Flows))
	var span, busy float64
	idle := idleHosts{ports: ports, known: map[int]*idleHost{}}
	for position, h := range t.From {
		in, s := ports.byHost[h], Script{Paths: map[Path]units.Bytes{}, Copies: 1}
		var byVL [16]units.Bytes
		var wire float64
		for _, i := range w.BySender[position] {
			f := &w.Flows[i]
			sl, way := t.SLOf(f), checkFlow(t, i, ports)
			full := max(0, f.Size-1) / t.MTU
			message := closedform.Message{FullPackets: int64(full), FullLength: t.PacketLength(t.MTU), LastLength: t.PacketLength(f.Size - full*t.MTU)}
			vl, bytes := in.SendingVL(sl), full*message.FullLength+message.LastLength
			s.Bytes += bytes
			s.count(&byVL, vl, bytes)
			if exit := ports.byHost[f.To].Lanes.SL2VL[sl]; exit != units.VL15 {
				s.Paths[Path{vl, exit, sl, f.To}] += bytes
			}
			wire += t.wireTime(f.Size, in)
			span, w.Ideal[i] = max(span, wire, float64(f.Start)), idle.flowTime(t, i, message, way)
		}
		if wire > float64(scenario.MaxTime) {
			w.key.Fail(fmt.Sprintf("the flows of host %d take about %s on its link, and %s", h, roughly(wire), timeLimit()), "check the unit of the sizes, or use fewer flows")
		}
		t.List.Scripts, busy = append(t.List.Scripts, s), busy+wire
	}
	t.Load = meanLoad(busy, span, len(t.From))
}

// checkFlow checks the lanes and routes of a flow and of its ACKs, and returns the ports by which it leaves its switches.
func checkFlow(t *Traffic, index int32, ports *portMap) []*port {
	f := &t.FlowFile.Flows[index]
	check := func(from, to int, size units.Bytes) []*port {
		c, way := t.cargo(t.SLOf(f), size), ports.hops(from, to, uint32(index))
		ports.byHost[from].check(c, true, false)
		for _, p := range way {
			p.check(c, false, true)
		}
		return way
	}
	checkRoute := func(from, to int) {
		if !ports.fabric.joins(from, to) {
			t.FlowFile.fail(f.Line, ports.fabric.noWay(from, to), noWayRemedy)
		}
	}
	way := check(f.From, f.To, f.Size)
	if t.Op.Reliable() {
		back := aeth
		if ports.byHost[f.From].runsMPI() {
			back = process.HandshakeSize
			check(f.From, f.To, back)
		}
		check(f.To, f.From, back)
		checkRoute(f.To, f.From)
	}
	checkRoute(f.From, f.To)
	return way
}
