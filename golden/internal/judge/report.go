package judge

import "slices"

// Report counts what was judged, and says what was not.
type Report struct {
	In, Out  int64 // packets; each multicast copy goes out
	Dropped  int64 // as the rules demand or allow
	InFlight int64 // when a run was stopped; in the trace of an export they are lost
	Updates  int64 // of credit, in and out
	Summed   int64 // packets out whose bytes were compared by checksum
	Timed    int64 // packets out whose times were compared with their arrival

	NotJudged []Gap
}

// Gap is something that a trace does not let the judge decide.
type Gap struct {
	What string // as in "payloads"
	Why  string // as in "the transmit lines have no sum="
}

// Skip notes a gap, unless the report already has it.
func (r *Report) Skip(what, why string) {
	if gap := (Gap{what, why}); !slices.Contains(r.NotJudged, gap) {
		r.NotJudged = append(r.NotJudged, gap)
	}
}
