package vary

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// isRange matches a number and "..", but no path such as ../flows.csv.
var isRange = regexp.MustCompile(`^[-+]?\.?\d[^/]*(/s)?\.\.`)

// maxDigits bounds the values of a range, which a factor such as x1.01 lengthens at every step.
const maxDigits = 40

// expandRange lists FIRST..LAST:STEP or FIRST..LAST:xFACTOR. before is as for expand.
func expandRange(key, text string, before int) ([]string, error) {
	ends, stepText, stepped := strings.Cut(text, ":")
	firstText, lastText, _ := strings.Cut(ends, "..")
	kind, last := measure(key, strings.TrimSpace(lastText))
	first, ok := measureAs(kind, key, firstText)
	switch {
	case !ok || strings.Contains(ends, "..."):
		return nil, errors.New("the ends of a range must be quantities of one kind, as in 0.1..0.9:0.1 or 8KiB..256KiB:x2")
	case first.Cmp(last) > 0:
		return nil, errors.New("the range runs backwards; put the smaller end first")
	case !stepped && (kind != Number || !first.IsInt() || !last.IsInt()):
		return nil, errors.New("the range has no step; add one, as in 0.1..0.9:0.1, or a factor, as in 8KiB..256KiB:x2")
	case !stepped:
		stepText = "1"
	}
	advance, err := progression(kind, key, stepText, first, last, before)
	if err != nil {
		return nil, err
	}
	var texts []string
	for n := first; n.Cmp(last) <= 0; advance(n) {
		text, whole := format(kind, n)
		if !whole || len(text) > maxDigits {
			return nil, fmt.Errorf("value %d of the range is too fine a fraction; use a whole factor, or list the values", len(texts)+1)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// progression returns the function that turns a value of a range into the next.
func progression(kind Kind, key, text string, first, last *big.Rat, before int) (func(*big.Rat), error) {
	if factorText, found := strings.CutPrefix(strings.ToLower(text), "x"); found {
		factor, ok := measureAs(Number, "", factorText)
		if !ok || factor.Cmp(big.NewRat(1, 1)) <= 0 || first.Sign() <= 0 {
			return nil, errors.New("a factor must be above 1 and its range must start above 0, as in 8KiB..256KiB:x2")
		}
		return func(n *big.Rat) { n.Mul(n, factor) }, nil
	}
	step, ok := measureAs(kind, key, text)
	if !ok || step.Sign() <= 0 {
		return nil, fmt.Errorf("the step %s is not a %s above 0; write it as the ends are written, or as a factor such as x2", quantity.Quote(text), kind)
	}
	steps := new(big.Rat).Sub(last, first)
	steps.Quo(steps, step)
	count := new(big.Int).Quo(steps.Num(), steps.Denom())
	if count.Add(count, big.NewInt(int64(before)+1)).Cmp(big.NewInt(MaxValues)) > 0 {
		return nil, tooMany(count.String())
	}
	return func(n *big.Rat) { n.Add(n, step) }, nil
}

// measureAs reads a quantity of a given kind. Zero and a size need no unit.
func measureAs(want Kind, key, text string) (*big.Rat, bool) {
	kind, n := measure(key, strings.TrimSpace(text))
	return n, want != Text && (kind == want || kind == Number && (want == Size || n.Sign() == 0))
}
