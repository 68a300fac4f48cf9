package vary

import "slices"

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
