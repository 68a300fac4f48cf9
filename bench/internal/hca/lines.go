package hca

// lines keeps one message open on each of some connections. The others wait behind it, in order.
// A connection with no open message is not in the map.
type lines map[peer]*fifo[message]

// admit reports whether a message may be opened. If not, it keeps it.
func (l lines) admit(on peer, m message) bool {
	behind, busy := l[on]
	if !busy {
		l[on] = nil
		return true
	}
	if behind == nil {
		behind = &fifo[message]{}
		l[on] = behind
	}
	behind.push(m)
	return false
}

// release is told that a connection's message has closed. It returns the next to be opened, if there is one.
func (l lines) release(on peer) (next message, waits bool) {
	if behind := l[on]; behind != nil && behind.size != 0 {
		return behind.pop(), true
	}
	delete(l, on)
	return message{}, false
}

// waiting yields the messages that it keeps.
func (l lines) waiting(yield func(*message) bool) {
	for _, behind := range l {
		for i := 0; behind != nil && i < behind.size; i++ {
			if !yield(behind.at(i)) {
				return
			}
		}
	}
}
