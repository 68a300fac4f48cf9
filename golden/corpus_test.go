package golden_test

import (
	"testing"

	"github.com/ibchip/ibchip/golden/goldentest"
)

func init() { goldentest.DefineUpdateFlag() }

func TestCorpus(t *testing.T) { goldentest.CheckAll(t, "corpus/*.trace") }
