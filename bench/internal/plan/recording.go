package plan

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

// Limits of a capture, which is held in memory.
const (
	maxCaptureSize    = 2 * units.GiB // of the file, and of its records once unpacked
	maxCaptureRecords = 10_000_000
	// Idle time costs nothing, so a capture may last longer than scenario.MaxTime.
	maxReplaySpan = time.Hour
)

// outSuffix ends the name of an interface on which ibchip records what leaves a switch port.
const outSuffix = ":out"

// A recording is the packets of a capture that can be replayed. It never changes once read.
type recording struct {
	packets               []Listed // by time
	span                  time.Duration
	sources, destinations map[units.LID]bool
	warnings              []remark
}

type remark struct{ problem, remedy string }

// readRecording returns the capture of a replay.
func readRecording(t *Traffic, cache *Cache) *recording {
	v := t.Where.Get("replay")
	r := cache.captures.get(t.File, every, func() *recording {
		r := &recording{sources: map[units.LID]bool{}, destinations: map[units.LID]bool{}}
		err := r.open(t.File)
		if err != nil {
			failIfUnreadable(v, t.File, "capture", err)
			problem, remedy, _ := strings.Cut(err.Error(), "; ")
			v.Fail(strconv.Quote(t.File)+": "+problem, cmp.Or(remedy, "give a pcap or pcapng file of InfiniBand packets"))
		}
		return r
	})
	for _, w := range r.warnings {
		v.Warn(w.problem, w.remedy)
	}
	if !t.Replay.BackToBack && r.span > maxReplaySpan {
		v.Fail(fmt.Sprintf("the capture spans %.0fs, and the limit at recorded times is %.0fs", r.span.Seconds(), maxReplaySpan.Seconds()),
			"use timing: back-to-back, or cut it with editcap -A and -B")
	}
	return r
}

func tooLarge() error {
	return fmt.Errorf("it is beyond the limit of %s or %d records; split it with editcap -c", quantity.FormatSize(maxCaptureSize), maxCaptureRecords)
}

func (r *recording) open(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file; save the capture to a file, and name that")
	case units.Bytes(info.Size()) > maxCaptureSize:
		return tooLarge()
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	reader, err := capture.NewReader(f)
	if err != nil {
		return err
	}
	return r.read(reader)
}

// The reasons to skip a record, in the order in which they apply.
const (
	leaving = iota
	flowControl
	snapped
	unsendable
)

var skipRemarks = [...]remark{
	leaving:     {"that left a switch port, since only what went in is replayed", "capture the in direction alone to leave them out"},
	flowControl: {"of flow control, since the links make their own", "capture without them"},
	snapped:     {"that the capture cut short", "capture whole packets"},
	unsendable:  {fmt.Sprintf("of under %d or over %d bytes, which no link can send", frame.Shortest, sim.MaxPacket), "look at them with ibchip decode"},
}

func (r *recording) read(reader *capture.Reader) error {
	var (
		skipped [len(skipRemarks)]int
		times   []time.Time
		size    units.Bytes
		named   bool
	)
	for records := 1; ; records++ {
		record, err := reader.Next()
		if cut := (*capture.TruncatedError)(nil); errors.As(err, &cut) {
			r.warnings = append(r.warnings, remark{
				fmt.Sprintf("the capture is cut short in the record at byte %d, so only the whole packets before that are replayed", cut.Offset),
				"copy or capture it again for the rest",
			})
			break
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		size += units.Bytes(len(record.Data))
		if size > maxCaptureSize || records > maxCaptureRecords {
			return tooLarge()
		}
		named = named || record.InterfaceName != ""
		reason, skip := r.add(&record)
		if skip {
			skipped[reason]++
		} else {
			times = append(times, record.Time)
		}
	}
	for reason, n := range skipped {
		if why := skipRemarks[reason]; n != 0 {
			r.warnings = append(r.warnings, remark{"it skips " + counted(n, "record") + " " + why.problem, why.remedy})
		}
	}
	switch {
	case len(r.packets) != 0:
		r.date(times)
		if !named && times[0].UTC().Year() == 1970 {
			r.warnOfRepeats()
		}
		return nil
	case len(r.warnings) != 0:
		return fmt.Errorf("no packet is left to replay: %s; %s", r.warnings[0].problem, r.warnings[0].remedy)
	}
	return errors.New("it has no packets; give a capture that has some")
}

// add keeps a record's packet, or says why not.
func (r *recording) add(record *capture.Record) (reason int, skip bool) {
	switch {
	case strings.HasSuffix(record.InterfaceName, outSuffix):
		return leaving, true
	case record.Link:
		return flowControl, true
	case record.Length > len(record.Data):
		return snapped, true
	}
	p, err := frame.Describe(record.Data)
	if err != nil {
		return unsendable, true
	}
	r.packets = append(r.packets, Listed{Packet: p})
	r.sources[p.SLID], r.destinations[p.DLID] = true, true
	return 0, false
}

// warnOfRepeats is for what may be a simulated run in classic pcap, which cannot
// say whether a packet went in or came out.
func (r *recording) warnOfRepeats() {
	seed, seen := maphash.MakeSeed(), map[uint64]bool{}
	for i := range r.packets {
		b := r.packets[i].Packet.Raw.Bytes
		seen[maphash.Bytes(seed, b[1:len(b)-2])] = true // a switch changes the VL and the VCRC
	}
	if repeats := len(r.packets) - len(seen); repeats != 0 {
		r.warnings = append(r.warnings, remark{
			fmt.Sprintf("it repeats %d of its %d packets, as a .pcap of both directions does, and the repeats are sent too", repeats, len(r.packets)),
			"to send only what went in, capture to .pcapng or with --pcap-direction in",
		})
	}
}

// date counts the packets' times from the earliest, and sorts the packets by them.
func (r *recording) date(times []time.Time) {
	var first time.Time
	undated := 0
	for _, t := range times {
		if t.IsZero() {
			undated++
		} else if first.IsZero() || t.Before(first) {
			first = t
		}
	}
	var at time.Duration
	for i, t := range times {
		if !t.IsZero() {
			at = t.Sub(first)
		}
		// Picoseconds run out after 106 days. Such a capture can only go back to back, where order is all that counts.
		r.packets[i].At = units.Duration(min(at, 100*24*time.Hour)) * units.Nanosecond
		r.span = max(r.span, at)
	}
	slices.SortStableFunc(r.packets, func(a, b Listed) int { return cmp.Compare(a.At, b.At) })
	if undated != 0 {
		r.warnings = append(r.warnings, remark{
			"the capture gives no time to " + counted(undated, "packet") + ", so each takes that of the packet before", "use timing: back-to-back if times do not matter",
		})
	}
}
