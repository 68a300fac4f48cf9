package capture

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode"

	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/internal/erf"
)

// linkType says what the records of a file or interface hold.
type linkType uint16

const (
	carriesERF  linkType = 197
	carriesBare linkType = 247
)

var errEthernet = errors.New("this is an Ethernet capture, not native InfiniBand; " +
	"RoCE packets have no LRH or VCRC, so open it in Wireshark, or record an InfiniBand port with ibdump")

func (l linkType) check() error {
	kind := "another kind of network"
	switch l {
	case carriesERF, carriesBare:
		return nil
	case 1:
		return errEthernet
	case 0, 108:
		kind = "a loopback interface"
	case 12, 101, 228, 229:
		kind = "raw IP"
	case 113, 276:
		kind = `Linux "cooked" frames, as from tcpdump -i any`
	case 242:
		kind = "IP over InfiniBand, without the InfiniBand headers"
	}
	return fmt.Errorf("this is a capture of %s (link type %d); "+
		"native InfiniBand has link type 197 or 247, as ibdump records it", kind, l)
}

// unwrap finds the packet in a record's stored bytes. It reports false for the
// ERF records that hold none. Time is left zero unless an ERF header gives it.
func (in *input) unwrap(link linkType, stored []byte, length uint32) (Record, bool, error) {
	if err := link.check(); err != nil {
		return Record{}, false, err
	}
	if link == carriesBare {
		n := max(int(min(length, math.MaxInt32)), len(stored))
		return Record{Data: stored, Length: n, Link: n == packetfmt.FlowControlLength}, true, nil
	}
	var header erf.Header
	rest, err := header.Decode(stored)
	if err != nil {
		return Record{}, false, in.damaged("%v", err)
	}
	switch header.Type {
	case erf.TypeData, erf.TypeLink:
	case 27, 48: // metadata and padding
		return Record{}, false, nil
	case 2, 11, 16, 20:
		return Record{}, false, errEthernet
	default:
		return Record{}, false, fmt.Errorf("the record at offset %d has ERF type %d, not InfiniBand's 21 or 25; "+
			"keep only InfiniBand with tshark -Y infiniband -w", in.start, header.Type)
	}
	record := Record{Interface: int(header.Flags & 3), Link: header.Type == erf.TypeLink}
	record.Data, record.Length = header.Packet(rest)
	if header.Timestamp != 0 {
		record.Time = header.Time()
	}
	return record, true, nil
}

// notCapture names a file by its first bytes.
func notCapture(head []byte) error {
	kind, remedy := "data of an unknown kind", "give a file from ibdump, Wireshark or ibchip run --pcap"
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case len(head) == 0:
		kind = "empty"
	case starts("PK\x03\x04"), len(head) > 262 && string(head[257:262]) == "ustar":
		kind, remedy = "a zip or tar archive", "extract the capture first"
	case starts("\x28\xb5\x2f\xfd"), starts("\xfd7zXZ"), starts("BZh"), starts("\x04\x22\x4d\x18"), starts("\x1f\x8b"):
		kind, remedy = "compressed with zstd, xz, bzip2 or lz4, or gzipped twice", "decompress it first"
	case starts("\x7fELF"):
		kind = "a program"
	case starts("\xff\xfe"), starts("\xfe\xff"),
		!bytes.ContainsFunc(head, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		kind = "text"
	case len(head) >= erf.HeaderSize && (head[8]&0x7F == erf.TypeData || head[8]&0x7F == erf.TypeLink):
		kind, remedy = "probably a bare ERF file", "convert it with editcap -F nsecpcap"
	}
	return fmt.Errorf("not a pcap or pcapng capture: it is %s; %s", kind, remedy)
}
