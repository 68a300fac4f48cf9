package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

var partitionSchema = schemaOf("name", "pkey", "full", "limited")

// Key returns the P_Key that a host sends in a partition, where 0 is the default
// one: the full key if it has that, and otherwise the limited key.
func (f *Fabric) Key(h int, partition uint16) packet.Partition {
	key := cmp.Or(partition, opensm.DefaultPKey)
	if f.PKeys == nil || slices.Contains(f.PKeys[h], key|opensm.FullMember) {
		key |= opensm.FullMember
	}
	return packet.PartitionOf(key)
}

func (f *Fabric) member(h int, partition uint16) bool {
	return f.PKeys == nil || slices.Contains(f.PKeys[h], f.Key(h, partition).PKey())
}

// readPartitions reads a list of partitions, or the file that holds them.
func (r *resolver) readPartitions() {
	v, f := r.root.get("fabric.partitions"), &r.Fabric
	if !v.given() {
		return
	}
	f.PKeys, r.partitions = slices.Repeat([][]uint16{{}}, f.Hosts), map[string]uint16{"default": opensm.DefaultPKey}
	if v.node.Kind != document.List {
		path := r.readPath(v)
		f.keys = append(f.keys, member{"partitions", path})
		r.readPartitionFile(v, path)
		return
	}
	f.keys = append(f.keys, member{"partitions", asWritten(v.node)})
	if len(v.node.Children) > maxEntries {
		v.fail(fmt.Sprintf("it has %d entries, and the limit is %d", len(v.node.Children), maxEntries), "use fewer")
		return
	}
	listed := map[uint16]bool{}
	for _, item := range v.items() {
		if !partitionSchema.section(item) || !item.get("pkey").given() {
			item.fail("a partition needs its pkey", "write it like {name: blue, pkey: 0x10, full: 0-3, limited: 4-7}")
			return
		}
		key := readPartitionKey(item.get("pkey"))
		if listed[key] {
			item.get("pkey").fail(fmt.Sprintf("partition %#x is there twice", key), "list all its members in one entry")
		}
		listed[key] = true
		if name, given := item.get("name").text(); given {
			if known, taken := r.partitions[name]; taken && known != key {
				item.get("name").fail(fmt.Sprintf("partition %#x already has this name", known), "give each a name of its own")
			}
			r.partitions[name] = key
		}
		full := item.get("full").hosts(nil, f.Hosts)
		for _, h := range full {
			f.PKeys[h] = append(f.PKeys[h], key|opensm.FullMember)
		}
		for _, h := range item.get("limited").hosts(nil, f.Hosts) {
			if !has(full, h) {
				f.PKeys[h] = append(f.PKeys[h], key)
			}
		}
	}
	if !listed[opensm.DefaultPKey] {
		for h := range f.PKeys {
			f.PKeys[h] = append(f.PKeys[h], opensm.DefaultPKey|opensm.FullMember)
		}
	}
}

// readPartitionKey reads a P_Key, whose membership bit does not matter.
func readPartitionKey(v value) uint16 {
	key := uint16(v.count(int(opensm.DefaultPKey), 1, 0xffff)) &^ opensm.FullMember
	if key == 0 {
		v.fail("partition 0 is not valid", "use 1 to 0x7fff")
	}
	return key
}

// readPartition reads a partition by name or by key. It returns 0 if none is given.
func (r *resolver) readPartition(v value) uint16 {
	text, given := v.text()
	if !given {
		return 0
	}
	if r.Fabric.PKeys == nil {
		v.fail("the fabric has no partitions", "give fabric.partitions, or remove the key")
		return 0
	}
	if key, named := r.partitions[text]; named {
		if key == 0 {
			v.fail("several partitions have this name", "give the P_Key")
		}
		return key
	}
	if text == "" || text[0] > '9' {
		var names []string
		for name := range r.partitions {
			names = append(names, document.Printable(name))
		}
		slices.Sort(names)
		v.fail("no partition is named "+quantity.Quote(text), oneOf(text, names))
	}
	return readPartitionKey(v)
}

// members returns the hosts of an entry's partition, or all if it names none.
func (r *resolver) members(v value, partition uint16) []int {
	if partition == 0 {
		return r.allHosts()
	}
	hosts := slices.DeleteFunc(r.allHosts(), func(h int) bool { return !r.Fabric.member(h, partition) })
	if len(hosts) == 0 {
		v.fail(fmt.Sprintf("partition %#x has no host", partition), "use another, or give it members in fabric.partitions")
		return r.allHosts()
	}
	return hosts
}

// checkPartitions refuses a sender that lacks its key, and warns of packets that their receivers' ports will drop.
func (r *resolver) checkPartitions() {
	f := &r.Fabric
	if f.PKeys == nil {
		return
	}
	for i := range r.Traffic {
		t, at := &r.Traffic[i], r.entries[i].get("partition")
		if t.Replay != nil {
			r.checkRecordedKeys(t, r.entries[i])
		}
		if t.Op == SMP || t.List != nil && t.Workload == nil {
			continue
		}
		key := cmp.Or(t.Partition, opensm.DefaultPKey)
		if j := slices.IndexFunc(t.From, func(h int) bool { return !f.member(h, key) }); j >= 0 {
			at.fail(fmt.Sprintf("%s sends, but is no member of partition %#x", r.describeHost(t.From[j]), key), "leave it out, or use another partition")
		}
		for from, to := range r.pairs(t, func(h int) int { return int(f.Key(h, key)) }) {
			if why := f.barred(f.Key(from, key).PKey(), to); why != "" {
				at.warn(fmt.Sprintf("packets from %s to %s are dropped: %s of partition %#x", r.describeHost(from), r.describeHost(to), why, key),
					"change the hosts or the partition if they should arrive")
				break
			}
		}
	}
}

// barred says why a host's port drops the packets of a P_Key, or returns "".
func (f *Fabric) barred(key uint16, to int) string {
	switch partition := key &^ opensm.FullMember; {
	case partition == 0 || !f.member(to, partition):
		return "the receiver is no member"
	case (key|f.Key(to, partition).PKey())&opensm.FullMember == 0:
		return "both are limited members"
	}
	return ""
}

// checkRecordedKeys warns of a replay whose packets keep P_Keys that do not suit their hosts.
func (r *resolver) checkRecordedKeys(t *Traffic, entry value) {
	f, dropped := &r.Fabric, 0
	for position, s := range t.List.Scripts {
		own := f.PKeys[t.From[position]]
		for _, l := range s.Packets {
			p := &l.Packet
			if key := p.Partition.PKey(); p.VL != units.VL15 && p.Flags&packet.NoBTH == 0 &&
				(!slices.Contains(own, key) && !slices.Contains(own, key|opensm.FullMember) ||
					slices.ContainsFunc(r.receivers(p.DLID), func(h int) bool { return h != t.From[position] && f.barred(key, h) != "" })) {
				dropped++
			}
		}
	}
	if dropped != 0 {
		entry.warn("the partitions bar the recorded P_Key of "+counted(dropped, "packet"), "change lids or fabric.partitions if they should arrive")
	}
}
