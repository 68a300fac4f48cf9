// Package priority is an example of a buffer admission policy.
// Scenarios name it with chip.buffer.shared_policy: priority, or chip_shared_policy.
package priority

import "github.com/ibchip/ibchip/buffers"

func init() { buffers.Register("priority", admit) }

// admit keeps half of a pool for VL0. The other VLs share the rest by the usual threshold.
func admit(pool buffers.SharedConfig, vl buffers.VL, free buffers.Bytes) buffers.Bytes {
	if vl == 0 {
		return free
	}
	return buffers.Threshold(pool, vl, free-pool.Size/2)
}
