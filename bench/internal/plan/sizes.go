package plan

import (
	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// readSizes returns the mix of sizes that stands for an entry's distribution file.
func readSizes(t *Traffic, cache *Cache) (mix []scenario.WeightedSize) {
	file := namedFile{t.SizeFile, t.Where.Get("size").Get("cdf")}
	d := cache.sizes.get(file.File, every, func() *flowfile.Distribution {
		d, bad := flowfile.ReadCDF(file.read("distribution file", flowfile.MaxCDFSize))
		file.refuse(bad)
		return d
	})
	file.warn(d.Warnings)
	for _, s := range d.Shares {
		mix = append(mix, scenario.WeightedSize{Size: s.Size, Weight: s.Part})
	}
	return mix
}
