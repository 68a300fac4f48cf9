package scenario

import "github.com/ibchip/ibchip/internal/units"

func gigabits(n float64) units.Rate { return units.Rate{Bits: int64(n * 1e9), Seconds: 1} }

// adapterPreset returns a built-in adapter. docs/reference/adapters.md says where each figure comes from.
func adapterPreset(name string) Adapter {
	const ns = units.Nanosecond
	a := Adapter{Eager: 65535}
	switch name {
	case "edr":
		a = Adapter{
			Post: 130 * ns, Latency: 380 * ns, Fetch: 590 * ns, Inline: 220, Fragment: 8 * units.KiB, FragmentRate: gigabits(40),
			PCIe: gigabits(115.2), MessageRate: 150e6,
			Eager: 8 * units.KiB, Copy: gigabits(110), MPIReduce: gigabits(120), VerbsReduce: gigabits(8000),
		}
	case "hdr":
		a = Adapter{
			Post: 250 * ns, Latency: 630 * ns, Fetch: 720 * ns, Inline: 220, Fragment: 16 * units.KiB, FragmentRate: gigabits(70),
			PCIe: gigabits(230.4), MessageRate: 215e6,
			Eager: 32 * units.KiB, Copy: gigabits(200), MPIReduce: gigabits(120), VerbsReduce: gigabits(8000),
		}
	case "ndr":
		a = Adapter{
			Post: 150 * ns, Latency: 600 * ns, Fetch: 500 * ns, Inline: 220, Fragment: 16 * units.KiB, FragmentRate: gigabits(40),
			PCIe: gigabits(460.8), MessageRate: 370e6,
			Eager: 64 * units.KiB, Copy: gigabits(100), MPIReduce: gigabits(120), VerbsReduce: gigabits(8000), CollectiveStart: 4000 * ns,
		}
	}
	a.Preset, a.Software = name, Verbs
	return a
}
