package plan

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// maxHeld is the most bytes of whole vectors that the collectives of a scenario may keep in memory.
const maxHeld = 2 * units.GiB

// vectorFiles gives jobs their inputs and outputs, once it knows that they fit in memory.
type vectorFiles struct {
	cache   *Cache
	held    units.Bytes
	writers map[string]string // by path: the entry that writes it
}

func (f *vectorFiles) attach(j *job) {
	const remedy = "use a smaller size or fewer hosts, or remove the key"
	hosts := units.Bytes(len(j.Hosts))
	switch {
	case j.NoData:
	case j.Algorithm == collective.RecursiveDoubling || j.Op.Rooted() && !scenario.OnTree(j.Algorithm):
		f.hold(j.Where.Get("size"), hosts*j.Size, strings.ReplaceAll(string(j.Algorithm), "-", " "), "use data: none, a smaller size, fewer hosts or another algorithm")
	case j.Op == collective.Allgather:
		f.hold(j.Where.Get("size"), j.spec.VectorSize(), "an allgather", "use data: none, a smaller size, or fewer hosts")
	case j.Unreliable && !scenario.OnTree(j.Algorithm) && j.Size > maxHeld:
		f.hold(j.Where.Get("size"), j.Size, "an unreliable transport", "use data: none, or transport: reliable")
	}
	if output := j.Where.Get("output"); output.Given() {
		size := hosts * j.spec.VectorSize()
		if j.Op == collective.Reduce || j.Op == collective.ReduceScatter {
			size = j.Size
		}
		f.hold(output, size, "the output", remedy)
		if other, taken := f.writers[j.OutputFile]; taken {
			output.Fail(other+" writes the same file", "give each a file of its own")
		}
		j.spec.KeepOutput, f.writers[j.OutputFile] = true, j.Where.Key
	}
	if input := j.Where.Get("input"); input.Given() {
		f.hold(input, hosts*j.Size, "the input", remedy)
		j.spec.Input = f.cache.vectors.get(fmt.Sprint(hosts*j.Size, " ", j.InputFile), latestFew, func() []byte { return readVectors(j, input) })
	}
}

func (f *vectorFiles) hold(v schema.Value, size units.Bytes, what, remedy string) {
	f.held += size
	if f.held > maxHeld {
		v.Fail(fmt.Sprintf("with %s the collectives would hold %s of vectors in memory, and the limit is %s", what, quantity.FormatSize(f.held), quantity.FormatSize(maxHeld)), remedy)
	}
}

func readVectors(j *job, v schema.Value) (data []byte) {
	want := int64(j.Size) * int64(len(j.Hosts))
	refuse := func(has string) {
		v.Fail(fmt.Sprintf("%q has %s bytes, but %d hosts with %d bytes each need %d", j.InputFile, has, len(j.Hosts), j.Size, want),
			"give each host's vector, one after another, or change size or hosts")
	}
	info, err := os.Stat(j.InputFile)
	if err == nil && info.Mode().IsRegular() && info.Size() != want {
		refuse(strconv.FormatInt(info.Size(), 10))
	}
	readFile(v, j.InputFile, "file", func(in io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(in, want+1))
		return err
	})
	if has := int64(len(data)); has > want { // a pipe's length shows only now
		refuse("more than " + strconv.FormatInt(want, 10))
	} else if has < want {
		refuse(strconv.FormatInt(has, 10))
	}
	return data
}
