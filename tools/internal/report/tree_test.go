package report

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/tools/internal/chart"
)

func TestALargeTreeIsDrawnSmallAndLosesNoHost(t *testing.T) {
	hostCount := regexp.MustCompile(`(\d+) hosts`)
	for _, fanOut := range [][]int{{40}, {2, 20}, {23, 3}, {64, 14}, {30, 8, 4}, {2, 2, 2, 2, 2, 2, 2}} {
		s, hosts := shape{}, 1
		level := []string{"root"}
		for _, n := range fanOut {
			var next []string
			for _, name := range level {
				for i := range n {
					s[name] = append(s[name], fmt.Sprint(name, ".", i))
				}
				next = append(next, s[name]...)
			}
			level, hosts = next, hosts*n
		}
		var rows, drawn int
		var visit func(*chart.Node)
		visit = func(n *chart.Node) {
			if found := hostCount.FindStringSubmatch(n.Label); found != nil {
				count, _ := strconv.Atoi(found[1])
				rows, drawn = rows+1, drawn+count
			}
			for _, child := range n.Children {
				visit(child)
			}
		}
		visit(s.node("root", treeRows))
		assert.Equal(t, hosts, drawn, fanOut)
		assert.LessOrEqual(t, rows, 3*treeRows, fanOut)
	}
}
