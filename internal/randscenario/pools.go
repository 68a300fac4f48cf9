package randscenario

import "fmt"

// portPool returns the keys of a port's pool, if the scenario has such pools.
func (g *generator) portPool() string {
	if !g.portPools {
		return ""
	}
	return g.pool("shared")
}

func (g *generator) chipPool() string {
	if !g.chipPools {
		return ""
	}
	return g.pool("chip_shared")
}

// pool draws from a stream of its own, so that pools change nothing else in a scenario.
func (g *generator) pool(key string) string {
	p := g.pools
	limit := "alpha: " + p.pick("0.125 0.3 1 4 1024")
	if p.chance(2) {
		limit = "cap: " + p.pick("300B 5000B 32KiB 1MiB")
	}
	return fmt.Sprintf(", %s: %s, %s_%s", key, p.pick("3000B 10000B 48KiB 400KiB"), key, limit)
}

func (g *generator) choosePools() {
	if g.pools.chance(4) {
		kind := g.pools.pick("port chip both")
		g.portPools, g.chipPools = kind != "chip", kind != "port"
	}
}
