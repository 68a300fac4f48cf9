package rtl

import "github.com/ibchip/ibchip/golden/internal/coverage"

type (
	// Coverage is what some legal traces have exercised. Verify adds to it, one call at a time. The zero value is that of no trace.
	Coverage = coverage.Tally
	// Point is a rule or a corner, and how well the traces have covered it.
	Point = coverage.Point
	// PointStatus says whether a point needs more work.
	PointStatus = coverage.Status
)

// The statuses of a point.
const (
	Covered       = coverage.Covered
	Hole          = coverage.Hole
	Unseen        = coverage.Unseen
	NotApplicable = coverage.NotApplicable
)
