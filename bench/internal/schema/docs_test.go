package schema_test

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/scenario"
)

var update = flag.Bool("update", false, "rewrite docs/reference/keys.md")

const keysIntroduction = `# Keys

Every key of a scenario. [Scenario](scenario.md) explains how to write values, and how the keys work together.
NAME stands for the name of a list's entry, and [] for an item of a list without names.

<!-- Generated from the tables in bench/internal/scenario by: go test ./bench/internal/schema -update -->
`

func TestKeysPageIsCurrent(t *testing.T) {
	const path = "../../../docs/reference/keys.md"
	want := keysIntroduction + scenario.Format().Page()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(page), "run this test with -update")
}
