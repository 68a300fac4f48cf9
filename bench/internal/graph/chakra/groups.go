package chakra

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/text"
)

const (
	everyone      = "0" // the group of a node without pg_name
	maxGroupsFile = 256 << 20
)

// groups is the process groups of a trace.
type groups struct {
	trace
	builder *graph.Builder

	fromFile     map[string]*group
	fromMetadata map[string]*group // the latest of each name, since ranks may give one name to different groups
	known        map[string]*group // by name and ranks
}

type group struct {
	graph.Group
	index   int32 // in the graph, or unused
	members map[int32]bool
}

const unused = -1

func newGroups(t trace, builder *graph.Builder) *groups {
	g := &groups{trace: t, builder: builder, fromFile: map[string]*group{}, fromMetadata: map[string]*group{}, known: map[string]*group{}}
	g.fromMetadata[everyone], _ = g.define(everyone, nil) // all ranks have files
	return g
}

// define returns the group of a name and some ranks, which are all if there are none.
func (g *groups) define(name string, ranks []int64) (*group, error) {
	key := fmt.Sprintf("%q%v", name, ranks)
	if found := g.known[key]; found != nil {
		return found, nil
	}
	if len(ranks) == 0 {
		for rank := range g.files {
			ranks = append(ranks, int64(rank))
		}
		all, err := g.define(name, ranks)
		g.known[key] = all
		return all, err
	}
	made, who := &group{Group: graph.Group{Name: name}, index: unused, members: map[int32]bool{}}, fmt.Sprintf("group %q", name)
	for _, rank := range ranks {
		if err := g.checkRank(who, rank); err != nil {
			return nil, err
		}
		if made.members[int32(rank)] {
			return nil, problemf("list each rank once", "%s names rank %d twice", who, rank)
		}
		made.members[int32(rank)], made.Ranks = true, append(made.Ranks, int32(rank))
	}
	g.known[key] = made
	return made, nil
}

func (g *groups) readFile(path string) error {
	const form = `write the ranks of each group, like {"1": [0, 1], "2": [2, 3]}`
	file, err := os.Open(path)
	if err != nil {
		return unreadableFile(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxGroupsFile+1))
	if err != nil {
		return unreadableFile(err)
	}
	if len(data) > maxGroupsFile {
		return problemf(form, "the file is longer than %d MiB, which is the limit", maxGroupsFile>>20)
	}
	var lists map[string][]int64
	if err := json.Unmarshal(text.Decode(data), &lists); err != nil {
		return problemf(form, "this is not a file of process groups (%v)", err)
	}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if g.fromFile[name], err = g.define(name, lists[name]); err != nil {
			return err
		}
	}
	return nil
}

// readMetadata takes the groups from a metadata node's input values, if it has any: a JSON list between [' and '].
// The groups file prevails over them.
func (g *groups) readMetadata(values string) (understood bool, err error) {
	if !strings.Contains(values, "pg_name") {
		return true, nil
	}
	var list []struct {
		Name  string  `json:"pg_name"`
		Ranks []int64 `json:"ranks"`
		Size  int64   `json:"group_size"`
	}
	if understood = json.Unmarshal([]byte(values[2:len(values)-2]), &list) == nil; !understood {
		return false, nil
	}
	for _, entry := range list {
		if g.fromFile[entry.Name] != nil {
			continue
		}
		if len(entry.Ranks) == 0 && entry.Size > int64(len(g.files)) {
			return true, g.checkRank(fmt.Sprintf("group %q, with %d ranks,", entry.Name, entry.Size), int64(len(g.files)))
		}
		if g.fromMetadata[entry.Name], err = g.define(entry.Name, entry.Ranks); err != nil {
			return true, err
		}
	}
	return true, nil
}

// use returns the group that a rank means by a name, and adds it to the graph.
func (g *groups) use(name string, rank int32) (*group, error) {
	if name == "" {
		name = everyone
	}
	found := g.fromFile[name]
	if found == nil {
		found = g.fromMetadata[name]
	}
	switch {
	case found == nil:
		return nil, problemf(`give a JSON file of process groups, like {"1": [0, 1]}`, "nothing says which ranks are in group %q", name)
	case !found.members[rank]:
		return nil, problemf("check the process groups", "the node is in group %q, but the rank is not", name)
	case found.index == unused:
		found.index = g.builder.AddGroup(found.Group)
	}
	return found, nil
}
