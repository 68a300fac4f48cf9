package graph

// Builder makes a graph, one rank after another.
type Builder struct {
	graph  Graph
	labels map[string]int32
	calls  map[Call]int32

	// Of the rank that is being built.
	ops      []Op
	links    []link
	lastCall map[int32]int32 // by group
}

type link struct {
	from int32
	Edge
}

// NewBuilder returns a builder whose operations have places in a unit, such as "line".
func NewBuilder(unit string) *Builder {
	return &Builder{
		graph:  Graph{Labels: []string{""}, Unit: unit},
		labels: map[string]int32{"": 0}, calls: map[Call]int32{}, lastCall: map[int32]int32{},
	}
}

// intern returns the index of a value in a list, to which it adds it if need be.
func intern[T comparable](list *[]T, known map[T]int32, value T) int32 {
	index, found := known[value]
	if !found {
		index = int32(len(*list))
		known[value], *list = index, append(*list, value)
	}
	return index
}

// Label returns the Label of a text.
func (b *Builder) Label(text string) int32 { return intern(&b.graph.Labels, b.labels, text) }

// Call returns the Peer of a Collective.
func (b *Builder) Call(c Call) int32 { return intern(&b.graph.Calls, b.calls, c) }

// AddGroup adds a group, and returns its index.
func (b *Builder) AddGroup(g Group) int32 {
	b.graph.Groups = append(b.graph.Groups, g)
	return int32(len(b.graph.Groups) - 1)
}

// Add adds an operation to the current rank, and returns its index. A collective waits for the last one of its group.
func (b *Builder) Add(op Op) int32 {
	index := int32(len(b.ops))
	b.ops = append(b.ops, op)
	if op.Kind == Collective {
		group := b.graph.Calls[op.Peer].Group
		if last, found := b.lastCall[group]; found {
			b.Require(index, last, false)
		}
		b.lastCall[group] = index
	}
	return index
}

// Require makes an operation of the current rank wait for the end of another, or for its start.
func (b *Builder) Require(later, earlier int32, onStart bool) {
	b.links = append(b.links, link{earlier, Edge{later, onStart}})
}

// EndRank ends the current rank, which came from a file.
func (b *Builder) EndRank(file string) {
	r := Rank{File: file, Ops: append([]Op(nil), b.ops...), first: make([]int32, len(b.ops)+2), edges: make([]Edge, len(b.links))}
	for _, l := range b.links {
		r.first[l.from+2]++
	}
	for i := 2; i < len(r.first); i++ {
		r.first[i] += r.first[i-1]
	}
	for _, l := range b.links {
		r.edges[r.first[l.from+1]] = l.Edge
		r.first[l.from+1]++
	}
	b.graph.Ranks, b.ops, b.links = append(b.graph.Ranks, r), b.ops[:0], b.links[:0]
	clear(b.lastCall)
}

// Graph returns the ranks that have been ended.
func (b *Builder) Graph() *Graph { return new(b.graph) }
