package scenario

import (
	"fmt"
	"math"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// version is the format that this release writes, and that a scenario has unless it says otherwise.
const version = 2

// version1 is the migration table. It has each key that is new in version 2 or has
// a new default, with the value that keeps the meaning of a version 1 scenario.
var version1 = map[string]string{
	"run.warmup":   "20us",
	"run.duration": "200us",

	"traffic.NAME.in_step":  "true",
	"traffic.NAME.op":       "uc-send",
	"traffic.NAME.adaptive": "true",
	"reliable.out_of_order": "false",

	"congestion_control.threshold":  "8",
	"congestion_control.ccti_timer": "32 packets",
}

// readVersion comes first, because a later version's keys would only look unknown.
func (r *resolver) readVersion() {
	v := r.root.get("version")
	n := v.count64(version, math.MinInt64, math.MaxInt64)
	r.Version, v.report.version = int(n), n
	if n < 1 || n > version {
		v.fail(fmt.Sprintf("this ibchip reads versions 1 to %d, not %d", version, n),
			fmt.Sprintf("write version: %d, or use a newer ibchip", version))
	}
}

// migrated returns v, unless a version 1 scenario leaves it out: it then has the value of key in the migration table.
func (r *resolver) migrated(v value, key string) value {
	if v.report.version == 1 && !v.given() {
		v.node = &document.Node{Kind: document.Scalar, Text: version1[key], At: v.at}
	}
	return v
}

// migratedSize returns the text of a size. In version 1 a small b stood for bytes, where it is now refused as ambiguous.
func (v value) migratedSize(text string) string {
	if number, small := strings.CutSuffix(text, "b"); small && v.report.version == 1 {
		return number + "B"
	}
	return text
}
