package rtl

import (
	"context"

	"github.com/ibchip/ibchip/golden/internal/coverage"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

type (
	// Report counts what Verify judged, over all switches, and says what it could not.
	Report = judge.Report
	// Gap is something that a trace does not let Verify decide.
	Gap = judge.Gap
	// Violation is the first illegal thing in a trace.
	Violation = judge.Violation
)

// VerifyOptions are those of Verify.
type VerifyOptions struct {
	Partial  bool      // the bench need not have sent the export's stimulus
	Coverage *Coverage // if not nil, a legal trace is added to it
}

// Verify judges the events at the switch ports of the trace at path, on legality
// alone. The error is a *Violation if the trace can be read and breaks a rule.
func Verify(ctx context.Context, path string, o VerifyOptions) (Report, error) {
	r, err := trace.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer r.Close()
	options := judge.Options{Partial: o.Partial, Observers: o.observers}
	if o.Coverage != nil {
		return coverage.Judge(ctx, o.Coverage, r, options)
	}
	return judge.Trace(ctx, r, options)
}

// observers returns the parts that watch a switch beside the judge's own rules.
func (VerifyOptions) observers(chip *fate.Chip) []judge.Observer {
	return []judge.Observer{share.New(chip)}
}
