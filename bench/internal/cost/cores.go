package cost

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// This file says what each organisation is built of, from the input buffers to the egress queues.

// addCrossbar adds a flat crossbar. It has a row for each read port, and each iteration has an arbiter for every row and every column.
func (b *bill) addCrossbar() {
	ports, read := len(b.Ports), b.read()
	rows := ports * b.ReadPorts
	b.addInputs(ports, b.ReadPorts)
	b.addWires(wires{blocks: 1, rows: b.datapaths(rows, read), columns: b.datapaths(ports, b.Sent)})
	for range b.Iterations {
		b.addArbiters(ports, rows, b.Sent)
		b.addArbiters(rows, ports, read)
	}
	b.addMemory(b.egressQueues())
}

// addCrosspoints adds a macro for each crosspoint, and a bus for each input and each output, which must reach them all.
func (b *bill) addCrosspoints() {
	ports := len(b.Ports)
	b.addInputs(ports, 1)
	b.addBuses(b.addMemory(b.buffers(sim.CrosspointBuffer, false)), ports)
	b.addMemory(b.egressQueues())
}

// addTiles adds row and column buffers, and the sub-crossbars between them. All of those lie among the row and column buses.
func (b *bill) addTiles() {
	ports, size := len(b.Ports), b.Tiles.Size
	across, inputs := ports/size, size*b.DataVLs() // the tiles of a row, and the inputs of a sub-crossbar
	b.addInputs(across, 1)
	rows, columns := b.buffers(sim.RowBuffer, true), b.buffers(sim.ColumnBuffer, false)
	tiles := b.addMemory(rows) + b.addMemory(columns) +
		b.addWires(wires{blocks: across * across, rows: b.datapaths(inputs, b.read()), columns: b.datapaths(size, b.Sent)})
	b.addArbiters(across*ports, inputs, b.Sent)
	b.addBuses(tiles, across)
	b.addMemory(b.egressQueues())
}

// addBuses adds a bus for each input and each output. They span some mm², and each chooses among some buffers of every VL.
func (b *bill) addBuses(spans float64, buffers int) {
	ports := len(b.Ports)
	b.addWires(wires{blocks: 1, rows: b.datapaths(ports, b.read()), columns: b.datapaths(ports, b.Sent), spans: spans})
	b.addArbiters(ports, buffers*b.DataVLs(), b.read())
	b.addArbiters(ports, buffers*b.DataVLs(), b.Sent)
}

// buffers returns the FIFOs of one kind. Those in one place share a macro, unless each data VL must be read apart.
func (b *bill) buffers(kind sim.MemoryKind, apart bool) memory {
	m := memory{
		width: b.Datapath, readPorts: 1, unit: max(b.Cell, smallPacket),
		written: Flow{b.Sent.Packets, b.Written[kind]}, read: Flow{b.Sent.Packets, b.Read[kind]},
	}
	for _, some := range b.Memories() {
		if some.Kind == kind {
			m.macros, m.queues, m.size = some.Count, m.queues+some.Count, m.size+units.Bytes(some.Count)*some.Size
		}
	}
	if apart {
		m.macros *= b.DataVLs()
	}
	return m
}

// addSharedMemory adds banks that are a cell wide, and hold the egress queues' reserves and the pool.
// One network lets any input write any bank, and another lets any output read it.
func (b *bill) addSharedMemory() {
	ports := len(b.Ports)
	b.addInputs(ports, 1)
	inCells := func(bytes float64) Flow { return Flow{bytes / float64(b.Cell), bytes} } // each cell has a descriptor, which links it to the next
	m := memory{
		macros: b.Banks, size: b.Memories()[0].Size, width: b.Cell, readPorts: 1, unit: b.Cell,
		written: inCells(b.Written[sim.CentralMemory]), read: inCells(b.Read[sim.CentralMemory]),
	}
	for _, port := range b.Ports {
		for _, reserve := range port.Egress {
			if reserve > 0 {
				m.size, m.queues = m.size+b.InCells(reserve), m.queues+1
			}
		}
	}
	banks := b.addMemory(m)
	for _, way := range [][2]Flow{{b.read(), m.written}, {b.Sent, m.read}} {
		atPorts, atBanks := way[0], way[1]
		b.addWires(wires{blocks: 1, rows: b.datapaths(ports, atPorts), columns: buses{units.Bytes(b.Banks) * b.Cell, atBanks}, spans: banks})
		b.addArbiters(b.Banks, ports, atBanks)
	}
	b.addArbiters(ports*b.DataVLs(), ports, b.Sent) // each queue admits one input at a time
}
