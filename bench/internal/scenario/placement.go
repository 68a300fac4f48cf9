package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
)

// RankPlacement says which host each rank has. The zero value takes the hosts in order of number.
type RankPlacement struct {
	Random bool
	Hosts  []int // by rank, if they are listed
}

func (p *RankPlacement) key(n *Names) *schema.Key {
	const linear, random = "linear", "random"
	read := func(v schema.Value) (p RankPlacement) {
		if v.Is(linear) || v.Is(random) {
			return RankPlacement{Random: v.Is(random)}
		}
		taken := map[int]bool{}
		for _, part := range n.Hosts.parts(v) {
			if word := schema.Nearest(part, []string{linear, random}); word != "" && n.Hosts.Nodes[part] == nil {
				v.Fail(quantity.Quote(part)+" is no placement and no host", "did you mean "+word+"?")
			}
			for _, h := range n.readHosts(v.Part(part)) {
				if taken[h] {
					v.Fail(fmt.Sprintf("it lists host %d twice", h), "give each rank a host of its own")
				}
				taken[h], p.Hosts = true, append(p.Hosts, h)
			}
		}
		return p
	}
	write := func(p RankPlacement) any {
		switch {
		case p.Random:
			return random
		case p.Hosts == nil:
			return linear
		}
		return p.Hosts
	}
	return schema.Of("placement", p, schema.Late(schema.Custom(read, write, commaList...)),
		"Which host each rank has: `linear`, `random`, or a list of hosts by rank").Default(linear).Optional()
}

// bind takes a list as the entry's hosts, or holds it to them if they are given too.
func (p *RankPlacement) bind(entry schema.Value, hosts *[]int) {
	if *hosts == nil && p.Hosts != nil {
		*hosts = slices.Sorted(slices.Values(p.Hosts))
	}
	for _, h := range p.Hosts {
		if !Has(*hosts, h) {
			entry.Get("placement").Fail(fmt.Sprintf("host %d is not among the entry's hosts", h), "choose from "+quantity.FormatHosts(*hosts)+", or remove hosts")
		}
	}
}
