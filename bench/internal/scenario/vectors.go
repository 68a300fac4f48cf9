package scenario

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// maxHeld is the most bytes of whole vectors that the collectives of a scenario may keep in memory.
const maxHeld = 2 * units.GiB

// readVectorFiles reads a job's input and the name of its output, once it knows that they fit in memory.
func (r *resolver) readVectorFiles(c *Collective, v value) {
	data := c.Op != collective.Barrier
	input, output := v.only("input", data, "an op that carries data"), v.only("output", data, "an op that carries data")
	hosts := units.Bytes(len(c.hosts))
	switch {
	case c.Algorithm == collective.RecursiveDoubling:
		r.hold(v.get("size"), hosts*c.Size, "recursive doubling", "use a smaller size, fewer hosts or another algorithm")
	case c.Op == collective.Allgather:
		r.hold(v.get("size"), c.VectorSize(), "an allgather", "use a smaller size, or fewer hosts")
	}
	if output.given() {
		size := hosts * c.VectorSize()
		if c.Op == collective.Reduce || c.Op == collective.ReduceScatter {
			size = c.Size
		}
		r.hold(output, size, "the output", "use a smaller size or fewer hosts, or remove the key")
		c.KeepOutput, c.OutputFile = true, r.absolutePath(output)
		if i := slices.IndexFunc(r.Collectives, func(other Collective) bool { return other.OutputFile == c.OutputFile }); i >= 0 {
			output.fail(r.Collectives[i].entry.key+" writes the same file", "give each a file of its own")
		}
		c.note("output", c.OutputFile)
	}
	if input.given() {
		r.hold(input, hosts*c.Size, "the input", "use a smaller size or fewer hosts, or remove the key")
		path := r.absolutePath(input)
		c.Input, r.vectorFiles = r.readInput(c, input, path), append(r.vectorFiles, path)
		c.note("input", path)
	}
}

func (r *resolver) hold(v value, size units.Bytes, what, remedy string) {
	r.held += size
	if r.held > maxHeld {
		v.fail(fmt.Sprintf("with %s the collectives would hold %s of vectors in memory, and the limit is %s",
			what, quantity.FormatSize(r.held), quantity.FormatSize(maxHeld)), remedy)
	}
}

// readInput returns a file's vectors, which the variants of a scenario share.
func (r *resolver) readInput(c *Collective, v value, path string) []byte {
	want := int64(c.Size) * int64(len(c.hosts))
	refuse := func(has string) {
		v.fail(fmt.Sprintf("%s has %s bytes, but %d hosts with %d bytes each need %d", strconv.Quote(path), has, len(c.hosts), c.Size, want),
			"give each host's vector, one after another, or change size or hosts")
	}
	vectors, _ := r.source.vectors.get(fmt.Sprint(want, " ", path), func() (data []byte, ok bool) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() != want {
			refuse(strconv.FormatInt(info.Size(), 10))
		}
		readFile(v, path, func(f io.Reader) (err error) {
			data, err = io.ReadAll(io.LimitReader(f, want+1))
			return err
		})
		if has := int64(len(data)); has > want { // a pipe's length shows only now
			refuse("more than " + strconv.FormatInt(want, 10))
		} else if has < want {
			refuse(strconv.FormatInt(has, 10))
		}
		return data, v.report.err == nil
	})
	return vectors
}
