package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// identify sets the point's seed and digest.
func (pt *point) identify(files fileDigests) error {
	document, err := pt.scenario.MarshalJSON()
	if err != nil {
		return err
	}
	settings, err := runs.SettingsOf(json.RawMessage(document))
	if err != nil {
		return err
	}
	pt.seed = settings.Seed
	pt.digest, err = files.identify(sim.TimingRevision, document, pt.scenario)
	return err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// fileDigests has the digest of each file by its path, so that a file is read once however many points name it.
type fileDigests map[string]string

// identify returns the digest of all that decides a scenario's results.
func (d fileDigests) identify(revision int, document []byte, s *bench.Scenario) (string, error) {
	parts := []string{fmt.Sprint(Version, revision), string(document)}
	for _, path := range s.Files() {
		content, err := d.of(path)
		if err != nil {
			return "", err
		}
		parts = append(parts, content)
	}
	return digest(parts...), nil
}

func (d fileDigests) of(path string) (string, error) {
	if known, found := d[path]; found {
		return known, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	d[path] = string(hash.Sum(nil))
	return d[path], err
}
