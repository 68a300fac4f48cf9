package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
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

// identify sets the point's seed and digest.
func (pt *point) identify(files runs.FileDigests) error {
	document, err := pt.scenario.MarshalJSON()
	if err != nil {
		return err
	}
	settings, err := runs.SettingsOf(json.RawMessage(document))
	if err != nil {
		return err
	}
	pt.seed = settings.Seed
	pt.digest, err = identity(files, sim.TimingRevision, document, pt.scenario)
	return err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// identity returns the digest of all that decides a scenario's results.
func identity(files runs.FileDigests, revision int, document []byte, s *bench.Scenario) (string, error) {
	parts := []string{fmt.Sprint(Version, revision), string(document)}
	for _, path := range s.Files() {
		content, err := files.Of(path)
		if err != nil {
			return "", err
		}
		parts = append(parts, content)
	}
	return digest(parts...), nil
}
