package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/ibchip/ibchip/bench/figure"
)

// MarshalJSON writes the figures under their names, and then each distribution as an object, or as null if it is missing.
func (e Entry) MarshalJSON() ([]byte, error) {
	members := object{{"name", e.Name}}
	if e.Ending != nil {
		members = append(members, member{"finished", e.Ending.Finished})
		if !e.Ending.OfWorkload {
			members = append(members, member{"correct", e.Ending.Correct})
		}
		members = append(members, member{"fell_back", e.Ending.FellBack})
	}
	var distributions []*figure.Distribution
	statistics := map[*figure.Distribution]object{}
	for _, f := range figure.All() {
		estimate, has := e.Figures[f]
		switch d := f.Distribution; {
		case has && d == nil:
			members = append(members, member{f.Name, estimate})
		case has:
			if statistics[d] == nil {
				distributions = append(distributions, d)
			}
			statistics[d] = append(statistics[d], member{f.Statistic, estimate})
		}
	}
	for _, d := range distributions {
		m := member{key: d.Name}
		if statistics[d][0].value != (*figure.Estimate)(nil) {
			m.value = append(statistics[d], member{"too_few_samples", e.tooFewSamples(d)})
		}
		members = append(members, m)
	}
	return members.MarshalJSON()
}

// object is a JSON object that keeps its keys in order, which a map would not.
type object []member

type member struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	var err error
	for i, m := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		err = cmp.Or(err, encoder.Encode(m.key), out.WriteByte(':'), encoder.Encode(m.value))
	}
	return append(out.Bytes(), '}'), err
}
