package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/registry"
)

// Config is what a constructor is told of one host and of its traffic entry.
type Config struct {
	Host     int   // a member of From, of To or of both
	From, To []int // who may send and who may receive, in ascending order. All hosts share these: do not change them
	Params   json.RawMessage

	Start sim.Tick      // of the entry: the time of the first call of Next
	Clock sim.Frequency // its method Ticks converts a duration
	Rate  sim.Rate      // of the host's link
	Rand  *rand.Rand    // the host's own, seeded from run.seed
}

// Decode reads the entry's params into a struct, which keeps its values for the keys that are left out.
// A key that the struct lacks is an error.
func (c Config) Decode(params any) error { return sim.DecodeParams(c.Params, params) }

// Kind is a registered workload.
type Kind struct {
	Finite bool
	New    func(Config) (Workload, error)
}

var kinds registry.Table[Kind]

// Register gives a workload a name for scenarios. Call it from an init function; it panics if the name is taken.
// The workload is finite if the type that the constructor returns implements [Finite].
//
// The constructor is called for each host of each run, and once more to check the scenario. Runs may be concurrent.
func Register[W Workload](name string, constructor func(Config) (W, error)) {
	finite := reflect.TypeFor[W]().Implements(reflect.TypeFor[Finite]())
	kinds.Add(name, Kind{finite, func(c Config) (Workload, error) {
		w, err := constructor(c)
		_, hasDone := Workload(w).(Finite)
		switch value := reflect.ValueOf(w); {
		case err != nil:
			return nil, err
		case !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil():
			return nil, errors.New("its constructor returned nil and no error")
		case hasDone && !finite:
			return nil, fmt.Errorf("it has a method Done, but its constructor's type does not say so; declare the result as %T", w)
		}
		return w, nil
	}})
}

// Lookup returns the workload of a name, and whether there is one.
func Lookup(name string) (Kind, bool) { return kinds.Get(name) }

// Names lists the registered workloads.
func Names() []string { return kinds.Names() }
