package sweep

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// manifest says which sweep a folder belongs to. It leaves out the number of seeds, which may change.
type manifest struct {
	Version        int        `json:"version"`
	TimingRevision int        `json:"timing_revision"`
	Axes           [][]string `json:"axes"`
	Digest         string     `json:"digest"`
}

func (p *Plan) manifest() manifest {
	m := manifest{Version: Version, TimingRevision: sim.TimingRevision}
	for _, axis := range p.Axes {
		words := []string{axis.Key}
		for _, v := range axis.Values {
			words = append(words, v.Base())
		}
		m.Axes = append(m.Axes, words)
	}
	digests := make([]string, len(p.points))
	for i := range p.points {
		digests[i] = p.points[i].digest
	}
	m.Digest = digest(digests...)
	return m
}

// differenceFrom ends the sentence "The folder holds a sweep", given its manifest. It returns "" if that is m.
func (m manifest) differenceFrom(data []byte) string {
	var held manifest
	err := json.Unmarshal(data, &held)
	switch {
	case held.Version != 0 && held.Version != m.Version:
		return fmt.Sprintf("in format %d, and this ibchip writes format %d", held.Version, m.Version)
	case err != nil || held.Version == 0:
		return "whose " + runsName + "/" + manifestName + " is damaged"
	case held.TimingRevision != m.TimingRevision:
		return fmt.Sprintf("of timing revision %d, and this ibchip models revision %d", held.TimingRevision, m.TimingRevision)
	case !slices.EqualFunc(held.Axes, m.Axes, slices.Equal):
		return "over other keys or values"
	case held.Digest != m.Digest:
		return "of another scenario, or of one whose files have changed"
	}
	return ""
}
