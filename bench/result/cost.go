package result

// CostNote says what a Cost is good for.
const CostNote = "First-order figures: they rank designs, and do not predict a die."

// Cost is the first-order area and power of the switches; docs/reference/cost.md has the formulas.
type Cost struct {
	Process string `json:"process"`
	// In a fabric, the area is that of the largest chip and the power that of the chip that draws most.
	AreaPower
	// Parts adds up to those two figures.
	Parts CostParts `json:"parts"`
	// TotalAreaMM2 and TotalPowerW are sums over all switches.
	TotalAreaMM2 float64 `json:"total_area_mm2"`
	TotalPowerW  float64 `json:"total_power_w"`

	Coefficients []Coefficient `json:"coefficients"`
	Note         string        `json:"note"`
}

// AreaPower is what a chip, or a part of one, costs. The power is a mean over the window.
type AreaPower struct {
	AreaMM2 float64 `json:"area_mm2"`
	PowerW  float64 `json:"power_w"`
}

// CostParts itemises the cost of a chip.
type CostParts struct {
	Memory      AreaPower `json:"memory"`      // every packet memory but the aggregation engine's
	Descriptors AreaPower `json:"descriptors"` // with the state of the queues
	Wiring      AreaPower `json:"wiring"`      // the crossbar, or the buses and networks in its place
	Arbiters    AreaPower `json:"arbiters"`
	SerDes      AreaPower `json:"serdes"`
	Aggregation AreaPower `json:"aggregation"` // the engine's memory and arithmetic
}

// All returns the parts in the order of the fields.
func (p *CostParts) All() []*AreaPower {
	return []*AreaPower{&p.Memory, &p.Descriptors, &p.Wiring, &p.Arbiters, &p.SerDes, &p.Aggregation}
}

// Total returns the cost of the whole chip.
func (p *CostParts) Total() (chip AreaPower) {
	for _, part := range p.All() {
		chip.AreaMM2 += part.AreaMM2
		chip.PowerW += part.PowerW
	}
	return chip
}

// Coefficient is a number that a Cost rests on.
type Coefficient struct {
	Name   string  `json:"name"` // its key under cost
	Value  float64 `json:"value"`
	Basis  Basis   `json:"basis"`
	Source string  `json:"source,omitempty"` // of one that is sourced
}

// Basis says where a coefficient is from.
type Basis string

// The bases.
const (
	Sourced Basis = "sourced"
	Assumed Basis = "assumed"
	Given   Basis = "given" // by the scenario
)
