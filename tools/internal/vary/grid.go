package vary

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// Grid is the axes of all the --vary flags of a command. Its points are their cross product.
type Grid []Axis

// ParseGrid reads each argument with Parse.
func ParseGrid(arguments []string) (Grid, error) {
	var g Grid
	for _, argument := range arguments {
		axis, err := Parse(argument)
		if err != nil {
			return nil, err
		}
		g = append(g, axis)
	}
	return g, nil
}

// Keys returns the key of each axis.
func (g Grid) Keys() (keys []string) {
	for _, axis := range g {
		keys = append(keys, axis.Key)
	}
	return keys
}

// ShortKey returns the last word of an axis's key, unless another key ends alike.
func (g Grid) ShortKey(axis int) string {
	key := g[axis].Key
	last := key[strings.LastIndexByte(key, '.')+1:]
	for i, other := range g {
		if i != axis && strings.HasSuffix(other.Key, "."+last) {
			return key
		}
	}
	return last
}

// CheckKeys refuses an axis that would undo an earlier one.
func (g Grid) CheckKeys() error {
	for i, axis := range g {
		for _, earlier := range g[:i] {
			if strings.HasPrefix(earlier.Key+".", axis.Key+".") {
				return fmt.Errorf("--vary %s would overwrite the earlier --vary %s; give each key once, and a section before its keys",
					quantity.Quote(axis.Key), quantity.Quote(earlier.Key))
			}
		}
	}
	return nil
}

// Size returns the number of points, which may be too many to list.
func (g Grid) Size() *big.Int {
	count := big.NewInt(1)
	for _, axis := range g {
		count.Mul(count, big.NewInt(int64(len(axis.Values))))
	}
	return count
}

// Point has a value for each axis of a grid.
type Point []Value

// Texts returns the values as they were written.
func (p Point) Texts() (texts []string) {
	for _, v := range p {
		texts = append(texts, v.Text)
	}
	return texts
}

// Points lists the cross product, with the last axis changing fastest. A grid without axes has one point.
func (g Grid) Points() []Point {
	points := []Point{nil}
	for _, axis := range g {
		var longer []Point
		for _, p := range points {
			for _, v := range axis.Values {
				longer = append(longer, append(slices.Clone(p), v))
			}
		}
		points = longer
	}
	return points
}

// Sets returns the arguments of Scenario.With that make a point's scenario.
func (g Grid) Sets(p Point) (sets []string) {
	for i, axis := range g {
		sets = append(sets, axis.Key+"="+p[i].Text)
	}
	return sets
}
