// Package vary reads KEY=VALUES, the argument of --vary.
package vary

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/quantity"
)

// MaxValues is the most values that one key may take.
const MaxValues = 100_000

// Axis is a scenario key and the values that it takes, in the order given.
type Axis struct {
	Key string `json:"key"`
	// Kind is that of every value, or Text if they differ.
	Kind   Kind    `json:"kind"`
	Values []Value `json:"values"`
}

// Parse reads KEY=VALUES. VALUES is a,b,c or a YAML list, and any item may be a
// range: 1..8, 0.1..0.9:0.1 or 8KiB..256KiB:x2. It does not check KEY.
func Parse(argument string) (Axis, error) {
	axis, err := parse(argument)
	if err != nil {
		return Axis{}, fmt.Errorf("--vary %s: %w", quantity.Quote(argument), err)
	}
	return axis, nil
}

func parse(argument string) (Axis, error) {
	key, text, _ := strings.Cut(argument, "=")
	a := Axis{Key: strings.TrimSpace(key)}
	if a.Key == "" || strings.TrimSpace(text) == "" {
		return a, errors.New("it is not KEY=VALUES; write it like chip.vls=1,2,4 or chip.buffer.per_vl=8KiB..256KiB:x2")
	}
	items, err := split(text)
	if err != nil {
		return a, err
	}
	for _, item := range items {
		texts, err := expand(a.Key, item, len(a.Values))
		if err != nil {
			return a, err
		}
		for _, text := range texts {
			a.Values = append(a.Values, newValue(a.Key, text))
		}
	}
	if len(a.Values) > MaxValues {
		return a, tooMany(fmt.Sprint(len(a.Values)))
	}
	a.unify()
	seen := map[string]string{}
	for _, v := range a.Values {
		same := string(v.Kind) + " " + v.Base()
		if earlier, found := seen[same]; found {
			return a, fmt.Errorf("%s and %s are the same value; give each once", quantity.Quote(earlier), quantity.Quote(v.Text))
		}
		seen[same] = v.Text
	}
	return a, nil
}

func tooMany(count string) error {
	return fmt.Errorf("it has %s values, and the limit is %d; take larger steps", count, MaxValues)
}

// split returns the items of a list, whose outer brackets are optional.
func split(text string) ([]*yaml.Node, error) {
	for _, list := range []string{text, "[" + text + "]"} {
		// Inside another list, whatever follows the closing bracket shows as a second item.
		var outer []yaml.Node
		if yaml.Unmarshal([]byte("["+list+"]"), &outer) != nil || len(outer) != 1 || outer[0].Kind != yaml.SequenceNode {
			continue
		}
		if len(outer[0].Content) == 0 {
			return nil, errors.New("the list is empty; give at least one value")
		}
		return outer[0].Content, nil
	}
	return nil, errors.New("the values are not a list; write a,b,c, with quotes round any value that holds a comma")
}

// expand returns the YAML text of each value that an item stands for. before is how many values the axis has so far.
func expand(key string, item *yaml.Node, before int) ([]string, error) {
	if item.Kind == yaml.ScalarNode && item.Style == 0 {
		if isRange.MatchString(item.Value) {
			return expandRange(key, item.Value, before)
		}
		return []string{item.Value}, nil
	}
	text, err := yaml.Marshal(item)
	return []string{strings.TrimSpace(string(text))}, err
}

// unify sets the axis's kind. Among sizes a bare number is a size, and among any quantities a bare 0 is one of them.
func (a *Axis) unify() {
	a.Kind = Number
	for _, v := range a.Values {
		if v.Kind != Number && v.Kind != Text {
			a.Kind = v.Kind
		}
	}
	common := a.Kind
	for i, v := range a.Values {
		if v.Kind == Number && (common == Size || v.Number == 0) {
			a.Values[i].Kind = common
		} else if v.Kind != common {
			a.Kind = Text
		}
	}
}
