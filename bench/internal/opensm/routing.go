package opensm

import (
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

const maxLMC = 7

// Routing is the keys that decide LIDs and routes. Its zero value is a file that has none of them.
type Routing struct {
	Engines Setting[[]string] // routing_engine as written, in order, with no_fallback and any unknown name
	LMC     Setting[int]

	// Paths as written, for Conf.Find.
	RootGUIDFile, IOGUIDFile, CNGUIDFile, LFTsFile Setting[string]

	MaxReverseHops Setting[int]
	ConnectRoots   Setting[bool]
	AdaptiveSLs    Setting[int] // a mask, for the ar_ engines
}

func (cr *confReader) routing() Routing {
	r := Routing{
		LMC:          take(cr, "lmc", 0, upTo(maxLMC)),
		RootGUIDFile: cr.text("root_guid_file"), IOGUIDFile: cr.text("io_guid_file"), CNGUIDFile: cr.text("cn_guid_file"), LFTsFile: cr.text("lfts_file"),
		MaxReverseHops: take(cr, "max_reverse_hops", 0, upTo(math.MaxUint16)),
		ConnectRoots:   take(cr, "connect_roots", false, flag),
		AdaptiveSLs:    take(cr, "ar_sl_mask", math.MaxUint16, upTo(math.MaxUint16)),
	}
	list := cr.text("routing_engine")
	r.Engines.Key = list.Key
	if names := strings.FieldsFunc(list.Value, func(c rune) bool { return c == ',' || unicode.IsSpace(c) }); len(names) > 0 {
		r.Engines.Value, r.Engines.Line = names, list.Line
	}
	return r
}

// ListedGUID is an entry of a list of GUIDs.
type ListedGUID struct {
	GUID topology.GUID
	Line int
}

// ReadGUIDs reads a list such as root_guid_file names, which may be empty. Each line starts with a GUID, and the
// rest of it is a remark. A line that does not is an error, where OpenSM would give up the list in silence.
func ReadGUIDs(name string, r io.Reader) (list []ListedGUID, err error) {
	f := lines.File{Name: name}
	err = f.Each(r, MaxSize, func(line string) error {
		data, _, _ := strings.Cut(line, "#")
		words := strings.Fields(data)
		if len(words) == 0 {
			return nil
		}
		if err := f.CheckUTF8(words[0]); err != nil {
			return err
		}
		// OpenSM would read 0002000300040005 in octal, which nobody means.
		guid, rest := number(words[0])
		if rest != "" || guid == math.MaxUint64 || octal.MatchString(words[0]) {
			return f.Errorf("%s is not a GUID; start each line with one, such as 0x0002c90300a1b2c0", quantity.Quote(words[0]))
		}
		list = append(list, ListedGUID{topology.GUID(guid), f.Line})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}
