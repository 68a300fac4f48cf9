// Package closedform holds the formulas that predict what a simulation does when packets do not contend:
//
//   - [Chip] and [Path]: the idle latency of a switch, and of a message across several;
//   - [CreditLoop]: the throughput that a buffer allows on a link, and the buffer that a throughput needs;
//   - [Loads] and [Hops]: what traffic asks of each link, by the forwarding tables;
//   - [PFCHeadroom]: the memory that Ethernet would need on the same link.
//
// They follow from docs/timing.md, and the tests compare them with simulation. Times are in nanoseconds.
package closedform
