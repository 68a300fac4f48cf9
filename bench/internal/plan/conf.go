package plan

import (
	"io"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
)

// conf is a scenario's opensm.conf. Each stage takes from it what the scenario does not give itself.
type conf struct {
	*opensm.Conf
	path  string
	key   schema.Value // fabric.opensm
	files []string     // those that it names and a stage has found
}

// readConf returns nil if the scenario has no opensm.conf.
func readConf(s *scenario.Scenario) *conf {
	path := s.Fabric.OpenSM
	if path == "" {
		return nil
	}
	c := &conf{path: path, key: s.Where.Get("fabric.opensm")}
	readFileAs(c.key, path, filekind.Options, func(in io.Reader) (err error) {
		c.Conf, err = opensm.ReadConf(path, in)
		return err
	})
	if s.Fabric.OnlyQoS {
		c.Conf = c.OnlyQoS()
	}
	c.key.Relay(c.Warnings)
	for _, u := range c.Unmodelled {
		if remedy, matters := aboutUnmodelled(u.Effect, s); matters {
			c.warn(u.Line, u.Key+" is not modelled, and on the real fabric it changes "+string(u.Effect), remedy)
		}
	}
	if engines := c.Routing.Engines; s.Fabric.LFTs != "" && engines.Given() {
		if _, adaptive := subnet.ParseEngine(engines.Value[0]); adaptive && c.Routing.AdaptiveSLs.Value != 0 {
			c.warn(engines.Line, engines.Value[0]+" routes adaptively, but fabric.lfts gives one port for each LID, so the routes are static", "remove fabric.lfts to simulate adaptive routing")
		}
	}
	return c
}

// aboutUnmodelled reports whether an effect bears on a scenario, and how the scenario can make up for it.
func aboutUnmodelled(effect opensm.Effect, s *scenario.Scenario) (remedy string, matters bool) {
	f, given := &s.Fabric, func(key string) bool { return s.Where.Get(key).Given() }
	switch effect {
	case opensm.OnRoutes:
		return "give OpenSM's own tables as fabric.lfts", f.Topology != scenario.Single && !given("fabric.lfts")
	case opensm.OnRates:
		return "set link.speed and link.width", f.Topology != scenario.Imported // a discovery shows the rates that came of it
	case opensm.OnReroutes:
		return "set the delays of subnet_manager", given("events")
	case opensm.OnSLs:
		return "give each entry of traffic its sl", true
	case opensm.OnTables:
		return "set sl2vl and vlarb under chip, and the hosts' under links", f.Topology != scenario.Single
	case opensm.OnPacing:
		return "set congestion_control in the scenario", !given("congestion_control")
	}
	return "leave multicast traffic out", true
}

// warn records a warning about a line of the file.
func (c *conf) warn(line int, problem, remedy string) { c.key.Warn(c.At(line)+": "+problem, remedy) }

// Files returns the absolute paths of the files that describe the fabric, with those that its opensm.conf leads to.
func (f *Fabric) Files() []string {
	paths := f.namedFiles()
	if f.conf != nil {
		for _, path := range f.conf.files {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
