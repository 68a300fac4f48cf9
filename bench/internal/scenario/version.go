package scenario

import (
	"fmt"
	"math"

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
	r.version = v.count64(version, math.MinInt64, math.MaxInt64)
	if r.version < 1 || r.version > version {
		v.fail(fmt.Sprintf("this ibchip reads versions 1 to %d, not %d", version, r.version),
			fmt.Sprintf("write version: %d, or use a newer ibchip", version))
	}
}

// migrated returns v, unless a version 1 scenario leaves it out: it then has the value of key in the migration table.
func (r *resolver) migrated(v value, key string) value {
	if r.version == 1 && !v.given() {
		v.node = &document.Node{Kind: document.Scalar, Text: version1[key], At: v.at}
	}
	return v
}
