package subnet

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// rankingFor returns the ranking that a policy obeys, which is nil for MinHop.
func (g *graph) rankingFor(p Policy) (*ranking, error) {
	switch {
	case p.Engine.Unmodelled():
		return nil, fmt.Errorf("the model has no routing engine %s; give the tables that OpenSM made with it instead", p.Engine)
	case p.Engine != MinHop && p.Engine != UpDn && p.Engine != FTree:
		return nil, fmt.Errorf("there is no routing engine %q; use auto, minhop, updn or ftree", p.Engine)
	case p.Engine == MinHop && len(p.Roots) > 0:
		return nil, errors.New("minhop has no roots; leave them out, or use updn")
	case p.Engine == MinHop:
		return nil, nil
	case len(p.Roots) > 0:
		rank, err := g.rootedRanking(p)
		if err != nil {
			return nil, fmt.Errorf("%s cannot route this fabric from these roots: %w; use updn without roots", p.Engine, err)
		}
		return rank, nil
	case p.Engine == UpDn:
		return g.defaultRanking(), nil
	}
	rank, err := g.treeRanking()
	if err != nil {
		return nil, fmt.Errorf("ftree cannot route this fabric, which is not a fat tree: %w; use updn", err)
	}
	return rank, nil
}

// rankingOf returns the ranking that the tables of a policy keep to. If they keep to none, it is UpDn's, which multicast needs.
func (g *graph) rankingOf(tables Tables, p Policy) (*ranking, error) {
	if tables.openSMLevel != nil {
		return g.literalRanking(UpDn, tables.openSMLevel), nil
	}
	if p.Engine != FTree {
		p.Engine = UpDn
	}
	return g.rankingFor(p)
}

// depths is below for roots that may be wrong. Each part of the fabric that has hosts to join must have one.
func (g *graph) depths(roots []int) ([]int32, error) {
	for _, root := range roots {
		if root < 0 || root >= len(g.links) {
			return nil, fmt.Errorf("root %d is not one of the %d switches", root, len(g.links))
		}
	}
	level, rootless := g.below(roots)
	for _, part := range rootless {
		if edges := g.withHosts(part); len(edges) > 1 {
			return nil, fmt.Errorf("no root is in the part of the fabric that has %s", g.switchName(edges[0]))
		}
	}
	return level, nil
}

// below returns each switch's distance below the roots, as a level of 0 or less. In a part with no root, the first switch stands for one.
func (g *graph) below(roots []int) (level []int32, rootless [][]int32) {
	var queue []int32
	for _, root := range roots {
		queue = append(queue, int32(root))
	}
	level = g.unreached()
	breadthFirst(g.links, level, queue)
	for _, part := range g.parts {
		if level[part[0]] == noPath {
			rootless = append(rootless, part)
			breadthFirst(g.links, level, []int32{part[0]})
		}
	}
	for s := range level {
		level[s] = -level[s]
	}
	return level, rootless
}

// rootedRanking ranks the switches by their distance from a policy's roots.
func (g *graph) rootedRanking(p Policy) (*ranking, error) {
	level, err := g.depths(p.Roots)
	if err != nil {
		return nil, err
	}
	if p.Literal {
		return g.literalRanking(p.Engine, level), nil
	}
	if _, tree := g.Levels(); p.Engine == FTree && !tree {
		if err := g.checkLevels(level, g.parts...); err != nil {
			return nil, err
		}
	}
	return g.joined(g.newRanking(level))
}

// literalRanking has no pivot. For UpDn, a cable between two roots leads both up and down, as it does in OpenSM.
func (g *graph) literalRanking(engine Engine, level []int32) *ranking {
	rank := g.newRanking(level)
	for s, links := range g.links {
		if engine == UpDn && level[s] == 0 {
			rank.up[s], rank.down[s] = slices.DeleteFunc(slices.Clone(links), func(l link) bool { return level[l.to] != 0 }), links
		}
	}
	return rank
}

// treeLevels is [topology.Topology.Levels] in the type that rankings use.
func (g *graph) treeLevels() (level []int32, tree bool) {
	levels, tree := g.Levels()
	for _, l := range levels {
		level = append(level, int32(l))
	}
	return level, tree
}

// treeRanking ranks the switches from the leaves up. A fabric that does not look like a tree passes only if it is a flawless one.
func (g *graph) treeRanking() (*ranking, error) {
	level, tree := g.treeLevels()
	rank := g.newRanking(level)
	if tree {
		return g.joined(rank)
	}
	reach := rank.reach()
	for _, part := range g.parts {
		if err := g.checkFlawless(level, reach, part); err != nil {
			return nil, err
		}
	}
	return rank, nil
}

func (g *graph) checkFlawless(level []int32, reach []big.Int, part []int32) error {
	if err := g.checkLevels(level, part); err != nil {
		return err
	}
	return g.checkJoined(reach, part)
}

// checkLevels fails for a cable in some parts that joins two switches of one level.
func (g *graph) checkLevels(level []int32, parts ...[]int32) error {
	for _, s := range slices.Concat(parts...) {
		for _, l := range g.links[s] {
			if level[s] == level[l.to] {
				return fmt.Errorf("%s and %s are cabled together but on the same level", g.switchName(s), g.switchName(l.to))
			}
		}
	}
	return nil
}

// defaultRanking is UpDn's when no roots are given. A tree is ranked from its
// leaves, as for FTree, and a part of the fabric that is no tree from a single root.
func (g *graph) defaultRanking() *ranking {
	if rank, err := g.treeRanking(); err == nil {
		return rank
	}
	level, _ := g.treeLevels()
	reach := g.newRanking(level).reach()
	for _, part := range g.parts {
		if g.checkFlawless(level, reach, part) == nil {
			continue
		}
		depth := g.unreached()
		for _, s := range breadthFirst(g.links, depth, []int32{g.singleRoot(part, level)}) {
			level[s] = -depth[s]
		}
	}
	return g.newRanking(level)
}

// singleRoot returns that root: of the leaves with most cables to switches, the one
// nearest to the hosts. With a leaf as its root, a fabric that is nearly a tree
// keeps all its spines in use. With a spine, it would use only that one.
func (g *graph) singleRoot(part, level []int32) int32 {
	leaves := slices.DeleteFunc(slices.Clone(part), func(s int32) bool { return level[s] != 0 })
	cables := 0
	for _, s := range leaves {
		cables = max(cables, len(g.links[s]))
	}
	best, least := leaves[0], int64(-1)
	dist := g.unreached()
	for _, s := range leaves {
		if len(g.links[s]) < cables {
			continue
		}
		var total int64
		for _, other := range breadthFirst(g.links, dist, []int32{s}) {
			total += int64(dist[other]) * int64(len(g.hosts[other]))
			dist[other] = noPath
		}
		if least < 0 || total < least {
			best, least = s, total
		}
	}
	return best
}
