package registry

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANameMeansOnePart(t *testing.T) {
	var table Table[int]
	table.Add("b", 1)
	table.Add("a", 2)
	assert.Panics(t, func() { table.Add("b", 3) })
	assert.Panics(t, func() { table.Add("", 3) })

	assert.Equal(t, []string{"b", "a"}, table.Names())
	part, found := table.Get("b")
	assert.True(t, found)
	assert.Equal(t, 1, part)
	_, found = table.Get("c")
	assert.False(t, found)
}
