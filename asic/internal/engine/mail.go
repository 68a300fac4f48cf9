package engine

import "github.com/ibchip/ibchip/internal/units"

// What crosses a cable between chips is copied to a mailbox, which the far chip reads in the next turn.

// address is a port of a chip.
type address struct {
	node  int32
	index uint8
}

// mailbox holds what one worker's chips sent to one chip in one turn. In each, in is the port of arrival.
type mailbox struct {
	packets []transit
	updates []update
}

// outbox is a worker's mailboxes, with what the running chip has sent so far.
// That is posted in one go, so that the misses on the mailboxes overlap.
type outbox struct {
	mail [2][]mailbox // by parity and receiving chip

	sentPackets []*cell
	sentUpdates []update
}

// post moves what a chip has sent to other chips into their mailboxes.
func (w *worker) post(c *chip, parity int) {
	mail, first := w.mail[parity], w.mailAt
	for _, cell := range w.sentPackets {
		t := &cell.Value
		to := c.peers[t.out]
		t.in, first = to.index, min(first, t.due)
		mail[to.node].packets = append(mail[to.node].packets, *t)
		c.cells.put(cell)
	}
	for _, u := range w.sentUpdates {
		to := c.peers[u.in]
		u.in, first = to.index, min(first, u.due)
		mail[to.node].updates = append(mail[to.node].updates, u)
	}
	w.sentPackets, w.sentUpdates, w.mailAt = w.sentPackets[:0], w.sentUpdates[:0], first
}

func (w *worker) hasMail(node int32, parity int) bool {
	for _, sender := range w.all {
		if box := &sender.mail[parity][node]; len(box.packets)+len(box.updates) != 0 {
			return true
		}
	}
	return false
}

// deliverMail puts a chip's mail on the wires towards its ports.
func (w *worker) deliverMail(c *chip, parity int) {
	for _, sender := range w.all {
		box := &sender.mail[parity][c.node]
		for i := range box.packets {
			cell := c.cells.get()
			cell.Value = box.packets[i]
			c.expect(cell)
			if dlid := cell.Value.DLID; int(dlid) < len(c.config.LFT) {
				w.prefetched += byte(c.config.LFT[dlid])
			}
		}
		for _, u := range box.updates {
			c.expectUpdate(&c.ports[u.in], u)
		}
		box.packets, box.updates = box.packets[:0], box.updates[:0]
	}
}

// earliest is the bound that a link's delay sets: what is sent in one cycle is seen no fewer cycles later.
// Using more of it would gain nothing, and put packets beyond the wheel.
func earliest(delay units.Tick) units.Cycle { return min(delay.Cycle()+1, wheelSize/4) }
