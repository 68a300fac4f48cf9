package scenario

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Timing says when a replay's packets are created.
type Timing string

// The timings.
const (
	Recorded   Timing = "recorded"
	BackToBack Timing = "back-to-back"
)

const none = "none"

var (
	replayOnlyKeys = []string{"timing", "lids"}
	replayKeys     = append([]string{"name", "replay", "to", "start"}, replayOnlyKeys...)
)

// Replay is where an entry's List came from.
type Replay struct {
	File   string // absolute
	Timing Timing
	LIDs   map[units.LID]int // the host, or NoHost, of each source LID and unicast destination LID
	Group  []int             // the members of its multicast groups; nil if it has none

	recording *recording
}

// readReplay reads an entry's keys and its capture. Its LIDs wait for placeReplays.
func (r *resolver) readReplay(t *Traffic, v value) {
	file := v.get("replay")
	path, _ := file.text()
	for _, key := range trafficKeys {
		if other := v.get(key); other.given() && !slices.Contains(replayKeys, key) {
			other.fail("it does not apply to a replay, whose packets come from the capture", "remove it; a replay takes timing, lids, to and start")
		}
	}
	t.Pattern, t.Start = Replayed, v.get("start").time(0, 0, maxTime)
	t.Replay = &Replay{Timing: choose(v.get("timing"), Recorded, Recorded, BackToBack)}
	if path == "" {
		file.fail("it names no file", "give the path of a pcap or pcapng file")
	}
	if v.report.err != nil {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.source.dir, path)
	}
	rec := r.source.recordings.get(path)
	t.Replay.File, t.Replay.recording = rec.path, rec
	if rec.refusal != nil {
		file.fail(strconv.Quote(rec.path)+": "+rec.refusal.problem, rec.refusal.remedy)
		return
	}
	for _, w := range rec.warnings {
		file.warn(w.problem, w.remedy)
	}
	if t.Replay.Timing == Recorded && rec.span > maxReplaySpan {
		file.fail(fmt.Sprintf("the capture spans %.0fs, and the limit at recorded times is %.0fs", rec.span.Seconds(), maxReplaySpan.Seconds()),
			"use timing: back-to-back, or cut it with editcap -A and -B")
	}
}

// placeReplays gives the recorded LIDs their hosts and routes, and the hosts their packets.
func (r *resolver) placeReplays() {
	for i := range r.Traffic {
		t, entry := &r.Traffic[i], r.entries[i]
		if t.Replay == nil {
			continue
		}
		t.Replay.readLIDs(entry.get("lids"), len(r.Ports))
		for _, step := range []func(*Traffic, value){r.fillLIDs, r.routeLIDs, r.routeGroups, r.dealPackets} {
			if entry.report.err == nil {
				step(t, entry)
			}
		}
	}
}

func (p *Replay) readLIDs(v value, hosts int) {
	p.LIDs = map[units.LID]int{}
	if !v.given() {
		return
	}
	if v.node.Kind != document.Mapping {
		v.fail("expected LIDs with their hosts", "write it like {1: 0, 0x2a: 5}")
		return
	}
	seen := map[units.LID]bool{}
	for _, n := range v.node.Children {
		item := value{n, v.key, n.At, v.report}
		lid, host := units.LID(item.part(n.Key).count(0, 0, int(units.PermissiveLID))), NoHost
		if !item.is(none) {
			host = item.host(hosts)
		}
		sends := p.recording.sources[lid]
		switch {
		case seen[lid]:
			item.fail(fmt.Sprintf("LID %d is there twice", lid), "give it one host")
		case !item.given():
		case !sends && lid.Multicast():
			item.fail(fmt.Sprintf("LID %#x is a multicast group", uint16(lid)), "give the members of the groups with the entry's to")
		case sends && host == NoHost:
			item.fail(fmt.Sprintf("LID %d sends packets, so it needs a host", lid), "give it one, or remove it for the default")
		case sends || unicast(lid) && p.recording.destinations[lid]:
			p.LIDs[lid] = host
		default:
			item.warn(fmt.Sprintf("LID %d is no source or unicast destination in the capture", lid), "remove it; ibchip decode shows the LIDs")
		}
		seen[lid] = true
	}
}

func unicast(lid units.LID) bool { return lid != 0 && lid <= units.MaxUnicastLID }

// fillLIDs gives each LID that lids leaves out the host to which it already
// leads, or else the lowest that the capture does not use.
func (r *resolver) fillLIDs(t *Traffic, entry value) {
	p, named := t.Replay, map[int]bool{}
	for lid, h := range p.LIDs {
		named[h] = named[h] || unicast(lid)
	}
	all := maps.Clone(p.recording.sources)
	maps.Copy(all, p.recording.destinations)
	taken := maps.Clone(named)
	var homeless []units.LID
	for _, lid := range slices.Sorted(maps.Keys(all)) {
		_, given := p.LIDs[lid]
		switch own := r.receivers(lid); {
		case given:
		case !unicast(lid):
			if p.recording.sources[lid] {
				p.LIDs[lid] = 0
			}
		case own != nil && !named[own[0]]:
			p.LIDs[lid], taken[own[0]] = own[0], true
		default:
			homeless = append(homeless, lid)
		}
	}
	free := slices.DeleteFunc(r.allHosts(), func(h int) bool { return taken[h] })
	if len(homeless) > len(free) {
		entry.get("lids").fail(fmt.Sprintf("the capture has more LIDs than the %d hosts, so none is left for LID %d and %d more", len(r.Ports), homeless[len(free)], len(homeless)-len(free)-1),
			"use more hosts, or list LIDs here: several may share a host, and none leaves a destination without a route")
		return
	}
	for i, lid := range homeless {
		p.LIDs[lid] = free[i]
	}
}

// routeLIDs routes the recorded destinations, unless another entry needs one of them elsewhere.
func (r *resolver) routeLIDs(t *Traffic, entry value) {
	for _, lid := range slices.Sorted(maps.Keys(t.Replay.LIDs)) {
		if !unicast(lid) || !t.Replay.recording.destinations[lid] {
			continue
		}
		host := t.Replay.LIDs[lid]
		for i := range r.Traffic {
			if other, used := r.Traffic[i].sendsTo(lid, &r.Fabric); used && other != host {
				entry.get("lids").fail(fmt.Sprintf("LID %d would lead to %s, but %s needs it to lead to %s", lid, hostName(host), r.entries[i].key, hostName(other)),
					fmt.Sprintf("map LID %d to %s, or keep that entry from sending there", lid, hostName(other)))
				return
			}
		}
		if r.Routes == nil {
			r.Routes = map[units.LID]int{}
		}
		r.Routes[lid] = host
	}
}

// sendsTo returns the host that the entry expects behind a unicast LID, and whether it uses that LID.
func (t *Traffic) sendsTo(lid units.LID, f *Fabric) (int, bool) {
	if t.Replay != nil {
		host, placed := t.Replay.LIDs[lid]
		return host, placed && t.Replay.recording.destinations[lid]
	}
	host := f.owner(lid)
	if t.partnered() {
		return host, slices.ContainsFunc(t.From, func(h int) bool { return t.Partner(h) == host || h == host && t.Pattern == PingPong })
	}
	return host, t.Pattern != Multicast && has(t.To, host)
}

func hostName(h int) string {
	if h == NoHost {
		return none
	}
	return "host " + strconv.Itoa(h)
}

func (r *resolver) routeGroups(t *Traffic, entry value) {
	p, to := t.Replay, entry.get("to")
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(p.recording.destinations)), func(lid units.LID) bool { return !lid.Multicast() })
	if len(groups) == 0 {
		if to.given() {
			to.fail("in a replay it gives the members of the multicast groups, and the capture has none", "remove it; lids says where unicast packets go")
		}
		return
	}
	var members []int
	for lid, h := range p.LIDs {
		if unicast(lid) && h != NoHost {
			members = append(members, h)
		}
	}
	slices.Sort(members)
	members = slices.Compact(members)
	if len(members) < 2 {
		members = r.allHosts()
	}
	p.Group = to.hosts(members, len(r.Ports))
	for _, lid := range groups {
		if known := r.Groups[lid]; known != nil && !slices.Equal(known, p.Group) {
			to.fail(fmt.Sprintf("fabric.groups or an earlier replay gives multicast LID %#x the members %s", uint16(lid), quantity.FormatHosts(known)), "give the entry the same hosts in to")
		}
		r.Groups[lid] = p.Group
	}
}

func (r *resolver) dealPackets(t *Traffic, entry value) {
	bySender, packets := map[int][]*Listed{}, t.Replay.recording.packets
	for i := range packets {
		h := t.Replay.LIDs[packets[i].Packet.SLID]
		bySender[h] = append(bySender[h], &packets[i])
	}
	r.setList(t, entry, bySender, t.Replay.Timing == BackToBack)
}

// numberGroups gives each multicast entry a LID that is not declared and that no replay uses.
func (r *resolver) numberGroups() {
	lid := units.FirstMulticastLID
	for i := range r.Traffic {
		if t := &r.Traffic[i]; t.Pattern == Multicast {
			for r.Groups[lid] != nil {
				lid++
			}
			if lid == units.PermissiveLID {
				r.entries[i].fail("fabric.groups and the replays leave no multicast LID for it", "use fewer groups")
				return
			}
			t.LID = lid
			lid++
		}
	}
}

// Files returns the absolute paths of the files that the scenario reads, each once.
func (s *Scenario) Files() (paths []string) {
	paths = slices.Clone(s.Fabric.files)
	for i := range s.Traffic {
		if p := s.Traffic[i].Replay; p != nil && !slices.Contains(paths, p.File) {
			paths = append(paths, p.File)
		}
		if w := s.Traffic[i].Workload; w != nil && !slices.Contains(paths, w.File) {
			paths = append(paths, w.File)
		}
	}
	for _, path := range s.vectorFiles {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (t *Traffic) replayObject() object {
	p, lids := t.Replay, object{}
	for _, lid := range slices.Sorted(maps.Keys(p.LIDs)) {
		m := member{strconv.Itoa(int(lid)), none}
		if p.LIDs[lid] != NoHost {
			m.value = p.LIDs[lid]
		}
		lids = append(lids, m)
	}
	o := object{{"name", t.Name}, {"replay", p.File}, {"timing", p.Timing}, {"lids", lids}}
	if p.Group != nil {
		o = append(o, member{"to", quantity.FormatHosts(p.Group)})
	}
	return append(o, member{"start", quantity.FormatDuration(t.Start)})
}
