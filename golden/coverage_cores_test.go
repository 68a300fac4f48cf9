package golden_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
)

// derivedWork is a cycle, an event and the ports at which it happens.
var derivedWork = regexp.MustCompile(`(?m)^# +(\d+) ([a-z]+) +([\d,]+) `)

func TestCorpusAgreesWithTheDerivedWorkOfEachCore(t *testing.T) {
	work := []sim.Kind{sim.Store, sim.Free, sim.Grant, sim.Release, sim.Transmit}
	for _, name := range strings.Fields(`multicast-fan-out multicast-catch-up crosspoint-full crosspoint-multicast crosspoint-caught-up
		tiled-idle tiled-row-blocking tiled-multicast shared-memory-threshold shared-memory-banks`) {
		s := readSpecimen(t, name)
		var byHand, recorded []string
		for _, m := range derivedWork.FindAllStringSubmatch(s.text, -1) {
			for port := range strings.SplitSeq(m[3], ",") {
				byHand = append(byHand, m[1]+" "+m[2]+" "+port)
			}
		}
		for _, e := range s.events {
			if e.Node == "switch0" && slices.Contains(work, e.Kind) {
				recorded = append(recorded, fmt.Sprint(int64(e.Cycle), " ", e.Kind, " ", int(e.Port)))
			}
		}
		assert.ElementsMatch(t, byHand, recorded, name)
	}
}

func TestCorpusShowsTheCoresTransfersAndLevels(t *testing.T) {
	const stores, grants = "switch0 store", "switch0 grant"
	for _, c := range []struct{ trace, events, column, want string }{
		{"multicast-fan-out", grants, "out", "4 2 3 4"},
		{"multicast-fan-out", grants, "done", "27 43 43 57"},
		{"multicast-catch-up", grants, "out", "4 2 3 2 3 2 3 4 4 4 2 3 4"},
		{"crosspoint-full", stores, "done", "27 27 27 49"},
		{"crosspoint-full", grants, "done", "28 36 49 65"},
		{"crosspoint-multicast", stores, "level", "64 112 112 112"},
		{"crosspoint-multicast", grants, "done", "28 44 44 44"},
		{"tiled-idle", stores, "memory", "row column"},
		{"tiled-idle", stores, "done", "27 28"},
		{"tiled-idle", grants, "done", "29"},
		{"tiled-row-blocking", stores, "level", "288 64 288 128 64 64"},
		{"tiled-multicast", stores, "level", "64 64 112 112 112 112 112 112"},
		{"tiled-multicast", stores, "done", "27 28 43 43 43 44 44 58"},
		{"shared-memory-threshold", stores, "level", "64 128 128"},
		{"shared-memory-banks", grants, "done", "43 43 43 71 71 71"},
	} {
		assert.Equal(t, c.want, strings.Join(readSpecimen(t, c.trace).column(c.events, c.column), " "), "%s: %s of %s", c.trace, c.column, c.events)
	}
}
