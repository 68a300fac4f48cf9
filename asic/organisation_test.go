package asic_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
)

// The preset's crossbar has two iterations and one transfer, and the others have only their transfers.
func TestAnIdleChipTakesACycleForEachTransfer(t *testing.T) {
	arrival := func(o asic.Organisation) asic.Cycle {
		chip := newChip(t, func(c *asic.Config) { c.Organisation = o })
		require.NoError(t, chip.Send(1, packetTo(6, 4096)))
		chip.RunTo(settled)
		outputs := chip.Receive()
		require.Len(t, outputs, 1)
		assert.Equal(t, packetTo(6, 4096), outputs[0].Bytes)
		return outputs[0].Cycle
	}
	crossbar := arrival(asic.Crossbar)
	assert.Equal(t, []asic.Cycle{crossbar, crossbar - 1, crossbar - 2}, []asic.Cycle{arrival(asic.Tiled), arrival(asic.Crosspoint), arrival(asic.SharedMemory)})
}

func TestAStalledOutputBlocksItsColumnOnlyInTiles(t *testing.T) {
	for _, o := range []asic.Organisation{asic.Crossbar, asic.Tiled, asic.Crosspoint, asic.SharedMemory} {
		chip := newChip(t, func(c *asic.Config) { c.Organisation, c.Tiles.Size, c.Port.Partner = o, 3, 8*asic.KiB })
		require.NoError(t, chip.WithholdCredit(4, 0))
		for range 8 {
			require.NoError(t, chip.Send(1, packetTo(4, 4096)))
		}
		require.NoError(t, chip.Send(1, packetTo(2, 4096))) // in the other column
		require.NoError(t, chip.Send(1, packetTo(5, 4096)))
		arrived := map[asic.Port]int{}
		runTo := func(end asic.Cycle) {
			chip.RunTo(end)
			for _, out := range chip.Receive() {
				arrived[out.Port]++
			}
		}
		runTo(settled)
		assert.Equal(t, 1, arrived[2], o)
		assert.Equal(t, o == asic.Tiled, arrived[5] == 0, o)
		require.NoError(t, chip.WithholdCredit(4))
		runTo(2 * settled)
		assert.Equal(t, map[asic.Port]int{2: 1, 4: 8, 5: 1}, arrived, o)
	}
}

func TestAnOrganisationThatCannotBeBuiltIsRefused(t *testing.T) {
	for problem, change := range map[string]func(*asic.Config){
		"does not divide the 36 ports": func(c *asic.Config) { c.Organisation, c.Tiles.Size = asic.Tiled, 8 },
		"crosspoint buffer of VL 2":    func(c *asic.Config) { c.Organisation, c.Crosspoint = asic.Crosspoint, []asic.Bytes{8192, 8192} },
		"needs a cap or an alpha":      func(c *asic.Config) { c.Organisation, c.Memory.Alpha = asic.SharedMemory, 0 },
		"organisation is 9":            func(c *asic.Config) { c.Organisation = 9 },
	} {
		config, err := asic.Preset("edr36")
		require.NoError(t, err)
		change(&config)
		_, err = asic.New(config)
		assert.ErrorContains(t, err, problem)
	}
}
