package quantity

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Word processors turn the hyphen of a range into an en dash.
var hostRange = regexp.MustCompile(`^(\d+)(?:\s*[-\x{2013}]\s*(\d+))?$`)

// ParseHosts reads a set such as 3, 0-15, 0-3,8 or all, out of hosts 0 to
// count-1. The result is ascending, has no repeats and is not empty.
func ParseHosts(text string, count int) ([]int, error) {
	// reach[h] is one more than the last host of any range that starts at h.
	reach := make([]int, count)
	for part := range strings.SplitSeq(text, ",") {
		first, last, err := parseRange(strings.TrimSpace(part), count)
		if err != nil {
			return nil, err
		}
		reach[first] = max(reach[first], last+1)
	}
	var hosts []int
	end := 0
	for h := range count {
		end = max(end, reach[h])
		if h < end {
			hosts = append(hosts, h)
		}
	}
	return hosts, nil
}

func parseRange(text string, count int) (first, last int, err error) {
	if strings.EqualFold(text, "all") {
		return 0, count - 1, nil
	}
	ends := hostRange.FindStringSubmatch(text)
	if ends == nil {
		return 0, 0, refuse(text, "is not a host or a range of hosts", "write a set like 3, 0-15 or 0-3,8")
	}
	first, err = parseHost(ends[1], count)
	if err != nil || ends[2] == "" {
		return first, first, err
	}
	last, err = parseHost(ends[2], count)
	if err == nil && last < first {
		err = refuse(text, "runs backwards", fmt.Sprintf("write %d-%d", last, first))
	}
	return first, last, err
}

func parseHost(text string, count int) (int, error) {
	h, err := ParseCount(text)
	if err == nil && h >= int64(count) {
		err = &Error{fmt.Sprintf("host %d does not exist", h), fmt.Sprintf("use hosts 0 to %d", count-1)}
	}
	return int(h), err
}

// FormatHosts prints an ascending set with its runs as ranges.
func FormatHosts(hosts []int) string {
	var parts []string
	for i := 0; i < len(hosts); i++ {
		part, first := strconv.Itoa(hosts[i]), i
		for i+1 < len(hosts) && hosts[i+1] == hosts[i]+1 {
			i++
		}
		if i > first {
			part += "-" + strconv.Itoa(hosts[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
