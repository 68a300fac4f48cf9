package asic

import (
	"github.com/ibchip/ibchip/asic/internal/engine"
	"github.com/ibchip/ibchip/internal/model"
)

// NewEngine clocks a whole network of chips, links and hosts. It is how package
// bench reaches the model; other programs use Chip, or bench itself.
func NewEngine(s model.Setup) (model.Engine, error) {
	e, err := engine.New(s)
	if err != nil {
		return nil, err
	}
	return e, nil
}
