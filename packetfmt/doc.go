// Package packetfmt reads and writes InfiniBand packets as they are on the wire.
//
// A data packet runs from the first byte of its LRH to the last of its VCRC:
//
//	LRH [GRH] BTH [extension headers] payload pad ICRC VCRC   transport packet
//	LRH [RWH] payload VCRC                                    raw packet
//
// [Packet.Decode] takes one apart, [Packet.Seal] builds a valid one, and
// [Packet.Append] writes the fields as they are, right or wrong. A switch needs
// less: [LRH.Decode], [CheckVCRC], [SetVL] and [SetFECN] work on the bytes alone.
// [FlowControl] is the link packet that carries credits.
//
// Fields have the specification's names. One that is narrower than its Go type
// is cut to its width on encoding, so a PSN or a credit count wraps by itself.
// Reserved bits are kept: whatever decodes is appended back byte for byte.
//
// No input makes the package panic. Decoding and CRC checks do not allocate,
// and neither does encoding into a slice with room.
package packetfmt
