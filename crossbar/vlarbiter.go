package crossbar

import "slices"

const (
	wordsPerWeight    = 64 / 4
	wordsPerHighLimit = 4096 / 4
	noHighLimit       = 255
)

// Tables is a port's pair of VL arbitration tables, each of up to 64 entries.
type Tables struct {
	High, Low []Entry
	HighLimit uint8 // in units of 4096 bytes; 255 is no limit
}

// Entry is an entry of an arbitration table. Weight is in units of 64 bytes, and 0 is skipped.
type Entry struct {
	VL     VL
	Weight uint8
}

// Within returns the tables without their entries for VLs from vls on.
func (t Tables) Within(vls int) Tables {
	absent := func(e Entry) bool { return int(e.VL) >= vls }
	t.High = slices.DeleteFunc(slices.Clone(t.High), absent)
	t.Low = slices.DeleteFunc(slices.Clone(t.Low), absent)
	return t
}

// VLArbiter picks the data VL that sends next, by InfiniBand's high and low
// tables. A copy is an independent arbiter in the same state.
type VLArbiter struct {
	low, high table
	allowance int32 // words that the high table may still send; it stops below zero
	limit     uint8
	served    VLMask
}

// table is a weighted round robin. No deficit carries over to an entry's next turn.
type table struct {
	current *entry // nil if there is no entry
	left    int32  // words that the current entry may still send
	vls     VLMask
}

// entry is an Entry in a ring that never changes.
type entry struct {
	words  int32
	vl     VL
	next   *entry
	nextOf [16]*entry // by VL: its first entry after this one
	// alone is where a VL that is the only one ready takes the table: by whether words are left, and by VL.
	alone [2][16]move
}

// move makes an entry current. Its words are then left&keep + add.
type move struct {
	to        *entry
	keep, add int32
}

// NewVLArbiter returns an arbiter at the first entry of each table. Entries for
// VL15, which is never arbitrated, are skipped.
func NewVLArbiter(t Tables) VLArbiter {
	a := VLArbiter{high: newTable(t.High), low: newTable(t.Low), limit: t.HighLimit}
	a.allowance = int32(a.limit) * wordsPerHighLimit
	a.served = a.high.vls | a.low.vls
	return a
}

func newTable(entries []Entry) (t table) {
	var ring []entry
	for _, e := range entries {
		if e.Weight > 0 && e.VL < 15 {
			ring = append(ring, entry{words: int32(e.Weight) * wordsPerWeight, vl: e.VL})
			t.vls |= e.VL.Mask()
		}
	}
	for i := range ring {
		for distance := len(ring); distance > 0; distance-- {
			later := &ring[(i+distance)%len(ring)]
			ring[i].next, ring[i].nextOf[later.vl] = later, later
			ring[i].alone[0][later.vl] = move{to: later, add: later.words}
		}
		ring[i].alone[1] = ring[i].alone[0]
		ring[i].alone[1][ring[i].vl] = move{to: &ring[i], keep: -1}
	}
	if len(ring) > 0 {
		t.current, t.left = &ring[0], ring[0].words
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
		return t.current.vl
	}
	return t.next(ready).vl
}

// Charge records that the VL which Pick returns for ready sent a packet of
// pktLen 4-byte words.
func (a *VLArbiter) Charge(ready VLMask, pktLen int) {
	t := &a.low
	if a.high.vls != 0 {
		t = a.chargeHighLimit(ready, pktLen)
	}
	if !t.stays(ready) {
		t.current = t.next(ready)
		t.left = t.current.words
	}
	t.left -= int32(pktLen)
}

// Unopposed reports whether ready holds one VL at most, and the high table none.
func (a *VLArbiter) Unopposed(ready VLMask) bool { return a.high.vls|ready&(ready-1) == 0 }

// ChargeUnopposed is a quicker Charge for a VL that is Unopposed. It takes no branch.
func (a *VLArbiter) ChargeUnopposed(vl VL, pktLen int) {
	t := &a.low
	m := &t.current.alone[uint32(-t.left)>>31][vl&15]
	t.current, t.left = m.to, t.left&m.keep+m.add-int32(pktLen)
}

// chargeHighLimit returns the table that sends.
func (a *VLArbiter) chargeHighLimit(ready VLMask, pktLen int) *table {
	high := a.highGoes(ready)
	if !high || a.allowance < 0 {
		a.allowance = int32(a.limit) * wordsPerHighLimit
	}
	if !high {
		return &a.low
	}
	if a.limit != noHighLimit {
		a.allowance -= int32(pktLen)
	}
	return &a.high
}

func (a *VLArbiter) highGoes(ready VLMask) bool {
	return ready&a.high.vls != 0 && (a.allowance >= 0 || ready&a.low.vls == 0)
}

func (t *table) stays(ready VLMask) bool { return t.left > 0 && ready.Has(t.current.vl) }

// next returns the first entry after the current one whose VL is ready.
func (t *table) next(ready VLMask) *entry {
	if ready&(ready-1) == 0 {
		return t.current.nextOf[ready.First()]
	}
	e := t.current.next
	for !ready.Has(e.vl) && e != t.current {
		e = e.next
	}
	return e
}
