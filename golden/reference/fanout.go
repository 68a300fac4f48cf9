package reference

import "slices"

// copyFor returns an input's request on the VL that an output has picked, if that request can share a read.
func (r *round) copyFor(in, out int) *packetCopy {
	o := r.columns[out]
	if !o.picked.requests.has(in) {
		return nil
	}
	if pc := o.picked.requests[in][0]; pc.packet.DLID.Multicast() && !o.overAge(pc) {
		return pc
	}
	return nil
}

// fanOut lets each input that is matched for a multicast packet feed the unmatched outputs too.
func (r *round) fanOut() {
	for out, in := range slices.Clone(r.partner) {
		if in == none || r.copyFor(in, out) == nil {
			continue
		}
		read := r.copyFor(in, out).resident
		candidates := []int{out}
		for other := range r.n {
			if !r.available(other) {
				continue
			}
			pc := r.copyFor(in, other)
			if pc == nil || pc.packet.VL != read.packet.VL {
				continue
			}
			candidates = append(candidates, other)
			if !r.columns[out].reserving && pc.arrivedBefore(read) {
				read = pc.resident
			}
		}
		r.partner[out] = none
		for _, candidate := range candidates {
			if r.copyFor(in, candidate).resident == read {
				r.match(in, candidate)
			}
		}
	}
}
