package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScenariosAreToldFromOtherFiles(t *testing.T) {
	for _, c := range []struct {
		name, text string
		scenario   bool
	}{
		{"a", "chip: {ports: 8}", true},
		{"a", "{}", true},
		{"a", "version: 2", true},
		{"a", "\xff\xfer\x00u\x00n\x00:\x00", true},
		{"a.json", `{"notes": 1, "traffic": []}`, true},
		{"a.json", "{\n  \"version\": 2,\n  \"chip\": {", true},
		{"a.txt", "\ufeff# draft\r\n---\r\nchip:\r\n\tports: 8", true},
		{"a.YML", "chipp: []", true},
		{"a.yaml", "chipp: [", true},
		{"a.yaml", "# to do", true},
		{"a.yaml", "", false},
		{"a.yaml", `{"version": 1, "traffic": [], "scenario": {}}`, false},
		{"a.json", `{"version": 1, "digest": "0"}`, false},
		{"a.trace", "# a comment\nibchip-trace 1\nscenario\n  chip: {ports: 8}\n", false},
		{"a.csv", "traffic,line,id\n", false},
		{"a.bin", "\x00\x01", false},
	} {
		assert.Equal(t, c.scenario, Recognise(c.name, []byte(c.text)), "%s: %q", c.name, c.text)
	}
}
