package process

import "github.com/ibchip/ibchip/internal/units"

// Work is what a process has spent on the messages that have left its host, and on reducing.
type Work struct {
	Messages   int64 // other than those of handshakes
	Handshakes int64 // those of them that waited for one
	Posts      int64 // all messages, with requests to send and their answers

	Posting           units.Tick // and completing
	Copying, Reducing units.Tick
	// Lead adds up how long the Messages would take from the CPU to the wire, if they had no handshake and nothing were in their way.
	Lead units.Tick
}
