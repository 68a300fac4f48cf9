package cost

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePageListsEachCoefficientWithItsSource(t *testing.T) {
	marks := map[string]string{paperNotes: " [1]", wikiChip: " [2]", tomsN2: " [3]"}
	want := "| Coefficient |"
	for _, p := range Processes() {
		want += fmt.Sprintf(" `%s` |", p)
	}
	want += "\n|---|" + strings.Repeat("---|", len(processes)) + "\n"
	for _, row := range table {
		want += "| `" + row.Key + "` |"
		for i, value := range row.values {
			want += fmt.Sprintf(" %g%s |", value, marks[row.sources[i]])
		}
		want += "\n"
	}
	page, err := os.ReadFile("../../../docs/reference/cost.md")
	require.NoError(t, err)
	if !strings.Contains(strings.ReplaceAll(string(page), "\r\n", "\n"), want) {
		assert.Fail(t, "docs/reference/cost.md lacks this table", want)
	}
}
