// Package iblayers teaches gopacket InfiniBand. Importing it registers link types
// 197 (ERF) and 247, so that a program that reads captures needs no other change.
//
// Every layer is a DecodingLayer and a SerializableLayer, with its fields in
// Header. A trailer belongs to the header that announces it: the VCRC to [LRH],
// the pad and the ICRC to [BTH]. Serialized without options, decoded layers give
// back the bytes that they came from. FixLengths and ComputeChecksums work out
// the lengths, the pad and the CRCs, and change the layers' length fields.
//
// Decoding checks no CRC of a data packet: see [LRH.CheckCRCs]. A packet that is
// snapped or malformed ends after its LRH, with an error layer. For decoding
// without allocation, use [Stack].
package iblayers
