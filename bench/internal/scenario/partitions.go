package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

// DefaultPartition is the name of the partition that every fabric has.
const DefaultPartition = "default"

// Partitions is fabric.partitions: a file or a list. The zero value is a fabric without partitions.
type Partitions struct {
	File  string
	List  []Partition
	Names map[string]uint16 // of the list

	written any
}

// PartitionsIn returns the partitions of a partitions.conf.
func PartitionsIn(path string) Partitions { return Partitions{File: path, written: path} }

// Partition is an item of the list.
type Partition struct {
	Name          string
	PKey          uint16 // without the membership bit
	Full, Limited []int
}

func (p *Partition) keys(n *Names) schema.Keys {
	return schema.Keys{
		schema.Of("name", &p.Name, schema.Text, "The name by which traffic may ask for it").Otherwise("None"),
		schema.Of("pkey", &p.PKey, schema.Custom(readPartitionKey, nil, schema.Between("integer", 1, 0xffff), schema.Numeral), "Its P_Key").Otherwise("Required"),
		schema.Of("full", &p.Full, n.hostSet(), "Its full members").Otherwise("None"),
		schema.Of("limited", &p.Limited, n.hostSet(), "Its limited members").Otherwise("None"),
	}
}

func (n *Names) partitions() schema.Kind[Partitions] {
	k := fabricFile.Accepting(schema.ListOf(schema.Item(func() schema.Keys { return new(Partition).keys(nil) })))
	return schema.Kind[Partitions]{Read: n.readPartitions, Print: func(p Partitions) any { return p.written }, Syntax: k.Syntax, Late: true}
}

func (n *Names) readPartitions(v schema.Value) Partitions {
	if !v.Has(document.List) {
		return PartitionsIn(fabricFile.Read(v))
	}
	v.Limit(schema.MaxEntries, "use fewer")
	var list []Partition
	named := map[string]uint16{DefaultPartition: opensm.DefaultPKey}
	for _, item := range v.Items() {
		var p Partition
		p.keys(n).ReadItem(item)
		known, taken := named[p.Name]
		hasName := item.Get("name").Given()
		switch {
		case p.PKey == 0:
			item.Fail("a partition needs its pkey", "write it like {name: blue, pkey: 0x10, full: 0-3, limited: 4-7}")
		case slices.ContainsFunc(list, func(other Partition) bool { return other.PKey == p.PKey }):
			item.Get("pkey").Fail(fmt.Sprintf("partition %#x is there twice", p.PKey), "list all its members in one entry")
		case hasName && taken && known != p.PKey:
			item.Get("name").Fail(fmt.Sprintf("partition %#x already has this name", known), "give each a name of its own")
		case hasName:
			named[p.Name] = p.PKey
		}
		p.keys(n).ReadLate(item)
		list = append(list, p)
	}
	return Partitions{List: list, Names: named, written: schema.AsWritten(v.Node)}
}

// readPartitionKey reads a P_Key, whose membership bit does not matter.
func readPartitionKey(v schema.Value) uint16 {
	key := schema.Count[uint16](1, 0xffff).Read(v) &^ opensm.FullMember
	if key == 0 {
		v.Fail("partition 0 is not valid", "use 1 to 0x7fff")
	}
	return key
}
