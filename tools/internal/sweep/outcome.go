package sweep

import (
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
)

// outcome is what a folder stores of a run. It holds nothing that differs between machines.
type outcome struct {
	Status      bench.Status             `json:"status"`
	Note        string                   `json:"note"`
	SRAMBytes   units.Bytes              `json:"sram_bytes"`
	Cause       bench.Cause              `json:"bottleneck_cause"`
	Bottleneck  string                   `json:"bottleneck"`
	Warnings    []string                 `json:"warnings"` // besides the scenario's
	Traffic     []bench.TrafficResult    `json:"traffic"`
	Collectives []bench.CollectiveResult `json:"collectives,omitempty"`
	Workloads   []bench.WorkloadResult   `json:"workloads,omitempty"`
	Unsettled   string                   `json:"unsettled,omitempty"` // why it is not settled
	// Figures has, by name, the readings of every figure that is not inEveryOutcome.
	Figures map[string][]figure.Reading `json:"figures,omitempty"`
}

// inEveryOutcome reports whether any stored run, however old, has the fields that a figure reads.
// Add nothing here: an older run would then show a zero for a figure that it never measured.
func inEveryOutcome(f *figure.Figure) bool {
	return slices.Contains([]*figure.Figure{
		figure.WorkloadTime, figure.ExposedCommunication, // as old as workloads
		figure.Offered, figure.Throughput, figure.MinThroughput, figure.DeliveredShare, figure.Goodput,
		figure.MessagesCompleted, figure.DroppedPackets, figure.RetransmittedPackets, figure.LostMessages,
		figure.CollectiveTime, figure.AlgorithmBandwidth, figure.BusBandwidth, figure.TreeWait, figure.SRAM,
	}, f) || slices.Contains([]*figure.Distribution{figure.Latency, figure.NetworkLatency, figure.RoundTrip, figure.FlowCompletion}, f.Distribution)
}

// outcomeOf takes a result apart. known is the warnings of its scenario.
func outcomeOf(r *bench.Result, known []string) *outcome {
	o := &outcome{
		Status: r.Status, SRAMBytes: r.SRAMBytes, Cause: r.BottleneckCause, Bottleneck: r.Bottleneck,
		Warnings: slices.DeleteFunc(r.Warnings, func(w string) bool { return slices.Contains(known, w) }),
		Traffic:  r.Traffic, Collectives: r.Collectives, Workloads: r.Workloads, Unsettled: r.Unsettled, Figures: map[string][]figure.Reading{},
	}
	for _, f := range slices.DeleteFunc(figure.All(), inEveryOutcome) {
		o.Figures[f.Name] = f.Read(r)
	}
	// These are large, and no row shows them.
	for i := range o.Traffic {
		o.Traffic[i].Sources = nil
	}
	for i := range o.Collectives {
		o.Collectives[i].Tree, o.Collectives[i].Output = nil, nil
	}
	for i := range o.Workloads {
		o.Workloads[i].Ranks, o.Workloads[i].CriticalPath = nil, nil
	}
	return o
}

// lacks reports whether the run was stored before a figure was added to the table.
func (o *outcome) lacks(f *figure.Figure) bool {
	_, stored := o.Figures[f.Name]
	return !stored && !inEveryOutcome(f) && o.Status != StatusInvalid
}

// read is Figure.Read for a stored run.
func (o *outcome) read(f *figure.Figure) []figure.Reading {
	if !inEveryOutcome(f) {
		return o.Figures[f.Name]
	}
	return f.Read(&bench.Result{SRAMBytes: o.SRAMBytes, Traffic: o.Traffic, Collectives: o.Collectives, Workloads: o.Workloads})
}
