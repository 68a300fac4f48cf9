package hca

import (
	"sync"

	"github.com/ibchip/ibchip/asic/sim/packet"
)

// inbox holds what goes with the messages on their way to a host, because a packet's descriptor has no room for it.
// Senders on other goroutines put each one in as its last packet leaves, so it is there when that arrives.
type inbox[T any] struct {
	mutex    sync.Mutex
	messages map[envelope]T
}

type envelope struct {
	from  peer
	psn   uint32
	reply bool
}

func envelopeOf(sender int32, last *packet.Packet) envelope {
	return envelope{peer{sender, last.QP}, last.PSN, last.Flags&packet.Reply != 0}
}

func (b *inbox[T]) put(sender int32, last *packet.Packet, m T) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.messages == nil {
		b.messages = map[envelope]T{}
	}
	b.messages[envelopeOf(sender, last)] = m
}

func (b *inbox[T]) take(last *packet.Packet) T {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	key := envelopeOf(last.Source, last)
	m := b.messages[key]
	delete(b.messages, key)
	return m
}
