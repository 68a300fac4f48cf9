package schema

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// Keys is a table of keys, in the order in which they are read and printed.
type Keys []*Key

// A pass says which keys a reading sets.
type pass uint8

const (
	early   pass = iota // all that need no fabric, given or not
	overlay             // those of them that are given
	late                // the others
)

// Read sets each field from a section, or else to the key's default. It skips lists, and keys of a late kind.
func (keys Keys) Read(section Value) { keys.read(section, early) }

// Overlay is Read without defaults: a field keeps its value unless the section gives the key.
func (keys Keys) Overlay(section Value) { keys.read(section, overlay) }

// ReadLate reads the keys of a late kind; see [Kind].
func (keys Keys) ReadLate(section Value) { keys.read(section, late) }

func (keys Keys) read(section Value, p pass) {
	for _, k := range keys {
		v := section.Get(k.name)
		v.Node = spelledOut(v.Node, k.short)
		k.section.read(v, p)
		if !k.applies(section, v) || k.read == nil || k.late != (p == late) {
			continue
		}
		switch r := v.Reading; {
		case v.Given():
			k.read(v)
		case p == overlay:
		case r.Version == 1 && k.version1 != "":
			k.read(v.Part(k.version1))
			if r.migrated == nil {
				r.migrated = map[string]bool{}
			}
			r.migrated[v.Key] = true
		case k.byDefault != "":
			k.read(v.Part(k.byDefault))
		}
	}
}

// applies reports whether the key's conditions hold, and fails if it is given where they do not.
func (k *Key) applies(section, v Value) bool {
	for _, c := range k.only {
		if c.holds() {
			continue
		}
		if v.Given() {
			v.FailWithout(c.needs)
		}
		return false
	}
	for _, c := range k.conflicts {
		if v.Given() && section.Get(c.other).Given() {
			v.Fail(c.problem, c.remedy)
		}
	}
	return true
}

// Usage is the optional keys that are in use somewhere, and so must be printed everywhere.
type Usage map[string]bool

// Note adds the optional keys that do not have their defaults.
func (u Usage) Note(keys Keys) {
	for _, k := range keys {
		if !k.printable() {
			continue
		}
		u.Note(k.section)
		if (k.optional || k.feature != "") && !k.holds(k.byDefault) {
			u[k.group()] = true
		}
	}
}

func (k *Key) printable() bool {
	return !slices.ContainsFunc(k.only, func(c condition) bool { return !c.holds() }) &&
		!slices.ContainsFunc(k.shown, func(holds func() bool) bool { return !holds() })
}

// Object returns the fields as filled-in JSON. elsewhere may be nil.
func (keys Keys) Object(elsewhere Usage) Object {
	used := Usage{}
	maps.Copy(used, elsewhere)
	used.Note(keys)
	o := Object{}
	for _, k := range keys {
		switch {
		case !k.printable() || k.optional && !used[k.group()]:
		case k.section != nil:
			o = o.With(k.name, k.section.Object(used))
		case k.entries != nil:
			entries := []Object{}
			for _, entry := range k.entries() {
				entries = append(entries, entry.Object(used))
			}
			o = o.With(k.name, entries)
		default:
			o = o.With(k.name, k.print())
		}
	}
	return o
}

func (keys Keys) index(name string) int {
	return slices.IndexFunc(keys, func(k *Key) bool { return k.name == name })
}

// Names lists the keys.
func (keys Keys) Names() (names []string) {
	for _, k := range keys {
		names = append(names, k.name)
	}
	return names
}

// Pick returns the named keys, in that order.
func (keys Keys) Pick(names ...string) (picked Keys) {
	for _, name := range names {
		picked = append(picked, keys[keys.index(name)])
	}
	return picked
}

// Move returns the table with one key put before another.
func (keys Keys) Move(name, before string) Keys {
	i := keys.index(name)
	moved := keys[i]
	keys = slices.Delete(keys, i, i+1)
	return slices.Insert(keys, keys.index(before), moved)
}

// Repeated marks keys that another section has too. The reference page lists them only there.
func (keys Keys) Repeated() Keys {
	for _, k := range keys {
		k.repeated = true
		k.section.Repeated()
	}
	return keys
}

// AnyGiven reports whether a section gives any of the keys.
func (keys Keys) AnyGiven(section Value) bool {
	return slices.ContainsFunc(keys, func(k *Key) bool { return section.Get(k.name).Given() })
}

// Others returns the values that a mapping gives for keys that are not in a flat table.
func (keys Keys) Others(section Value) (others []Value) {
	for _, n := range section.Node.Children {
		if keys.index(n.Key) < 0 {
			others = append(others, section.child(n, document.Printable(n.Key)))
		}
	}
	return others
}

// ReadItem is Read for an item inside a value. If the item is a mapping, its unknown keys are refused.
func (keys Keys) ReadItem(item Value) {
	if item.Has(document.Mapping) {
		keys.shape().checkSection(item)
	}
	keys.Read(item)
}
