package opensm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// anyPort is the prefix of the keys that serve where a class has none of its own.
const anyPort Class = "qos_"

var tidy = regexp.MustCompile(`^(?:0[xX][[:xdigit:]]+|0|[1-9]\d*)(?:[,:]\s*(?:0[xX][[:xdigit:]]+|0|[1-9]\d*))*,?$`)

// qos reads the keys behind Conf.Port.
func (cr *confReader) qos(c *Conf) {
	on := take(cr, "qos", false, flag)
	c.QoS, c.maxOpVLs = on.Value, take(cr, "max_op_vls", len(vlsOfCode)-1, vlsCode).Value
	c.tables = map[string]Setting[[]uint64]{}
	for _, class := range []Class{anyPort, Adapter, SwitchPort, SwitchPort0, Router} {
		for _, what := range []string{"high_limit", "vlarb_high", "vlarb_low", "sl2vl"} {
			if s := take(cr, string(class)+what, nil, table); s.Value != nil {
				c.tables[s.Key] = s
			}
		}
		if s := take(cr, string(class)+"max_vls", 0, upTo(1<<31-1)); s.Value != 0 && s.Value != 15 {
			cr.WarnAt(s.Line, "%s has no effect in OpenSM; max_op_vls limits the VLs", s.Key)
		}
	}
	if !c.QoS && len(c.tables) > 0 {
		cr.WarnAt(on.Line, "QoS is off, so OpenSM programs no table unless it is started with -Q; write \"qos TRUE\"")
	}
}

func vlsCode(cr *confReader, e entry) (int, bool) {
	most := len(vlsOfCode) - 1
	code, rest := number(e.value)
	if rest != "" || code < 1 || code > uint64(most) {
		cr.WarnAt(e.line, "max_op_vls is a code from 1 to 5, for 1, 2, 4, 8 or 15 VLs; OpenSM takes %s as 5", quantity.Quote(e.value))
		return most, true
	}
	return int(code), true
}

// table reads a table or a high limit. It returns nil for one that is unset.
func table(cr *confReader, e entry) (numbers []uint64, ok bool) {
	isLimit := strings.HasSuffix(e.key, "high_limit")
	if e.value == unset || isLimit && e.value == "-1" {
		return nil, true
	}
	// OpenSM takes any one character between numbers, and 0 where it finds none.
	for rest := e.value; rest != "" && len(numbers) <= 2*MaxArbEntries; {
		var n uint64
		n, rest = number(rest)
		numbers, rest = append(numbers, n), rest[min(1, len(rest)):]
	}
	switch {
	case e.value == "":
		cr.WarnAt(e.line, "%s has no value, and counts as unset", e.key)
		return nil, true
	case isLimit:
		if _, rest := number(e.value); rest != "" || numbers[0] > 255 {
			cr.WarnAt(e.line, "%s must be from 0 to 255; %s counts as unset", e.key, quantity.Quote(e.value))
			return nil, true
		}
	case strings.HasSuffix(e.key, "sl2vl"):
		cr.checkSL2VL(e, numbers)
	default:
		cr.checkArb(e, numbers)
	}
	if !tidy.MatchString(e.value) {
		cr.WarnAt(e.line, "%s is not in plain numbers; OpenSM reads it as %v", e.key, numbers[:min(len(numbers), 32)])
	}
	return numbers, true
}

func (cr *confReader) checkSL2VL(e entry, vls []uint64) {
	if len(vls) < sls {
		cr.WarnAt(e.line, "%s lists %d of the 16 SLs; the rest go to VL 0", e.key, len(vls))
	} else if len(vls) > sls {
		cr.WarnAt(e.line, "%s lists more than 16 SLs; the rest are ignored", e.key)
	}
	if i := slices.IndexFunc(vls, func(vl uint64) bool { return vl > 15 }); i >= 0 {
		cr.WarnAt(e.line, "%s has VL %d, which becomes %d", e.key, vls[i], vls[i]&15)
	}
}

func (cr *confReader) checkArb(e entry, numbers []uint64) {
	if len(numbers) <= 2*MaxArbEntries && len(numbers) != 2*strings.Count(e.value, ":") {
		cr.WarnAt(e.line, "%s is not all VL:weight pairs; OpenSM pairs the numbers as they come", e.key)
	}
	for i, n := range numbers {
		if i%2 == 0 && n > 14 {
			cr.WarnAt(e.line, "%s has VL %d, which becomes %d", e.key, n, n%15)
		} else if n > 255 {
			cr.WarnAt(e.line, "%s has the weight %d, which becomes %d", e.key, n, uint8(n))
		}
	}
}
