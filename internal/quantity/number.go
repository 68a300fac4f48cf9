// Package quantity reads and prints the values that people type: sizes, times,
// lengths, rates, frequencies, shares, counts and host sets. Arithmetic is
// exact, and whatever is printed reads back as the same value.
package quantity

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Error says why a text is not a value, and what to write instead.
type Error struct{ Problem, Remedy string }

func (e *Error) Error() string { return e.Problem + "; " + e.Remedy }

func refuse(text, problem, remedy string) error {
	return &Error{Problem: Quote(text) + " " + problem, Remedy: remedy}
}

// Quote puts a user's text in quotes for a message, cut short if it is long.
func Quote(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	return strconv.Quote(text)
}

// maxLength and the three digits of an exponent keep the arithmetic small.
const maxLength = 64

var (
	numeral     = regexp.MustCompile(`^[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?`)
	hexadecimal = regexp.MustCompile(`^0[xX][[:xdigit:]]+$`)
	leadingZero = regexp.MustCompile(`^[-+]?0_?\d`)
	comma       = regexp.MustCompile(`^[-+]?[\d.]*, ?\d`)
	dottedGroup = regexp.MustCompile(`^[1-9]\d{0,2}\.000 ?[bB]?$`)
)

// split returns the number that text starts with and the unit after it. what
// names the kind of value and example shows one, for messages.
func split(text, what, example string) (*big.Rat, string, error) {
	text = strings.TrimSpace(text)
	digits := numeral.FindString(text)
	switch {
	case len(text) > maxLength:
		return nil, "", refuse(text, "is too long for "+what, "write it like "+example)
	case comma.MatchString(text):
		return nil, "", refuse(text, "has a comma, which could mark decimals or thousands",
			"use a point for decimals and nothing between thousands")
	case leadingZero.MatchString(text):
		return nil, "", refuse(text, "has a leading zero, which could mean octal", "write it in decimal without the zero")
	case hexadecimal.MatchString(text):
		digits = text
	}
	n, ok := new(big.Rat).SetString(strings.ReplaceAll(digits, "_", ""))
	if !ok {
		return nil, "", refuse(text, "is not "+what, "write it like "+example)
	}
	return n, strings.TrimSpace(text[len(digits):]), nil
}

// checkGrouping refuses 1.000 where only whole numbers make sense: in much of the world it is a thousand.
func checkGrouping(text string) error {
	if dottedGroup.MatchString(strings.TrimSpace(text)) {
		return refuse(text, "has a point that could mark decimals or thousands", "write it without the point")
	}
	return nil
}

// ParseCount reads a whole number such as 64, -1, 1e6 or 0x40.
func ParseCount(text string) (int64, error) {
	n, unit, err := split(text, "a whole number", "8")
	switch {
	case err != nil:
		return 0, err
	case unit != "":
		return 0, refuse(text, "is not a whole number", "write digits alone, with no unit or separator")
	case !n.IsInt():
		return 0, refuse(text, "is not a whole number", "round it")
	case !n.Num().IsInt64():
		return 0, refuse(text, "is too large", "write a number of at most 18 digits")
	}
	return n.Num().Int64(), checkGrouping(text)
}

// ParseNumber reads a plain number such as 2.5 or 1e-12, to the nearest float64.
func ParseNumber(text string) (float64, error) {
	n, unit, err := split(text, "a number", "2.5")
	if err != nil {
		return 0, err
	}
	if unit != "" {
		return 0, refuse(text, "is not a number", "write it like 2.5, with no unit")
	}
	f, _ := n.Float64()
	return f, nil
}

// ParseShare reads a share from 0 to 1, written as 0.8 or 80%.
func ParseShare(text string) (float64, error) {
	const example = "0.8 or 80%"
	n, unit, err := split(text, "a share", example)
	switch {
	case err != nil:
		return 0, err
	case unit == "%":
		n.Quo(n, big.NewRat(100, 1))
	case unit != "":
		return 0, refuse(text, "is not a share", "write it like "+example)
	}
	if n.Sign() < 0 || n.Cmp(big.NewRat(1, 1)) > 0 {
		return 0, refuse(text, "is not a share from 0 to 1", "write it like "+example)
	}
	f, _ := n.Float64()
	return f, nil
}

// FormatNumber prints a number or a share with the fewest digits that read back the same.
func FormatNumber(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }

// decimal prints n/scale exactly. scale is a power of ten.
func decimal(n, scale int64) string {
	places := len(strconv.FormatInt(scale, 10)) - 1
	text := big.NewRat(n, scale).FloatString(places)
	if places == 0 {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
