package crossbar

const (
	wordsPerWeight    = 64 / 4
	wordsPerHighLimit = 4096 / 4
	noHighLimit       = 255
)

// VLArbiter picks the data VL that sends next, by InfiniBand's high and low
// tables. A copy is an independent arbiter in the same state.
type VLArbiter struct {
	high, low table
	allowance int32 // words that the high table may still send; it stops below zero
	limit     uint8
	served    VLMask
}

// table is a weighted round robin. No deficit carries over to an entry's next turn.
type table struct {
	entries []Entry // weight 0 left out
	left    int32   // words that the current entry may still send
	current uint8
	vls     VLMask
}

// NewVLArbiter returns an arbiter at the first entry of each table. Entries for
// VL15, which is never arbitrated, are skipped.
func NewVLArbiter(t Tables) VLArbiter {
	a := VLArbiter{high: newTable(t.High), low: newTable(t.Low), limit: t.HighLimit}
	a.allowance = int32(a.limit) * wordsPerHighLimit
	a.served = a.high.vls | a.low.vls
	return a
}

func newTable(entries []Entry) table {
	var t table
	for _, e := range entries {
		if e.Weight > 0 && e.VL < 15 {
			t.entries = append(t.entries, e)
			t.vls |= e.VL.Mask()
		}
	}
	if len(t.entries) > 0 {
		t.left = int32(t.entries[0].Weight) * wordsPerWeight
	}
	return t
}

// Served returns the VLs that have an entry. No other VL is ever picked.
func (a *VLArbiter) Served() VLMask { return a.served }

// Pick returns the VL that goes next, and changes nothing. ready is the VLs that
// can send: at least one, and all of them served.
func (a *VLArbiter) Pick(ready VLMask) VL {
	if ready&(ready-1) == 0 {
		return ready.First()
	}
	return a.pick(ready)
}

func (a *VLArbiter) pick(ready VLMask) VL {
	t := &a.low
	if a.highGoes(ready) {
		t = &a.high
	}
	if t.stays(ready) {
		return t.entries[t.current].VL
	}
	return t.entries[t.next(ready)].VL
}

// Charge records that the VL which Pick returns for ready sent a packet of
// pktLen 4-byte words.
func (a *VLArbiter) Charge(ready VLMask, pktLen int) {
	t := &a.low
	high := a.highGoes(ready)
	if !high || a.allowance < 0 {
		a.allowance = int32(a.limit) * wordsPerHighLimit
	}
	if high {
		t = &a.high
		if a.limit != noHighLimit {
			a.allowance -= int32(pktLen)
		}
	}
	if !t.stays(ready) {
		t.current = t.next(ready)
		t.left = int32(t.entries[t.current].Weight) * wordsPerWeight
	}
	t.left -= int32(pktLen)
}

func (a *VLArbiter) highGoes(ready VLMask) bool {
	return ready&a.high.vls != 0 && (a.allowance >= 0 || ready&a.low.vls == 0)
}

func (t *table) stays(ready VLMask) bool {
	return t.left > 0 && ready.Has(t.entries[t.current].VL)
}

// next returns the first entry after the current one whose VL is ready.
func (t *table) next(ready VLMask) uint8 {
	i := int(t.current)
	for range t.entries {
		if i++; i == len(t.entries) {
			i = 0
		}
		if ready.Has(t.entries[i].VL) {
			break
		}
	}
	return uint8(i)
}
