package plan

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// partition gives each host its P_Keys, and each partition its name. v is fabric.partitions.
func (f *Fabric) partition(v schema.Value, names *scenario.Names) {
	if !v.Given() {
		path := f.conf.partitionFile()
		if path == "" {
			return
		}
		f.Partitions, v = scenario.PartitionsIn(path), f.conf.key
	}
	f.PKeys = slices.Repeat([][]uint16{{}}, f.Hosts) // nil would let everything pass
	if path := f.Partitions.File; path != "" {
		readFileAs(v, path, filekind.Partitions, func(in io.Reader) (err error) {
			names.Partitions, err = readPartitionFile(v, in, f)
			return err
		})
		return
	}
	names.Partitions = f.Partitions.Names
	list := f.Partitions.List
	if !slices.ContainsFunc(list, func(p scenario.Partition) bool { return p.PKey == opensm.DefaultPKey }) {
		list = append(slices.Clone(list), scenario.Partition{PKey: opensm.DefaultPKey, Full: f.allHosts()})
	}
	for _, p := range list {
		for _, h := range p.Full {
			f.PKeys[h] = append(f.PKeys[h], p.PKey|opensm.FullMember)
		}
		for _, h := range p.Limited {
			if !scenario.Has(p.Full, h) {
				f.PKeys[h] = append(f.PKeys[h], p.PKey)
			}
		}
	}
}

// unenforced returns the directions in which switches leave P_Keys to the hosts.
func (f *Fabric) unenforced() sim.Directions {
	enforce := f.PartEnforce
	if f.conf != nil {
		enforce = cmp.Or(enforce, f.conf.Partitioning.Enforce)
	}
	off := enforce == opensm.EnforceOff
	return sim.Directions{In: off || enforce == opensm.EnforceOut, Out: off || enforce == opensm.EnforceIn}
}

// keysOf returns the P_Key table of a host, or nil without partitions.
func (f *Fabric) keysOf(h int) []uint16 {
	if f.PKeys == nil {
		return nil
	}
	return f.PKeys[h]
}

// partitionFile returns the path of the partitions.conf that goes with the file, or "". OpenSM too goes on if that is missing.
func (c *conf) partitionFile() string {
	if c == nil {
		return ""
	}
	path, err := c.PartitionFile()
	if err != nil {
		c.key.Relay([]string{err.Error()})
	}
	return path
}

// readPartitionFile fills in f.PKeys, and returns the keys by name, with 0 for a name that several have.
func readPartitionFile(v schema.Value, in io.Reader, f *Fabric) (map[string]uint16, error) {
	file, err := opensm.ReadPartitions(f.Partitions.File, in)
	if err != nil {
		return nil, err
	}
	var site opensm.Partitioning
	if f.conf != nil {
		site = f.conf.Partitioning
	}
	manager := slices.IndexFunc(f.Layout.Hosts, func(h topology.Host) bool { return h.PortGUID == site.Manager })
	tables, err := file.Resolve(f.Layout, max(manager, 0), site.BothKeys) // host 0, unless opensm.conf names another
	if err != nil {
		return nil, err
	}
	v.Relay(tables.Warnings)
	for h, keys := range tables.Hosts {
		f.PKeys[h] = append(f.PKeys[h], keys...)
	}
	named := map[string]uint16{scenario.DefaultPartition: opensm.DefaultPKey}
	for _, p := range file.List {
		if known, taken := named[p.Name]; taken && known != p.PKey {
			p.PKey = 0
		}
		named[p.Name] = p.PKey
	}
	return named, nil
}

// Key returns the P_Key that a host sends in a partition, where 0 is the default
// one: the full key if it has that, and otherwise the limited key.
func (f *Fabric) Key(h int, partition uint16) packet.Partition {
	key := cmp.Or(partition, opensm.DefaultPKey)
	if f.PKeys == nil || slices.Contains(f.PKeys[h], key|opensm.FullMember) {
		key |= opensm.FullMember
	}
	return packet.PartitionOf(key)
}

func (f *Fabric) isMember(h int, partition uint16) bool {
	return f.PKeys == nil || slices.Contains(f.PKeys[h], f.Key(h, partition).PKey())
}

// members is a scenario.Members.
func (f *Fabric) members(v schema.Value, partition uint16) []int {
	hosts := slices.DeleteFunc(f.allHosts(), func(h int) bool { return partition != 0 && !f.isMember(h, partition) })
	if len(hosts) == 0 {
		v.Fail(fmt.Sprintf("partition %#x has no host", partition), "use another, or give it members in fabric.partitions")
	}
	return hosts
}

// barred says why a host's port drops the packets of a P_Key, or returns "".
func (f *Fabric) barred(key uint16, to int) string {
	switch partition := key &^ opensm.FullMember; {
	case partition == 0 || !f.isMember(to, partition):
		return "the receiver is no member"
	case (key|f.Key(to, partition).PKey())&opensm.FullMember == 0:
		return "both are limited members"
	}
	return ""
}

// checkPartition refuses a sender that lacks its key, and warns of packets that their receivers' ports will drop.
func checkPartition(t *Traffic, f *Fabric) {
	key, at := cmp.Or(t.Partition, opensm.DefaultPKey), t.Where.Get("partition")
	if i := slices.IndexFunc(t.From, func(h int) bool { return !f.isMember(h, key) }); i >= 0 {
		at.Fail(fmt.Sprintf("%s sends, but is no member of partition %#x", f.describeHost(t.From[i]), key), "leave it out, or use another partition")
	}
	for from, to := range t.pairs(func(h int) int { return int(f.Key(h, key)) }) {
		if why := f.barred(f.Key(from, key).PKey(), to); why != "" {
			at.Warn(fmt.Sprintf("packets from %s to %s are dropped: %s of partition %#x", f.describeHost(from), f.describeHost(to), why, key),
				"change the hosts or the partition if they should arrive")
			return
		}
	}
}

// checkRecordedKeys warns of a replay whose packets keep P_Keys that do not suit their hosts.
func checkRecordedKeys(t *Traffic, lids *lidMap) {
	f, dropped := lids.fabric, 0
	for from, l := range t.listed {
		p, key := &l.Packet, l.Packet.Partition.PKey()
		if p.VL == units.VL15 || p.Flags&packet.NoBTH != 0 {
			continue
		}
		sendable := f.unenforced().In || slices.Contains(f.PKeys[from], key) || slices.Contains(f.PKeys[from], key|opensm.FullMember)
		if !sendable || slices.ContainsFunc(lids.receivers(p.DLID), func(h int) bool { return h != from && f.barred(key, h) != "" }) {
			dropped++
		}
	}
	if dropped != 0 {
		t.Where.Warn("the partitions bar the recorded P_Key of "+counted(dropped, "packet"), "change lids or fabric.partitions if they should arrive")
	}
}
