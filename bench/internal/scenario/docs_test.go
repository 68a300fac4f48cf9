package scenario

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func referencePage(t *testing.T) string {
	page, err := os.ReadFile("../../../docs/reference/scenario.md")
	require.NoError(t, err)
	return string(page)
}

// keyRow matches a key, and its default if that is a plain value.
var keyRow = regexp.MustCompile("(?m)^\\| `([a-zA-Z0-9_.]+)` \\| (?:`([^`]+)` \\|)?")

func keyRows(t *testing.T) [][]string {
	_, page, _ := strings.Cut(referencePage(t), "\n## Keys\n")
	return slices.DeleteFunc(keyRow.FindAllStringSubmatch(page, -1), func(row []string) bool {
		return row[1] != "version" && !strings.Contains(row[1], ".") // a pattern
	})
}

func TestReferenceListsEveryKey(t *testing.T) {
	var documented []string
	for _, row := range keyRows(t) {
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
		case section == "link", section == "chip" && regexp.MustCompile(`^(vls|mtu|sl2vl|vlarb|lifetimes|buffer\.[^c])`).MatchString(rest):
			documented = append(documented, "links.NAME."+rest)
		}
	}
	assert.ElementsMatch(t, allKeys(), documented)
}

func TestReferenceGivesTheTrueDefaults(t *testing.T) {
	checked := 0
	for _, row := range keyRows(t) {
		key, def := strings.Replace(row[1], "NAME", "0", 1), row[2]
		if def == "" || key == "fabric.hosts" {
			continue
		}
		text := "traffic: [{pattern: hotspot, arrivals: bursty}]"
		if strings.HasPrefix(key, "packets.") {
			text = "packets: [{from: 0, to: 1}]"
		}
		if strings.HasPrefix(key, "fabric.") && key != "fabric.topology" && key != "fabric.routes" {
			text = "fabric: {topology: fat-tree, hosts: 70}"
		}
		if strings.HasPrefix(key, "reliable.") {
			text = "traffic: [{op: send}]"
		}
		if strings.HasPrefix(key, "collectives.") {
			text = "collectives: [{}]"
		}
		if strings.HasPrefix(key, "congestion_control.") && key != "congestion_control.enabled" {
			text = "congestion_control: {enabled: true}"
		}
		switch key {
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
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(referencePage(t))
	require.NotNil(t, example)
	assert.Empty(t, mustLoad(t, example[1]).Warnings)
}

// A key that the schema allows but nothing reads would be ignored in silence.
func TestEveryKeyIsRead(t *testing.T) {
	for _, key := range allKeys() {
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
		if i := slices.IndexFunc(shapeKeys, func(k shapeKey) bool { return "fabric."+k.name == key }); i >= 0 {
			text = fmt.Sprintf("{chip: {ports: 4}, fabric: {topology: %s}}", shapeKeys[i].to[0])
			if key == "fabric.cables" {
				text = "fabric: {switches: [a]}"
			}
		}
		_, err := load(text, key+"=[[x]]")
		assert.ErrorContains(t, err, "--set "+key, key)
	}
}
