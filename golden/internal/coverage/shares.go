package coverage

import (
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
)

// countShares counts the bad arbiters that the rule on shares, which is among a trace's observers, would have caught.
func (t *Tally) countShares(observers []judge.Observer) {
	for _, o := range observers {
		if rule, ok := o.(*share.Observer); ok {
			f := rule.Findings()
			t.count(share.Rule).hits += f.Contests
			t.hit("share-turns", f.Evidence&share.Turns != 0)
			t.hit("share-weights", f.Evidence&share.Weights != 0)
			t.hit("share-high-table", f.Evidence&share.HighTable != 0)
			t.hit("share-high-limit", f.Evidence&share.HighLimit != 0)
		}
	}
}
