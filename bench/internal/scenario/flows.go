package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

var workloadKeys = []string{"name", "flows", "qps", "sl", "op", "start", "partition", "adaptive"}

// Workload is the flows of a file. Each is one message on a queue pair of its own.
type Workload struct {
	File     string          // absolute
	QPs      int             // the flows that a sender has open at once on a VL; 0 is unlimited
	Flows    []flowfile.Flow // in the order of the file
	BySender [][]int32       // by position in From: indices into Flows, by start time
	Ideal    []units.Duration
}

// SLOf returns the service level of one of the entry's flows.
func (t *Traffic) SLOf(f *flowfile.Flow) units.SL {
	if f.HasSL {
		return f.SL
	}
	return t.SL
}

// serviceLevels returns the SLs of a generated entry, or of flows. Bit n is SL n.
func (t *Traffic) serviceLevels() (sls uint16) {
	if t.Workload == nil {
		return 1 << t.SL
	}
	for i := range t.Workload.Flows {
		sls |= 1 << t.SLOf(&t.Workload.Flows[i])
	}
	return sls
}

// SendingVL returns the lane on which a host sends an SL. One that maps to
// VL15 goes on VL0, for the switch to drop and count.
func (p *Port) SendingVL(sl units.SL) units.VL { return p.Sending().SL2VL[sl] % units.VL15 }

// flowTables lets the variants of a scenario share one copy of each file.
type flowTables struct {
	mutex  sync.Mutex
	byPath map[string]*flowfile.Table
}

func (c *flowTables) get(path string) (*flowfile.Table, *flowfile.Remark) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known := c.byPath[path]; known != nil {
		return known, nil
	}
	data, err := readAtMost(path, flowfile.MaxFileSize+1)
	if err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		return nil, &flowfile.Remark{Problem: err.Error(), Remedy: "give the path of a readable CSV file, relative to the scenario"}
	}
	table, bad := flowfile.Read(data)
	if c.byPath == nil {
		c.byPath = map[string]*flowfile.Table{}
	}
	c.byPath[path] = table
	return table, bad
}

func readAtMost(path string, limit units.Bytes) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, int64(limit)))
}

func (w *Workload) place(line int) string {
	if line == 0 {
		return strconv.Quote(w.File) + ": "
	}
	return fmt.Sprintf("%q, line %d: ", w.File, line)
}

func (r *resolver) readWorkload(t *Traffic, v value) {
	file := v.get("flows")
	path, _ := file.text()
	for _, key := range trafficKeys {
		if other := v.get(key); other.given() && !slices.Contains(workloadKeys, key) {
			other.fail("it does not apply to flows, which come from their file", "remove it; flows take qps, sl, op, start, partition and adaptive")
		}
	}
	w := &Workload{}
	t.Partition = r.readPartition(v.get("partition"))
	t.Pattern, t.Op, t.QPs, t.Workload = FromFile, choose(v.get("op"), UCSend, UCSend, Send, RDMAWrite), 1, w
	t.Start, t.SL = v.get("start").time(0, 0, maxTime), units.SL(v.get("sl").count(0, 0, serviceLevels-1))
	if qps := v.get("qps"); !qps.is(unlimited) {
		w.QPs = qps.count(0, 1, flowfile.MaxFlows)
	}
	if !filepath.IsAbs(path) {
		if path == "" {
			file.fail("it names no file", "give the path of a CSV file")
		}
		path = filepath.Join(r.source.dir, path)
	}
	var err error
	if w.File, err = filepath.Abs(path); err != nil {
		file.fail(err.Error(), "give its absolute path")
	}
	if v.report.err != nil {
		return
	}
	table, bad := r.source.flowTables.get(w.File)
	if bad != nil {
		file.fail(w.place(bad.Line)+bad.Problem, bad.Remedy)
		return
	}
	for _, remark := range table.Warnings {
		file.warn(w.place(remark.Line)+remark.Problem, remark.Remedy)
	}
	w.Flows = table.Flows
	if len(table.Names) != 0 {
		w.findHosts(table.Names, file)
		if v.report.err != nil {
			return
		}
	}
	if t.SL != 0 && !slices.ContainsFunc(w.Flows, func(f flowfile.Flow) bool { return !f.HasSL }) {
		v.get("sl").warn("it has no effect: every flow has an SL of its own", "remove it, or the file's sl column")
	}
	r.dealFlows(t, file)
	if v.report.err == nil {
		r.adaptEntry(t, v)
		r.sumFlows(t, v)
	}
}

// findHosts numbers the hosts that the file names. A host's own name wins: a cluster's host1 need not be number 1.
func (w *Workload) findHosts(names map[int][2]string, file value) {
	d := file.report.hosts
	w.Flows = slices.Clone(w.Flows) // variants with other fabrics share the table
	for i := range w.Flows {
		f := &w.Flows[i]
		for end, host := range []*int{&f.From, &f.To} {
			name := names[i][end]
			switch found := d.names[name]; {
			case name == "":
			case len(found) == 1:
				*host = found[0]
			case len(found) > 1:
				file.fail(fmt.Sprintf("%s%s stands for hosts %s", w.place(f.Line), quantity.Quote(name), quantity.FormatHosts(found)), "name one of them")
				return
			case *host == flowfile.NoNumber:
				file.fail(w.place(f.Line)+"no host is named "+quantity.Quote(name), "use a number from 0, or a name such as "+quantity.Quote(d.example))
				return
			}
		}
		if f.From == f.To {
			bad := f.ToItself()
			file.fail(w.place(bad.Line)+bad.Problem, bad.Remedy)
			return
		}
	}
}

func (r *resolver) dealFlows(t *Traffic, file value) {
	w, bySender, receivers := t.Workload, map[int][]int32{}, map[int]bool{}
	for i := range w.Flows {
		f := &w.Flows[i]
		if h := max(f.From, f.To); h >= len(r.Ports) {
			file.fail(fmt.Sprintf("%shost %d does not exist", w.place(f.Line), h), fmt.Sprintf("use hosts 0 to %d, or more hosts", len(r.Ports)-1))
			return
		}
		bySender[f.From], receivers[f.To] = append(bySender[f.From], int32(i)), true
	}
	t.From, t.To = slices.Sorted(maps.Keys(bySender)), slices.Sorted(maps.Keys(receivers))
	t.MTU = r.pathMTU(t.From, t.To)
	for _, h := range t.From {
		slices.SortStableFunc(bySender[h], func(a, b int32) int { return cmp.Compare(w.Flows[a].Start, w.Flows[b].Start) })
		w.BySender, t.Messages = append(w.BySender, bySender[h]), max(t.Messages, int64(len(bySender[h])))
	}
}

// sumFlows checks the flows' lanes, and gives the entry the figures that describe listed traffic.
func (r *resolver) sumFlows(t *Traffic, entry value) {
	type use struct {
		port  *draft
		sl    units.SL
		sends bool
	}
	w, largest := t.Workload, map[use]units.Bytes{}
	check := func(u use, size units.Bytes) {
		if known, seen := largest[u]; !seen || size > known {
			largest[u] = size
			u.port.checkLane(&Traffic{Op: t.Op, SL: u.sl, MTU: t.MTU, Sizes: []WeightedSize{{size, 1}}}, entry, u.sends, !u.sends)
		}
	}
	t.List, w.Ideal = &List{}, make([]units.Duration, len(w.Flows))
	var span, busy float64
	for position, h := range t.From {
		in, s := r.byHost[h], Script{Paths: map[Path]units.Bytes{}, Copies: 1}
		var byVL [16]units.Bytes
		var wire float64
		for _, i := range w.BySender[position] {
			f := &w.Flows[i]
			out, sl := r.byHost[f.To], t.SLOf(f)
			check(use{in, sl, true}, min(f.Size, t.MTU))
			way := r.hops(h, f.To, uint32(i))
			for _, d := range way {
				check(use{d, sl, false}, min(f.Size, t.MTU))
			}
			if t.Op.Reliable() {
				check(use{out, sl, true}, aeth)
				for _, d := range r.hops(f.To, h, uint32(i)) {
					check(use{d, sl, false}, aeth)
				}
				if !r.complete && r.Fabric.Topology != Single && !r.Fabric.joins(f.To, h) {
					entry.get("flows").fail(w.place(f.Line)+r.noWay(f.To, h), noWayRemedy)
					return
				}
			}
			if !r.complete && r.Fabric.Topology != Single && !r.Fabric.joins(h, f.To) {
				entry.get("flows").fail(w.place(f.Line)+r.noWay(h, f.To), noWayRemedy)
				return
			}
			full := max(0, f.Size-1) / t.MTU
			vl, bytes := in.SendingVL(sl), full*t.PacketLength(t.MTU)+t.PacketLength(f.Size-full*t.MTU)
			byVL[vl] += bytes
			if byVL[vl] > byVL[s.VL] {
				s.VL = vl
			}
			if exit := out.Lanes.SL2VL[sl]; exit != units.VL15 {
				s.Paths[Path{vl, exit, f.To}] += bytes
			}
			s.Bytes += bytes
			wire += t.wireTime(f.Size, &in.Link, in.gbps)
			span, w.Ideal[i] = max(span, wire, float64(f.Start)), r.idealTime(t, f.Size, in, way)
		}
		if wire > float64(maxTime) {
			entry.get("flows").fail(fmt.Sprintf("the flows of host %d take about %s on its link, and the limit is %s", h, roughly(wire), quantity.FormatDuration(maxTime)),
				"check the unit of the sizes, or use fewer flows")
		}
		t.List.Scripts, busy = append(t.List.Scripts, s), busy+wire
	}
	t.Load = min(busy/span/float64(len(t.From)), 1-minLoad) // load 1 would mean backlogged
}

// adviseWorkload warns of flows that a run of fixed length never starts.
func (r *resolver) adviseWorkload(t *Traffic, entry value) {
	late := 0
	for i := range t.Workload.Flows {
		if r.Run.endsBy(t.Start + t.Workload.Flows[i].Start) {
			late++
		}
	}
	if late != 0 {
		entry.warn(fmt.Sprintf("the run ends before the start of %d of its %s", late, counted(len(t.Workload.Flows), "flow")),
			"use run.duration until-done, or a longer run")
	}
}

func (t *Traffic) workloadObject() object {
	qps := member{"qps", unlimited}
	if t.Workload.QPs != 0 {
		qps.value = t.Workload.QPs
	}
	return object{{"name", t.Name}, {"flows", t.Workload.File}, qps, {"sl", t.SL}, {"start", quantity.FormatDuration(t.Start)}, {"op", t.Op}}
}
