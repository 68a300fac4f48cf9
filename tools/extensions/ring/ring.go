// Package ring is an example of a workload: a token that goes round the hosts of a traffic entry.
//
//	traffic: [{workload: ring, from: 0-3, to: 0-3, params: {laps: 10, size: 4096}}]
package ring

import (
	"errors"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/workload"
)

func init() { workload.Register("ring", newHost) }

// host is one member of the ring. It shares nothing with the others.
type host struct {
	workload.OpenLoop // for Sent, which it does not need

	next     int // the host to which it passes the token
	size     sim.Bytes
	hasToken bool
	toSend   int
	toGet    int
}

func newHost(c workload.Config) (*host, error) {
	params := struct {
		Laps int       `json:"laps"`
		Size sim.Bytes `json:"size"`
	}{Laps: 1, Size: 64}
	if err := c.Decode(&params); err != nil {
		return nil, err
	}
	if params.Laps < 1 || params.Size < 1 {
		return nil, errors.New("laps and size must be at least 1")
	}
	if !slices.Equal(c.From, c.To) {
		return nil, errors.New("from and to must be the same hosts")
	}
	place := slices.Index(c.From, c.Host)
	return &host{
		next: c.From[(place+1)%len(c.From)], size: params.Size,
		hasToken: place == 0, toSend: params.Laps, toGet: params.Laps,
	}, nil
}

func (h *host) Next(now sim.Tick) (workload.Message, sim.Tick) {
	if !h.hasToken || h.toSend == 0 {
		return workload.Message{}, workload.Never
	}
	h.hasToken = false
	h.toSend--
	return workload.Message{To: h.next, Size: h.size}, now
}

func (h *host) Received(workload.Message, sim.Tick) {
	h.hasToken = true
	h.toGet--
}

func (h *host) Done() bool { return h.toSend == 0 && h.toGet == 0 }
