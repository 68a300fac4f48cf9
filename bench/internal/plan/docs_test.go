package plan

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// keyRow matches a key, and its default if that is a plain value.
var keyRow = regexp.MustCompile("(?m)^\\| `([a-zA-Z0-9_.]+)` \\| (?:`([^`]+)` \\|)?")

// keyRows returns the rows of the keys page: those of the keys, and those of version 1.
func keyRows(t *testing.T) (keys, version1 [][]string) {
	page, err := os.ReadFile("../../../docs/reference/keys.md")
	require.NoError(t, err)
	before, after, _ := strings.Cut(string(page), "\n## Version 1\n")
	return keyRow.FindAllStringSubmatch(before, -1), keyRow.FindAllStringSubmatch(after, -1)
}

func TestReferenceListsEveryKey(t *testing.T) {
	var documented []string
	rows, _ := keyRows(t)
	for _, row := range rows {
		key := row[1]
		documented = append(documented, key)
		// The page gives the keys that links, tiers and chips share with other sections in one sentence.
		section, rest, _ := strings.Cut(key, ".")
		for _, under := range []string{"chips.NAME.", "tiers.leaf.", "tiers.spine.", "tiers.core."} {
			if section == "link" {
				documented = append(documented, under+key)
			} else if section == "chip" && rest != "preset" && rest != "ports" && rest != "clock" && !strings.HasPrefix(rest, "sharp.") {
				documented = append(documented, under+rest)
			}
		}
		switch {
		case section == "host":
			documented = append(documented, "links.NAME."+key)
		case section == "link", section == "chip" && regexp.MustCompile(`^(vls|mtu|sl2vl$|vlarb|lifetimes|buffer\.(per_vl|egress|vl15|shared))`).MatchString(rest):
			documented = append(documented, "links.NAME."+rest)
		}
	}
	assert.Equal(t, slices.Sorted(slices.Values(scenario.Format().Paths(nil))), slices.Compact(slices.Sorted(slices.Values(documented))))
}

func TestReferenceGivesTheTrueDefaults(t *testing.T) {
	checked := 0
	rows, _ := keyRows(t)
	for _, row := range rows {
		key, def := strings.Replace(row[1], "NAME", "0", 1), row[2]
		if def == "" || key == "traffic.0.qps" && def == "unlimited" { // that of flows

			continue
		}
		text := "traffic: [{pattern: hotspot, arrivals: bursty}]"
		if strings.HasPrefix(key, "packets.") {
			text = "packets: [{from: 0, to: 1}]"
		}
		if strings.HasPrefix(key, "fabric.") && key != "fabric.topology" && key != "fabric.routes" {
			text = "fabric: {topology: fat-tree, hosts: 70}"
		}
		if strings.HasPrefix(key, "chip.sharp.") {
			text = "chip: {sharp: {}}"
		}
		if strings.HasPrefix(key, "subnet_manager.") {
			text = "events: [{at: 1us, host_stall: 0}]"
		}
		if strings.HasPrefix(key, "reliable.") {
			text = "traffic: [{op: send}]"
		}
		if strings.HasPrefix(key, "collectives.") {
			text = "collectives: [{}]"
		}
		if strings.HasPrefix(key, "workloads.") {
			text = "workloads: [{llm: {layers: 32}}]"
		}
		if strings.HasPrefix(key, "congestion_control.") && key != "congestion_control.enabled" {
			text = "congestion_control: {enabled: true}"
		}
		switch key {
		case "chip.tiles.row_buffer", "chip.tiles.column_buffer":
			text = "chip: {organisation: tiled}"
		case "chip.buffer.crosspoint":
			text = "chip: {organisation: crosspoint}"
		case "chip.buffer.memory":
			text = "chip: {organisation: shared-memory}"
		case "traffic.0.offset":
			text = "traffic: [{pattern: shift}]"
		case "traffic.0.in_step":
			text = "traffic: [{pattern: all-to-all}]"
		case "traffic.0.timing":
			text = fmt.Sprintf("traffic: [{replay: %q}]", onePacketCapture(t))
		case "traffic.0.pattern", "traffic.0.arrivals":
			text = "traffic: [{}]"
		}
		assert.Equal(t, filledIn(t, mustLoad(t, text)), filledIn(t, mustLoad(t, text, key+"="+def)), key)
		checked++
	}
	assert.Greater(t, checked, 40)
}

func TestReferenceExampleIsClean(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/scenario.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(page))
	require.NotNil(t, example)
	assert.Empty(t, mustLoad(t, example[1]).Warnings)
}

// A key that the schema allows but nothing reads would be ignored in silence.
func TestEveryKeyIsRead(t *testing.T) {
	topologyOf := map[string]string{"fabric.units": "superpod-a100", "fabric.servers": "superpod-h100", "fabric.switches": "ring", "fabric.file": "file"}
	for _, key := range []string{"levels", "oversubscription", "parallel", "split", "lfts", "routing", "roots", "lmc"} {
		topologyOf["fabric."+key] = "fat-tree"
	}
	for _, key := range scenario.Format().Paths(nil) {
		key = strings.Replace(key, "NAME", "0", 1)
		text := "links: [{hosts: 0}]"
		if strings.HasPrefix(key, "packets.") {
			text = "packets: [{from: 0, to: 1}]"
		}
		if strings.HasPrefix(key, "collectives.") {
			text = "collectives: [{}]"
		}
		if strings.HasPrefix(key, "events.") {
			text = "events: [{at: 1us}]"
		}
		if strings.HasPrefix(key, "tiers.") || strings.HasPrefix(key, "chips.") {
			text = "{chip: {ports: 4}, fabric: {topology: fat-tree, levels: 3}, chips: [{switches: leaf0}]}"
		}
		if topology, shaped := topologyOf[key]; shaped {
			text = fmt.Sprintf("{chip: {ports: 4}, fabric: {topology: %s}}", topology)
		}
		if key == "fabric.cables" {
			text = "fabric: {switches: [a]}"
		}
		_, err := load(text, key+"=[[x]]")
		assert.ErrorContains(t, err, "--set "+key, key)
	}
}
