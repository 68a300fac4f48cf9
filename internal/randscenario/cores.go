package randscenario

import (
	"fmt"
	"strconv"
	"strings"
)

// core is an organisation and its keys.
type core struct {
	crossbar bool
	keys     []string // of a chip or tier
	buffer   string   // keys of its buffer section, each after a comma
}

func (g *generator) core() core {
	r := g.cores
	name := r.pick("crossbar crossbar crossbar tiled tiled crosspoint shared-memory shared-memory")
	c := core{crossbar: name == "crossbar", keys: []string{"organisation: " + name}}
	if c.crossbar {
		c.keys = append(c.keys, "multicast: "+r.pick("fan-out fan-out serial"))
		return c
	}
	cell := r.pick("auto auto 1 48 64 256 1000")
	c.buffer = ", cell: " + cell
	bytes, err := strconv.Atoi(cell)
	if err != nil {
		bytes = g.datapath
	}
	switch name {
	case "tiled":
		c.keys = append(c.keys, fmt.Sprintf("tiles: {size: %s, row_buffer: %s, column_buffer: %s}", g.tileSize(), g.coreBuffer(bytes), g.coreBuffer(bytes)))
	case "crosspoint":
		c.buffer += ", crosspoint: " + g.coreBuffer(bytes)
	default:
		limit := r.pick("alpha:0.125 alpha:1 alpha:1 alpha:1024 cap:300B cap:5000B cap:1MiB")
		banks := "auto auto 1 2 5 40"
		if cell == "1" {
			banks = "auto 50 300"
		}
		c.buffer += fmt.Sprintf(", memory: %s, memory_%s, banks: %s", r.pick("0B 5000B 20KiB 100KiB 16MiB"), strings.Replace(limit, ":", ": ", 1), r.pick(banks))
	}
	return c
}

func (g *generator) tileSize() string {
	sizes, ports := "auto", g.hosts+g.spare
	for size := 1; size <= ports; size++ {
		if ports%size == 0 && !g.split {
			sizes += fmt.Sprint(" ", size)
		}
	}
	return g.cores.pick(sizes)
}

// coreBuffer returns one size, or one for each VL. Many have room for only one packet of the greatest length.
func (g *generator) coreBuffer(cell int) string {
	const headers = 104
	r, packet := g.cores, (g.mtu+headers+cell-1)/cell*cell
	sizes := make([]string, 1+r.IntN(2)*(g.vls-1))
	for i := range sizes {
		sizes[i] = r.pick(fmt.Sprintf("%dB %dB %dB 16KiB", packet, packet+333, 2*packet))
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}
