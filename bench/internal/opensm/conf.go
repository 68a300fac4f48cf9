// Package opensm reads OpenSM's configuration files, and works out what OpenSM would program from them.
package opensm

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSize is the limit of either file, unpacked.
const MaxSize = 16 * units.MiB

// Conf is an opensm.conf.
type Conf struct {
	Routing  Routing
	QoS      bool // without it, OpenSM programs no table
	Warnings []string

	file     string
	maxOpVLs int // a code; see vlsOfCode
	settings map[string]setting
}

type setting struct {
	key     string
	numbers []uint64
	line    int
}

var (
	keyWord = regexp.MustCompile(`^[A-Za-z]\w*$`)
	qosKey  = regexp.MustCompile(`^qos_(?:(?:ca|swe|sw0|rtr)_)?(high_limit|vlarb_high|vlarb_low|sl2vl|max_vls)$`)
	tidy    = regexp.MustCompile(`^(?:0[xX][[:xdigit:]]+|0|[1-9]\d*)(?:[,:]\s*(?:0[xX][[:xdigit:]]+|0|[1-9]\d*))*,?$`)
)

type confReader struct {
	lines.File
	conf    *Conf
	seen    map[string]int // the line of each QoS key
	others  []string
	entries map[string][]entry // by key: the lines that no part has taken yet
}

// entry is a line of the file.
type entry struct {
	key, value string
	line       int
}

// take returns the lines of a key, and marks it as read.
func (cr *confReader) take(key string) []entry {
	entries := cr.entries[key]
	delete(cr.entries, key)
	return entries
}

var routingKeys = []string{"routing_engine", "lmc", "root_guid_file", "io_guid_file", "cn_guid_file", "lfts_file", "max_reverse_hops", "connect_roots"}

// ReadConf reads the QoS keys of an opensm.conf. As in OpenSM, a bad value is a warning.
func ReadConf(name string, r io.Reader) (*Conf, error) {
	c := &Conf{file: name, maxOpVLs: len(vlsOfCode) - 1, settings: map[string]setting{}}
	cr := &confReader{File: lines.File{Name: name}, conf: c, seen: map[string]int{}, entries: map[string][]entry{}}
	if err := cr.Each(r, MaxSize, cr.line); err != nil {
		return nil, err
	}
	if len(cr.seen)+len(cr.entries) == 0 {
		return nil, cr.ErrorAt(0, "no QoS key found; an opensm.conf has lines such as \"qos TRUE\" and \"qos_sl2vl 0,1,...\"")
	}
	c.Routing = cr.routing()
	if !c.QoS && len(cr.seen) > 0 {
		cr.WarnAt(cr.seen["qos"], "QoS is off, so OpenSM programs no table unless it is started with -Q; write \"qos TRUE\"")
	}
	if n := len(cr.others); n > 0 {
		cr.WarnAt(0, "only QoS tables and max_op_vls are read; other keys, such as %s, are not (%d in all)", strings.Join(cr.others[:min(n, 3)], ", "), n)
	}
	c.Warnings = cr.Warnings()
	return c, nil
}

func (cr *confReader) line(line string) error {
	text, _, _ := strings.Cut(line, "#")
	fields := strings.Fields(text)
	if err := cr.CheckUTF8(text); err != nil || len(fields) == 0 {
		return err
	}
	key := fields[0]
	value := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), key))
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : n-1]
	}
	table := qosKey.FindStringSubmatch(key)
	switch {
	case !keyWord.MatchString(key) || len(key) > 64:
		cr.Skip(line)
		return nil
	case slices.Contains(routingKeys, key):
		cr.entries[key] = append(cr.entries[key], entry{key, value, cr.Line})
		return nil
	case table == nil && key != "qos" && key != "max_op_vls":
		cr.other(key, value)
		return nil
	}
	if earlier := cr.seen[key]; earlier != 0 {
		cr.Warnf("%s is also set on line %d; the later line wins", key, earlier)
	}
	cr.seen[key] = cr.Line
	switch key {
	case "qos":
		cr.conf.QoS = value == "TRUE"
		if !cr.conf.QoS && value != "FALSE" {
			cr.Warnf("OpenSM reads %s as FALSE; only TRUE, in capitals, is true", quantity.Quote(value))
		}
	case "max_op_vls":
		cr.maxOpVLs(value)
	default:
		cr.table(key, table[1], value)
	}
	return nil
}

func (cr *confReader) other(key, value string) {
	switch {
	case strings.HasPrefix(strings.ToLower(key), "qos") && key != "qos_policy_file", strings.HasPrefix(key, "max_op"):
		cr.Warnf("OpenSM does not know the key %s, and ignores it", key)
	case key == "congestion_control" && value == "TRUE":
		cr.Warnf("congestion_control and the cc_ keys are not taken from this file; set congestion_control in the scenario")
	case changesLifetime(key, value):
		cr.Warnf("%s %s is not taken from this file; set chip.lifetimes in the scenario, where code n is 4.096us times 2^n", key, quantity.Quote(value))
	default:
		cr.others = append(cr.others, key)
	}
}

// usualLifetimes is OpenSM's defaults. They are longer than nearly any run, so only another value gets a warning.
var usualLifetimes = map[string]uint64{
	"packet_life_time": 18, "head_of_queue_lifetime": 18, "leaf_head_of_queue_lifetime": 16, "vl_stall_count": 7, "leaf_vl_stall_count": 7,
}

func changesLifetime(key, value string) bool {
	usual, known := usualLifetimes[key]
	code, _ := number(value)
	return known && code != usual
}

func (cr *confReader) maxOpVLs(value string) {
	most := len(vlsOfCode) - 1
	code, rest := number(value)
	if rest != "" || code < 1 || code > uint64(most) {
		cr.Warnf("max_op_vls is a code from 1 to 5, for 1, 2, 4, 8 or 15 VLs; OpenSM takes %s as 5", quantity.Quote(value))
		code = uint64(most)
	}
	cr.conf.maxOpVLs = int(code)
}

func (cr *confReader) table(key, what, value string) {
	delete(cr.conf.settings, key)
	if value == "(null)" || what == "high_limit" && value == "-1" {
		return
	}
	// OpenSM takes any one character between numbers, and 0 where it finds none.
	var numbers []uint64
	for rest := value; rest != "" && len(numbers) <= 2*MaxArbEntries; {
		var n uint64
		n, rest = number(rest)
		numbers, rest = append(numbers, n), rest[min(1, len(rest)):]
	}
	switch {
	case value == "":
		cr.Warnf("%s has no value, and counts as unset", key)
		return
	case what == "max_vls":
		if value != "0" && value != "15" {
			cr.Warnf("%s has no effect in OpenSM; max_op_vls limits the VLs", key)
		}
		return
	case what == "high_limit":
		if _, rest := number(value); rest != "" || numbers[0] > 255 {
			cr.Warnf("%s must be from 0 to 255; %s counts as unset", key, quantity.Quote(value))
			return
		}
	case what == "sl2vl":
		cr.checkSL2VL(key, numbers)
	default:
		cr.checkArb(key, numbers, value)
	}
	if !tidy.MatchString(value) {
		cr.Warnf("%s is not in plain numbers; OpenSM reads it as %v", key, numbers[:min(len(numbers), 32)])
	}
	cr.conf.settings[key] = setting{key, numbers, cr.Line}
}

func (cr *confReader) checkSL2VL(key string, vls []uint64) {
	if len(vls) < sls {
		cr.Warnf("%s lists %d of the 16 SLs; the rest go to VL 0", key, len(vls))
	} else if len(vls) > sls {
		cr.Warnf("%s lists more than 16 SLs; the rest are ignored", key)
	}
	if i := slices.IndexFunc(vls, func(vl uint64) bool { return vl > 15 }); i >= 0 {
		cr.Warnf("%s has VL %d, which becomes %d", key, vls[i], vls[i]&15)
	}
}

func (cr *confReader) checkArb(key string, numbers []uint64, value string) {
	if len(numbers) <= 2*MaxArbEntries && len(numbers) != 2*strings.Count(value, ":") {
		cr.Warnf("%s is not all VL:weight pairs; OpenSM pairs the numbers as they come", key)
	}
	for i, n := range numbers {
		if i%2 == 0 && n > 14 {
			cr.Warnf("%s has VL %d, which becomes %d", key, n, n%15)
		} else if n > 255 {
			cr.Warnf("%s has the weight %d, which becomes %d", key, n, uint8(n))
		}
	}
}
