package fabric

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// checkIsScenario refuses a file of no known kind that is not meant as a scenario either, so that it gets no advice on YAML.
func checkIsScenario(name string, data []byte, hasSets bool) error {
	root, err := document.Parse(name, data)
	blank := err == nil && root.Kind == document.Blank
	switch {
	case blank && !hasSets: // it must not pass a check as the default switch
		return fmt.Errorf("%s is empty, or only comments, as after a failed discovery; give a scenario or the output of ibnetdiscover", name)
	case blank, err == nil && root.Kind == document.Mapping, scenario.Recognise(name, data):
		return nil
	}
	return fmt.Errorf("%s is neither a scenario nor a topology in a format that ibchip reads; "+
		"give the output of ibnetdiscover or iblinkinfo, an lst or db_csv file, or Slurm's topology.conf", name)
}
