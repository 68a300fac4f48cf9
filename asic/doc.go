// Package asic is the clocked switch chip: ports, input buffers, forwarding
// tables, crossbar and egress queues, cycle for cycle as docs/timing.md states.
//
// Build a Chip from a Preset, program its tables, Send packet bytes to its ports,
// clock it with Tick or RunTo, and Receive the bytes that come out. To drive it
// with synthetic traffic and get latency and throughput, use package bench.
package asic
