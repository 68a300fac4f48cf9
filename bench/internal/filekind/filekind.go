// Package filekind tells from its first lines which tool wrote a file, so that the
// right reader gets it, and so that a file given in the wrong place is named for what it is.
package filekind

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/units"
)

// headSize is how much of a file decides its kind. A login banner may come before the tool's output.
const headSize = 64 << 10

// Role is what ibchip can take a file as.
type Role string

// The roles. A file that ibchip does not read has none.
const (
	Scenario   Role = "a scenario"
	Topology   Role = "a topology"
	Tables     Role = "forwarding tables"
	Options    Role = "OpenSM's options"
	Partitions Role = "partitions"
	VLTables   Role = "SL-to-VL tables"
)

// Kind is one tool's format.
type Kind struct {
	Name string // reads on from "this is"
	Role Role

	sign   string // a regular expression for the start of a line that marks the kind
	weak   bool   // other kinds may have such a line too, and go first
	remedy string // for a kind with no role, if there is more to say than what to give instead
}

// Of returns the kind of a file that starts with head, which may be gzipped. A terminal's
// log may hold the output of several tools, so a kind with the wanted role goes before any other.
func Of(head []byte, wanted Role) *Kind {
	found, done := Unknown, errors.New("done")
	// The error says only that the head has ended, perhaps in the middle of a gzip stream.
	_ = new(lines.File).Each(bytes.NewReader(head), units.MiB, func(line string) error {
		for _, k := range kinds {
			if (k.Role == wanted || found == Unknown || found.weak && !k.weak) && signs()[k].MatchString(line) {
				found = k
			}
			if found.Role == wanted {
				return done
			}
		}
		return nil
	})
	return found
}

// Peek is Of for a stream. It returns a reader that still has all of it.
func Peek(r io.Reader, wanted Role) (*Kind, *bufio.Reader) {
	in := bufio.NewReaderSize(r, headSize)
	head, err := in.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) { // Peek has used the error up
		in = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(head), failing{err}), headSize)
	}
	return Of(head, wanted), in
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// IsFailure reports whether a line is an error message of InfiniBand's tools.
func IsFailure(line string) bool { return signs()[failure].MatchString(line) }

// signs is compiled on first use, since most runs read only a scenario.
var signs = sync.OnceValue(func() map[*Kind]*regexp.Regexp {
	compiled := map[*Kind]*regexp.Regexp{}
	for _, k := range kinds {
		compiled[k] = regexp.MustCompile(`^(?:` + k.sign + `)`)
	}
	return compiled
})

// Misfit says why a file of this kind cannot serve in a role, and what to do. It returns "" if it may.
func (k *Kind) Misfit(wanted Role) (problem, remedy string) {
	if k == Unknown || k.Role == wanted {
		return "", ""
	}
	problem = "this is " + k.Name
	switch {
	case k.Role == "":
		return problem, cmp.Or(k.remedy, "ibchip does not read it, so give "+sources[wanted])
	case wanted == Scenario:
		return problem + ", not " + string(wanted), "name it in a scenario, as " + keys[k.Role] + beside[k.Role]
	}
	return problem + ", not " + string(wanted), "it belongs in " + keys[k.Role] + flags[k.Role] + ", and this place takes " + sources[wanted]
}

const withIts, withTheirs = ", with its topology as fabric.file", ", with their topology as fabric.file"

var (
	keys    = map[Role]string{Topology: "fabric.file", Tables: "fabric.lfts", Options: "fabric.opensm", Partitions: "fabric.partitions", VLTables: "fabric.sl2vl"}
	beside  = map[Role]string{Tables: withTheirs, Options: withIts, Partitions: withIts, VLTables: withTheirs}
	flags   = map[Role]string{Tables: " or --lfts", Options: " or --opensm"}
	sources = map[Role]string{
		Scenario:   "a scenario, which can name the output of ibnetdiscover as fabric.file",
		Topology:   "the output of ibnetdiscover",
		Tables:     "opensm-lfts.dump, or the output of dump_fts",
		Options:    "an opensm.conf",
		Partitions: "a partitions.conf",
		VLTables:   "opensm-sl2vl.dump",
	}
)
