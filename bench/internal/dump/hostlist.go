package dump

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxHostName = 255

var (
	errLongList = errors.New("the list is too long")

	hostItem  = pattern(`^[\s,]*((?:[^\s,\[\]]|\[[^\[\]]*\])+)[\s,]*`)
	hostRange = pattern(`^\s*(\d{1,18})(?:-(\d{1,18}))?\s*$`)
)

// expandHosts returns the names in one of Slurm's hostlist expressions, such as rack[1-2]n[01-03,07],login.
// More than limit names give errLongList.
func expandHosts(list string, limit int) (names []string, err error) {
	for list != "" {
		m := hostItem().FindStringSubmatch(list)
		if m == nil {
			return nil, errors.New("its brackets do not pair up")
		}
		more, err := expandItem(m[1], limit-len(names))
		if err != nil {
			return nil, err
		}
		names, list = append(names, more...), list[len(m[0]):]
	}
	return names, nil
}

// expandItem expands each pair of brackets in one name. The last varies fastest.
func expandItem(item string, limit int) ([]string, error) {
	names := []string{""}
	for item != "" {
		prefix, rest, bracket := strings.Cut(item, "[")
		numbers := []string{""}
		item = ""
		if bracket {
			var ranges string
			var err error
			ranges, item, _ = strings.Cut(rest, "]")
			if numbers, err = expandRanges(ranges, limit); err != nil {
				return nil, err
			}
		}
		if len(names)*len(numbers) > limit {
			return nil, errLongList
		}
		var longer []string
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+prefix+number)
			}
		}
		names = longer
		if len(names[0]) > maxHostName {
			return nil, fmt.Errorf("a name is longer than %d bytes", maxHostName)
		}
	}
	return names, nil
}

// expandRanges pads each number to the width of its range's first.
func expandRanges(ranges string, limit int) (numbers []string, err error) {
	for text := range strings.SplitSeq(ranges, ",") {
		m := hostRange().FindStringSubmatch(text)
		if m == nil {
			return nil, errors.New("brackets hold only numbers and ranges")
		}
		first, _ := strconv.ParseInt(m[1], 10, 64) // 18 digits fit
		last := first
		if m[2] != "" {
			last, _ = strconv.ParseInt(m[2], 10, 64)
		}
		switch {
		case last < first:
			return nil, errors.New("a range runs backwards")
		case last-first >= int64(limit-len(numbers)):
			return nil, errLongList
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(m[1]), n))
		}
	}
	return numbers, nil
}
