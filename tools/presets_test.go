package tools

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/serdes"
)

// presetsTable returns the rows of the table of docs/reference/presets.md whose heading starts as given.
func presetsTable(t *testing.T, heading string) [][]string {
	t.Helper()
	page, err := os.ReadFile("../docs/reference/presets.md")
	require.NoError(t, err)
	_, table, found := strings.Cut(string(page), "\n| "+heading+" |")
	require.True(t, found, heading)
	table, _, _ = strings.Cut(table, "\n\n")
	var rows [][]string
	for _, line := range strings.Split(table, "\n")[2:] {
		rows = append(rows, strings.Split(strings.ReplaceAll(strings.Trim(line, "| "), "`", ""), " | "))
	}
	return rows
}

func figure(t *testing.T, cell string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(cell, 64)
	require.NoError(t, err)
	return value
}

func TestPresetsPageListsEachChip(t *testing.T) {
	chips, classes := presetsTable(t, "Preset | Ports"), presetsTable(t, "Preset | Class")
	require.Len(t, chips, len(asic.Presets()))
	require.Len(t, classes, len(chips))
	for i, name := range asic.Presets() {
		c, err := asic.Preset(name)
		require.NoError(t, err)
		link := c.Port.Link
		speedUp := 8 * float64(c.Datapath) * float64(c.Clock) / 1e9 / link.DataRate().Gbps()
		assert.Equal(t, fmt.Sprintf("%s %d %s %v %d %.2f %d", name, c.Ports, link.Speed, link.Width, c.Datapath, speedUp, c.Pipeline),
			strings.Join(chips[i][:6], " "))
		assert.Equal(t, name, classes[i][0])

		s, err := bench.Parse("idle", []byte("traffic: [{from: 0, to: 1, messages: 1}]"), "chip.preset="+name)
		require.NoError(t, err)
		result, err := bench.Run(context.Background(), s, bench.Options{})
		require.NoError(t, err)
		assert.InDelta(t, figure(t, chips[i][6]), result.HopLatency.Max, 2, name)
	}
}

func TestPresetsPageListsWhatTheyShare(t *testing.T) {
	documented := map[string]string{}
	for _, row := range presetsTable(t, "Setting") {
		documented[row[0]] = row[1]
		assert.Regexp(t, `^(Assumed|Published.*\[\d+\])`, row[2], row[0])
	}
	for _, name := range asic.Presets() {
		c, err := asic.Preset(name)
		require.NoError(t, err)
		p := c.Port
		assert.Equal(t, []int{1, 1, 0, 0}, []int{len(p.Input), len(p.Egress), len(c.Exceptions), len(p.SL2VL)}, name)
		assert.Zero(t, p.VLArb, name)
		assert.Equal(t, map[string]string{
			"Clock":                              fmt.Sprintf("%d MHz", c.Clock/asic.MHz),
			"Forwarding":                         string(c.Forwarding),
			"Queueing":                           string(c.Queueing),
			"Allocator":                          fmt.Sprintf("%s, %d iterations", c.Allocator, c.Iterations),
			"Read ports":                         strconv.Itoa(c.ReadPorts),
			"Data VLs":                           strconv.Itoa(p.VLs),
			"MTU":                                fmt.Sprintf("%d B", p.MTU),
			"Input buffer, per port and VL":      fmt.Sprintf("%d KiB", p.Input[0]/asic.KiB),
			"Egress queue, per port and VL":      fmt.Sprintf("%d KiB", p.Egress[0]/asic.KiB),
			"VL15 buffer":                        fmt.Sprintf("%d KiB", p.VL15/asic.KiB),
			"Credit block":                       fmt.Sprintf("%d B", p.CreditBlock),
			"Credit limit":                       fmt.Sprintf("%d blocks", buffers.CreditLimit),
			"Credit update":                      fmt.Sprintf("%d blocks or %g ns", p.UpdateBlocks, p.UpdateTimeout.Nanoseconds()),
			"VL tables":                          "SL modulo VLs, equal shares",
			"PHY latency, transmit plus receive": fmt.Sprintf("%g ns", p.Link.PHYLatency.Nanoseconds()),
			"Framing, per packet":                fmt.Sprintf("%d B", p.Framing),
			"Cable":                              fmt.Sprintf("%d m of %s", p.Link.Length/serdes.Metre, p.Link.Medium),
		}, documented, name)
	}
}

func TestPresetsPageListsEachLink(t *testing.T) {
	// PAM4 lanes keep room for parity beyond their line code.
	dataShare := map[string]float64{"8b/10b": 8.0 / 10, "64b/66b": 64.0 / 66, "256b/257b": 256.0 / 272}
	rows := presetsTable(t, "Speed")
	require.Len(t, rows, len(serdes.Speeds()))
	for i, speed := range serdes.Speeds() {
		link := serdes.Link{Speed: speed, Width: 4, FEC: serdes.AutoFEC, Medium: serdes.Copper}
		rate := link.DataRate().Gbps()
		assert.Equal(t, []string{string(speed), fmt.Sprintf("%.4g", rate), codesOf(link)}, rows[i][:3])
		assert.InDelta(t, rate, 4*figure(t, rows[i][3])*dataShare[rows[i][4]], 1e-9, speed)
	}

	spacings := presetsTable(t, "Speeds")
	for _, speed := range serdes.Speeds() {
		i := slices.IndexFunc(spacings, func(row []string) bool { return slices.Contains(strings.Split(row[0], ", "), string(speed)) })
		require.GreaterOrEqual(t, i, 0, speed)
		assert.EqualValues(t, serdes.Link{Speed: speed, PacketSpacing: serdes.AutoSpacing}.Spacing(), figure(t, spacings[i][1]), speed)
	}

	media := presetsTable(t, "Medium")
	require.Len(t, media, 2)
	for _, row := range media {
		metre := serdes.Link{Medium: serdes.Medium(row[0]), Length: serdes.Metre}
		assert.Equal(t, metre.CableDelay().Nanoseconds(), figure(t, row[1]), row[0])
	}
}

// codesOf lists the codes that a link may use, with their latencies and its own code first.
func codesOf(link serdes.Link) string {
	own, codes := link.Code(), []string{""}
	for _, link.FEC = range []serdes.FEC{serdes.NoFEC, serdes.Fire, serdes.RS528, serdes.RS544, serdes.RS271, serdes.RS272} {
		if link.Validate() != nil {
			continue
		}
		text := strings.TrimSuffix(fmt.Sprintf("%s %.1f", link.FEC, link.FECLatency().Nanoseconds()), " 0.0")
		if link.FEC == own {
			codes[0] = text
		} else {
			codes = append(codes, text)
		}
	}
	return strings.Join(codes, ", ")
}
