// Package capture reads and writes files of InfiniBand packets, in the forms that
// Wireshark and ibdump use.
//
// [Reader] takes pcap and pcapng in either byte order, gzipped or not, with link
// type 197 (ERF) or 247 (bare InfiniBand). It streams, and keeps one record in
// memory. It refuses a record or pcapng block of more than 16 MiB, a file with
// more than 262,144 interfaces, and an interface name of more than 256 bytes.
//
// The containers are parsed here because gopacket's readers give no offset for a
// cut file, and allocate whatever a damaged length field asks for.
package capture
