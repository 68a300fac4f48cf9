package asic

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Each pipeline is set so that the idle hop latency is the one in docs/reference/presets.md.
var presets = []struct {
	name     string
	ports    int
	speed    serdes.Speed
	width    serdes.Width
	datapath Bytes
	pipeline Cycle
}{
	{"qdr36", 36, serdes.QDR, 4, 5, 64},
	{"fdr36", 36, serdes.FDR, 4, 9, 135},
	{"edr36", 36, serdes.EDR, 4, 16, 56},
	{"hdr40", 40, serdes.HDR, 4, 32, 45},
	{"ndr64", 64, serdes.NDR, 4, 64, 71},
	{"xdr144", 144, serdes.XDR, 1, 32, 71}, // one of four planes, which each have one lane of every port
}

// Presets lists the names that Preset knows, oldest chip first.
func Presets() []string {
	names := make([]string, len(presets))
	for i, p := range presets {
		names[i] = p.name
	}
	return names
}

// Preset returns a chip of a commercial class. docs/reference/presets.md says which of its
// figures are published and which are assumed.
func Preset(name string) (Config, error) {
	for _, p := range presets {
		if p.name != name {
			continue
		}
		return Config{
			Ports: p.ports, Clock: units.GHz, Datapath: p.datapath, Pipeline: p.pipeline,
			Forwarding: CutThrough, Queueing: VOQ,
			Allocator: crossbar.ISLIP, Iterations: 2, ReadPorts: 1, FanOut: true, Seed: 1,
			Tiles: Tiles{Row: []Bytes{16 * KiB}, Column: []Bytes{8 * KiB}}, Crosspoint: []Bytes{8 * KiB},
			Memory: sim.Pool{Size: 16 * units.MiB, Alpha: sim.AlphaOne},
			Port: PortConfig{
				Link: serdes.Link{
					Speed: p.speed, Width: p.width, FEC: serdes.AutoFEC, PacketSpacing: serdes.AutoSpacing,
					Length: 2 * serdes.Metre, Medium: serdes.Copper, PHYLatency: 30 * serdes.Nanosecond,
				},
				Framing: 2, VLs: 4, MTU: 4096,
				Input: []Bytes{64 * KiB}, Egress: []Bytes{16 * KiB}, VL15: KiB,
				CreditBlock: 64, UpdateBlocks: 16, UpdateTimeout: 50 * serdes.Nanosecond,
			},
		}, nil
	}
	return Config{}, fmt.Errorf("preset %q is not one of %v", name, Presets())
}
