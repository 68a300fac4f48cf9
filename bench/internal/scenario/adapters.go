package scenario

import (
	"math"

	"github.com/ibchip/ibchip/internal/units"
)

func gigabits(n float64) units.Rate { return units.Rate{Bits: int64(math.Round(n * 1e9)), Seconds: 1} }

// adapterPreset returns a built-in adapter. docs/reference/adapters.md says where each figure comes from.
func adapterPreset(name string) Adapter {
	const ns = units.Nanosecond
	var a Adapter
	switch name {
	case "edr":
		a = Adapter{
			Post: 130 * ns, Latency: 409 * ns, Fetch: 537 * ns, FragmentRate: gigabits(33.3), PCIe: gigabits(115.2), MessageRate: 150e6,
			MPIPost: 68 * ns, Complete: 65 * ns, Eager: 8 * units.KiB, Copy: gigabits(110),
		}
	case "hdr":
		a = Adapter{
			Post: 354 * ns, Latency: 646 * ns, Fetch: 661 * ns, FragmentRate: gigabits(41.1), PCIe: gigabits(230.4), MessageRate: 215e6,
			MPIPost: 203 * ns, Complete: 53 * ns, Eager: 32 * units.KiB, Copy: gigabits(212),
		}
	case "ndr":
		a = Adapter{
			Post: 150 * ns, Latency: 530 * ns, Fetch: 600 * ns, FragmentRate: gigabits(50), PCIe: gigabits(460.8), MessageRate: 370e6,
			MPIPost: 150 * ns, Complete: 60 * ns, Eager: 64 * units.KiB, Copy: gigabits(129), CollectiveStart: 11500 * ns,
		}
	default:
		return Adapter{Preset: name, Software: Verbs, Eager: 65535}
	}
	a.Inline, a.Fragment, a.MPIReduce, a.VerbsReduce = 220, 4*units.KiB, gigabits(94.6), gigabits(8000)
	a.Preset, a.Software = name, Verbs
	return a
}

// AutoAdapter returns the default of host.adapter.
func AutoAdapter() Adapter { return adapterPreset(auto) }
