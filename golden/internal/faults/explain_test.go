package faults

const explain = "tools/internal/explain/"

func init() { areas["explanations"] = area{explainFaults, explainJudges} }

var explainFaults = []fault{
	{"a pending message is never the slowest", "bench/internal/hca/slowest.go", "if m.Created < m.Ended &&", "if m.Created > m.Ended &&"},
	{"a message's own packets count as other messages", explain + "outbox.go", "case s.owns(latest):", "case false:"},
	{"a held-back message blames the wire", explain + "outbox.go", "if m.throttled() && slices.Contains", "if false && slices.Contains"},
	{"a new first packet blocks nobody", explain + "tiled.go", "before.out == row.first.out", "true"},
	{"a FIFO's followers miss a new first packet", explain + "tiled.go", "in.reviewFIFOs(now)", "_ = in"},
	{"a packet waits in the cycle of its store", explain + "buffered.go", "b.timers.Push((now + 1).Tick()", "b.timers.Push(now.Tick()"},
	{"other queues' loans close no queue", explain + "sharedmemory.go", "m.unlent-more", "m.unlent"},
	{"each copy takes a read port", explain + "crossbar.go", "if !fansOut {", "if !fansOut || true {"},
	{"a waveform's column buffers are by input", "tools/internal/wave/buffered.go", "firstOfRun(e.In), e.Port", "e.In, e.Port"},
}

var explainJudges = [][]string{{"./tools/internal/explain", "./tools/internal/wave", "-run", "Core|Message|OneRead|RowBlocking"}}
