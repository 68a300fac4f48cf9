package rtl

// excuseStuck takes out of a switch's books the packets that its neighbours will never let go,
// as a host does that stalls for good, and returns how many they are. Such a packet is for an
// output VL that cannot send, or shares its input buffer with one that is, and may wait behind it.
func (s *switchJudge) excuseStuck() (count int64) {
	shut, jammed := map[lane]bool{}, map[lane]bool{}
	for key, queue := range s.flows {
		credit := s.lane(key.to).out
		for _, t := range queue {
			if !s.served(key.to) || credit.limit-credit.sent < s.blocksOf(key.to.port, key.to.vl, t.Packet.Length) {
				shut[key.to] = true
			}
			if !t.mayBeDropped() {
				break // none behind it can be next
			}
		}
	}
	for key, queue := range s.flows {
		jammed[key.from] = jammed[key.from] || s.FIFO && shut[key.to] && len(queue) != 0
	}
	for name, t := range s.known {
		stuck := len(t.left) != 0 && !t.mayBeDropped()
		for _, to := range t.left {
			stuck = stuck && (shut[to] || jammed[t.from()])
		}
		if stuck {
			delete(s.known, name)
			count++
		}
	}
	return count
}
