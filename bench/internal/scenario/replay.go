package scenario

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// NoHost stands for the host of a LID that has no route.
const NoHost = -1

// Replay is the keys of an entry that sends a capture.
type Replay struct {
	BackToBack bool
	LIDs       []Placement // as written; in a plan, each source LID and unicast destination LID, in order
	Group      []int       // the members of its multicast groups; in a plan, nil if it has none
}

// Placement gives a recorded LID its host.
type Placement struct {
	LID   units.LID
	Host  int // or NoHost
	Where schema.Value
}

func (t *Traffic) replayKeys(common schema.Keys, n *Names) schema.Keys {
	r := &t.Replay
	return slices.Concat(common.Pick("name"), schema.Keys{
		schema.Of("replay", &t.File, schema.File("give the path of a pcap or pcapng file"), "A capture to [replay](scenario.md#replay) in place of a pattern").Otherwise("None"),
		schema.Of("timing", &r.BackToBack, schema.Either("recorded", "back-to-back"), "With `replay`: when its packets are created"),
		schema.Of("lids", &r.LIDs, schema.Late(schema.Custom(n.readPlacements, printPlacements, schema.MappingOf(schema.Scalar))),
			"With `replay`: the hosts of recorded LIDs, as in `{1: 0, 0x2a: 5, 7: none}`").Otherwise("See [Replay](scenario.md#replay)"),
		schema.Of("to", &r.Group, n.hostSet(), "With `replay`: the members of its multicast groups").
			Otherwise("The hosts of its unicast LIDs; all if under two").Optional(),
	}, common.Pick("start"))
}

func (n *Names) readPlacements(v schema.Value) (list []Placement) {
	if !v.Has(document.Mapping) {
		v.Fail("expected LIDs with their hosts", "write it like {1: 0, 0x2a: 5}")
	}
	seen := map[units.LID]bool{}
	for key, item := range v.Pairs() {
		lid := schema.Count(0, units.PermissiveLID).Read(key)
		if item.Given() {
			list = append(list, Placement{lid, n.host().Also(none, NoHost).Read(item), item})
		}
		if seen[lid] {
			item.Fail(fmt.Sprintf("LID %d is there twice", lid), "give it one host")
		}
		seen[lid] = true
	}
	return list
}

func printPlacements(list []Placement) any {
	o := schema.Object{}
	for _, p := range list {
		m := schema.Member{Key: strconv.Itoa(int(p.LID)), Value: p.Host}
		if p.Host == NoHost {
			m.Value = none
		}
		o = append(o, m)
	}
	return o
}
