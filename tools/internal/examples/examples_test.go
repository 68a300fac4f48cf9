package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{
		"incats": "incast", "QoS": "qos", "long_cable": "long-cable", "cable": "long-cable",
		"examples/uniform.yaml": "uniform", "headofline": "head-of-line",
		"my.yaml": "", "mesh": "", "": "", "x": "",
	} {
		name, found := Nearest(typed)
		assert.Equal(t, want, name, typed)
		assert.Equal(t, want != "", found, typed)
	}
}
