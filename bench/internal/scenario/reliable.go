package scenario

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxWindow is a quarter of all PSNs, so that an old packet is never taken for a new one.
const MaxWindow = 1 << 22

// Reliable is the settings of all reliable connections. Its table of keys says what the fields mean.
type Reliable struct {
	Timeout    units.Duration // 0 is never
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
		schema.Of("timeout", &r.Timeout, timeout(),
			"How long a requester waits without progress before it sends again. A bare number is a [code](reliable.md#the-time-out) of the verbs, 0 to 31; the default is about 14").Default("67ms"),
		schema.Of("retries", &r.Retries, schema.Count(0, 7), "Time-outs and NAKs in a row, without progress, that a connection survives").Default("7"),
		schema.Of("ack_every", &r.AckEvery, schema.Count(1, MaxWindow), "Every so many packets of a message ask for an ACK, and so does its last").Default("16"),
		schema.Of("window", &r.Window, schema.Count(1, MaxWindow), "Packets of sends and writes that a connection may have unacknowledged").Default("4096"),
		schema.Of("outstanding_reads", &r.Reads, schema.Count(1, 255), "Reads that a connection may have unanswered").Default("16"),
		schema.Of("first_psn", &r.FirstPSN, schema.Count[uint32](0, max24), "The PSN with which each connection starts"),
		schema.Of("out_of_order", &r.OutOfOrder, schema.Flag, "Receivers keep packets that come early, as adapters made for adaptive routing do").
			Otherwise("As `fabric.adaptive`").Version1("false"),
	}
}

// timeout is a time with its unit, or a code of the verbs API.
func timeout() schema.Kind[units.Duration] {
	const unit, lastCode = 4096 * units.Nanosecond, 31
	time := schema.TimeOr(never, unit<<lastCode)
	return time.Accepting(schema.Between("integer", 0, lastCode)).ReadBy(func(v schema.Value) units.Duration {
		code, err := quantity.ParseCount(v.Text())
		switch {
		case err != nil:
			return time.Read(v)
		case code < 0 || code > lastCode:
			v.Fail(quantity.Quote(v.Text())+" has no unit, and is no code", fmt.Sprintf("write a time such as 50us, or a code from 0 to %d", lastCode))
		case code == 0:
			return 0
		}
		return unit << code
	})
}

func readReliable(v schema.Value, adaptive bool) *Reliable {
	r := &Reliable{OutOfOrder: adaptive}
	r.keys().Read(v)
	return r
}
