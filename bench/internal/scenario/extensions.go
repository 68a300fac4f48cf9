package scenario

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
)

// registered is the kind of a key that names what a program has registered. The built-in choice is held as "".
func registered(builtIn string, names func() []string) schema.Kind[string] {
	return schema.Labelled(
		func() []string { return append([]string{""}, names()...) },
		func(name string) string { return cmp.Or(name, builtIn) },
	)
}

// required is the kind of a key that names what a program has registered, where nothing is built in.
func required(what string, names func() []string) schema.Kind[string] {
	return schema.Text.Checked(func(v schema.Value, name string) {
		if all := names(); len(all) == 0 {
			v.Fail("this program has no "+what, "build one that registers "+quantity.Quote(name)+"; see docs/guide/extending.md")
		} else if !slices.Contains(all, name) {
			v.Fail(quantity.Quote(name)+" is not known", schema.OneOf(name, all))
		}
	})
}

// Probe is an entry of the probes list.
type Probe struct {
	Name   string
	Params json.RawMessage
}

func (p *Probe) keys() schema.Keys {
	return schema.Keys{
		schema.Of("name", &p.Name, required("probes", sim.ProbeNames), "The name under which the probe is registered").Otherwise("Required"),
		schema.Of("params", &p.Params, schema.Params, "Any keys, which the probe gets as JSON").Otherwise("None").Optional(),
	}
}

func readProbe(entry schema.Value, _ string) (p Probe) {
	if !entry.Get("name").Given() {
		entry.Fail("it names no probe", "add name")
	}
	p.keys().Read(entry)
	return p
}
