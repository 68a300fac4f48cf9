package result

import (
	"encoding/json"

	"github.com/ibchip/ibchip/asic/sim"
)

// Calibration is an adapter that was fitted to logs, and how near it comes to them when it is simulated.
type Calibration struct {
	// Adapter is a value for host.adapter, with every key.
	Adapter json.RawMessage `json:"adapter"`
	// MeanError is the mean size of the errors of all points, as a share. Series that are only compared count only if there is no other.
	MeanError  float64           `json:"mean_error"`
	Parameters []FittedParameter `json:"parameters"`
	Series     []FittedSeries    `json:"series"`
	Warnings   []string          `json:"warnings"`
}

// FittedParameter is a key of host.adapter that logs can determine.
type FittedParameter struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Fitted bool   `json:"fitted"` // false if it kept its value
}

// FittedSeries is one run of a benchmark.
type FittedSeries struct {
	Benchmark string        `json:"benchmark"`
	File      string        `json:"file"`
	Line      int           `json:"line"`
	Hosts     []int         `json:"hosts"`
	Algorithm string        `json:"algorithm,omitempty"` // of a collective
	Unit      string        `json:"unit"`                // ns or Gb/s
	MeanError float64       `json:"mean_error"`
	Points    []FittedPoint `json:"points"`
	// OnlyCompared is set for a benchmark that is never fitted.
	OnlyCompared bool `json:"only_compared,omitempty"`
}

// FittedPoint is one row of a log.
type FittedPoint struct {
	Size      sim.Bytes `json:"size"`
	Measured  float64   `json:"measured"`
	Simulated float64   `json:"simulated"`
	Error     float64   `json:"error"` // Simulated / Measured − 1
}
