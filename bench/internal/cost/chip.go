package cost

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// ndrLaneGbps is the rate for which serdesArea is given.
	ndrLaneGbps = 106.25
	// smallPacket is the bytes for which a FIFO has a descriptor.
	smallPacket units.Bytes = 64
)

// Chip is a built-in switch, with what its cables and a run add to its settings.
type Chip struct {
	*sim.Switch
	Clock       units.Frequency
	CreditBlock units.Bytes // the least of its links
	Cabled      int         // ports
	CabledGbps  float64     // signalled by those ports together, in one direction

	Activity
}

// Activity is what a chip does in a second. The zero value is an idle chip.
type Activity struct {
	Received, Sent Flow
	Reread         Flow    // out of the input buffers, for further copies of multicast packets
	Combined       float64 // bytes that the aggregation engine takes into its arithmetic
	// Written and Read are the bytes of an organisation's own memories, in whole cells, by sim.MemoryKind.
	Written, Read [sim.CentralMemory + 1]float64
}

// read returns what leaves the input buffers.
func (a *Activity) read() Flow {
	return Flow{a.Received.Packets + a.Reread.Packets, a.Received.Bytes + a.Reread.Bytes}
}

// Of returns the cost of some chips, and that of each.
func (m *Model) Of(chips []Chip) (all *result.Cost, each []result.AreaPower) {
	all = &result.Cost{Process: string(m.Process), Coefficients: m.list(), Note: result.CostNote}
	for i := range chips {
		parts := m.parts(&chips[i])
		chip, from := parts.Total(), parts.All()
		for j, part := range all.Parts.All() {
			if chip.AreaMM2 > all.AreaMM2 {
				part.AreaMM2 = from[j].AreaMM2
			}
			if chip.PowerW > all.PowerW {
				part.PowerW = from[j].PowerW
			}
		}
		all.AreaPower = all.Parts.Total()
		all.TotalAreaMM2 += chip.AreaMM2
		all.TotalPowerW += chip.PowerW
		each = append(each, chip)
	}
	return all, each
}

// bill adds up the parts of one chip.
type bill struct {
	*Chip
	pricer
	result.CostParts
}

func (m *Model) parts(c *Chip) result.CostParts {
	b := &bill{Chip: c, pricer: pricer{&m.Values, c.Clock}}
	switch c.Organisation {
	case sim.FlatCrossbar:
		b.addCrossbar()
	case sim.BufferedCrosspoints:
		b.addCrosspoints()
	case sim.Tiled:
		b.addTiles()
	case sim.SharedMemory:
		b.addSharedMemory()
	}
	b.addReplayBuffers()
	b.addSerDes()
	b.addEngine()
	return b.CostParts
}

// addMemory returns the area that the memory takes with its descriptors.
func (b *bill) addMemory(m memory) (mm2 float64) {
	data, descriptors := b.data(m), b.descriptors(m)
	add(&b.Memory, data)
	add(&b.Descriptors, descriptors)
	return data.AreaMM2 + descriptors.AreaMM2
}

// addWires returns the area that the wires take.
func (b *bill) addWires(w wires) (mm2 float64) {
	cost := b.wiring(w)
	add(&b.Wiring, cost)
	return cost.AreaMM2
}

// addArbiters adds arbiters that each choose among some requests. One of them works for each packet.
func (b *bill) addArbiters(count, requests int, packets Flow) {
	each := float64(requests) * b.value[arbiterGates]
	add(&b.Arbiters, b.logic(gates{float64(count) * each, packets.Packets * each}))
}

// datapaths returns some buses that are each as wide as the datapath.
func (b *bill) datapaths(count int, moved Flow) buses {
	return buses{units.Bytes(count) * b.Datapath, moved}
}

// perPort returns a macro for each port, in which its VLs have buffers of these sizes and a queue each.
func (b *bill) perPort(sizes func(*sim.PortSettings) *[16]units.Bytes) memory {
	m := memory{macros: len(b.Ports), width: b.Datapath, readPorts: 1, unit: smallPacket}
	for _, port := range b.Ports {
		for _, size := range sizes(port) {
			m.size += size
			if size > 0 {
				m.queues++
			}
		}
	}
	return m
}

// addInputs adds the input buffers and their pools. Unless it is a FIFO, each VL of a port has some queues.
func (b *bill) addInputs(queues, readPorts int) {
	if b.FIFO {
		queues = 1
	}
	own := b.perPort(func(p *sim.PortSettings) *[16]units.Bytes { return &p.Input })
	for _, port := range b.Ports {
		own.size += port.Shared.Size
	}
	own.queues, own.readPorts, own.unit = own.queues*queues, readPorts, b.CreditBlock
	// The chip's pool has a bank for each port, and a network by which any port writes any bank. It takes its share of the bytes.
	pool := memory{macros: len(b.Ports), size: b.Shared.Size, width: b.Datapath, readPorts: readPorts, unit: b.CreditBlock}
	share := float64(pool.size) / float64(pool.size+own.size)
	own.written, own.read = b.Received.times(1-share), b.read().times(1-share)
	pool.written, pool.read = b.Received.times(share), b.read().times(share)
	b.addMemory(own)
	if pool.size > 0 {
		each := b.datapaths(len(b.Ports), pool.written)
		b.addWires(wires{blocks: 1, rows: each, columns: each, spans: b.addMemory(pool)})
	}
}

// egressQueues returns the memory behind the outputs.
func (b *bill) egressQueues() memory {
	m := b.perPort(func(p *sim.PortSettings) *[16]units.Bytes { return &p.Egress })
	m.written, m.read = b.Sent, b.Sent
	return m
}

// addReplayBuffers adds the buffers of link-level retransmission. They hold codewords, so they need no descriptors.
func (b *bill) addReplayBuffers() {
	m := memory{width: b.Datapath, readPorts: 1}
	for _, port := range b.Ports {
		if port.Replay > 0 {
			m.macros, m.size = m.macros+1, m.size+port.Replay
		}
	}
	m.written = b.Sent.times(min(1, float64(m.macros)/float64(max(b.Cabled, 1))))
	add(&b.Memory, b.data(m))
}

// addSerDes gives every port the mean rate of the cabled ones. Only those draw power, and an idle link draws as much as a busy one.
func (b *bill) addSerDes() {
	allGbps := b.CabledGbps * float64(len(b.Ports)) / float64(max(b.Cabled, 1))
	b.SerDes = result.AreaPower{AreaMM2: allGbps / ndrLaneGbps * b.value[serdesArea], PowerW: b.CabledGbps * 1e9 * b.value[serdesEnergy] * joulesPerPJ}
}

// addEngine adds the aggregation engine, which has a macro and an adder of its width for each port.
func (b *bill) addEngine() {
	e, ports := b.Aggregator, len(b.Ports)
	if e == nil {
		return
	}
	combined := Flow{Bytes: b.Combined}
	b.Aggregation = b.data(memory{macros: ports, size: e.Memory, width: e.Width, readPorts: 1, written: combined, read: combined})
	add(&b.Aggregation, b.logic(gates{float64(ports) * float64(e.Width) * b.value[combineGates], b.Combined * b.value[combineGates]}))
}
