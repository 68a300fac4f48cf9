package scenario

import (
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxWindow is a quarter of all PSNs, so that an old packet is never taken for a new one.
const MaxWindow = 1 << 22

// Reliable is the settings of all reliable connections. Its table of keys says what the fields mean.
type Reliable struct {
	Timeout    units.Duration
	Retries    int
	AckEvery   int
	Window     int
	Reads      int
	FirstPSN   uint32
	OutOfOrder bool
}

func (r *Reliable) keys() schema.Keys {
	return schema.Keys{
		// The default is long because a packet of a large incast waits for milliseconds.
		schema.Of("timeout", &r.Timeout, schema.Time(units.Nanosecond, 5*units.Second),
			"How long a requester waits without progress before it sends again. The default is about code 14 of the verbs").Default("67ms"),
		schema.Of("retries", &r.Retries, schema.Count(0, 7), "Time-outs and NAKs in a row, without progress, that a connection survives").Default("7"),
		schema.Of("ack_every", &r.AckEvery, schema.Count(1, MaxWindow), "Every so many packets of a message ask for an ACK, and so does its last").Default("16"),
		schema.Of("window", &r.Window, schema.Count(1, MaxWindow), "Packets of sends and writes that a connection may have unacknowledged").Default("4096"),
		schema.Of("outstanding_reads", &r.Reads, schema.Count(1, 255), "Reads that a connection may have unanswered").Default("16"),
		schema.Of("first_psn", &r.FirstPSN, schema.Count[uint32](0, max24), "The PSN with which each connection starts"),
		schema.Of("out_of_order", &r.OutOfOrder, schema.Flag, "Receivers keep packets that come early, as adapters made for adaptive routing do").
			Otherwise("As `fabric.adaptive`").Version1("false"),
	}
}

func readReliable(v schema.Value, adaptive bool) *Reliable {
	r := &Reliable{OutOfOrder: adaptive}
	r.keys().Read(v)
	return r
}
