package sweep

import (
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench"
)

// Collective is the figures of one collective at one point, named as in bench.CollectiveResult.
type Collective struct {
	Name     string `json:"name"`
	Finished bool   `json:"finished"`  // with every seed
	Correct  bool   `json:"correct"`   // with every seed
	FellBack bool   `json:"fell_back"` // with some seed
	// The estimates are nil unless it finished.
	TimeNS    *Estimate `json:"time_ns"`
	AlgbwGbps *Estimate `json:"algbw_gbps"`
	BusbwGbps *Estimate `json:"busbw_gbps"`
	WaitedNS  *Estimate `json:"waited_ns"`
}

// Wrong reports whether the collective finished, and some host then held a wrong vector.
func (c Collective) Wrong() bool { return c.Finished && !c.Correct }

// Collective returns the row's collective of that name, or nil.
func (r *Row) Collective(name string) *Collective {
	if i := slices.IndexFunc(r.Collectives, func(c Collective) bool { return c.Name == name }); i >= 0 {
		return &r.Collectives[i]
	}
	return nil
}

// CollectiveNames lists the collectives of any point.
func (r *Results) CollectiveNames() (names []string) {
	for _, row := range r.Rows {
		for _, c := range row.Collectives {
			if !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

func mergeCollective(outcomes []*outcome, job int) Collective {
	c := Collective{Name: outcomes[0].Collectives[job].Name, Finished: true, Correct: true}
	var seeds []*bench.CollectiveResult
	for _, o := range outcomes {
		r := &o.Collectives[job]
		seeds = append(seeds, r)
		c.Finished, c.Correct, c.FellBack = c.Finished && r.Finished, c.Correct && r.Correct, c.FellBack || r.FellBack
	}
	if c.Finished {
		type result = *bench.CollectiveResult
		c.TimeNS = new(estimate(seeds, func(r result) float64 { return r.TimeNS }))
		c.AlgbwGbps = new(estimate(seeds, func(r result) float64 { return r.AlgbwGbps }))
		c.BusbwGbps = new(estimate(seeds, func(r result) float64 { return r.BusbwGbps }))
		c.WaitedNS = new(estimate(seeds, func(r result) float64 { return r.WaitedNS }))
	}
	return c
}

// columns lists the same names for any collective. All are empty for nil.
func (c *Collective) columns() []column {
	var finished, correct, fellBack string
	if c == nil {
		c = &Collective{}
	} else {
		finished, correct, fellBack = strconv.FormatBool(c.Finished), strconv.FormatBool(c.Correct), strconv.FormatBool(c.FellBack)
	}
	return slices.Concat(
		c.TimeNS.columns("time_ns"), c.AlgbwGbps.columns("algbw_gbps"), c.BusbwGbps.columns("busbw_gbps"), c.WaitedNS.columns("waited_ns"),
		[]column{{"finished", finished}, {"correct", correct}, {"fell_back", fellBack}})
}
