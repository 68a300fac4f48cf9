package collective

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// Spec describes a job. Nothing changes it.
type Spec struct {
	Call
	Team
	process.Channel

	Algorithm Algorithm
	Fallback  Algorithm // of a Streaming job that finds its tree locked; "" to wait
	Repeat    int       // 1 or more
	Start     units.Tick
	Skew      units.Tick // each rank starts each repeat up to this much late, at random

	Draws      draw.Stream // for the skews and the vectors
	NoData     bool        // only the timing matters
	Input      []byte      // every rank's, one after another; nil for generated vectors
	KeepOutput bool
}

// SendsMessages reports whether the job may run on the hosts, over reliable connections.
func (s *Spec) SendsMessages() bool {
	return !s.Unreliable && (slices.Contains(OnHosts, s.Algorithm) || slices.Contains(OnHosts, s.Fallback))
}

// Job is a Spec in a run. While the engine runs, a rank changes only what is its own, its group and the expectations.
type Job struct {
	*Spec
	Processes  []*process.Process // by rank
	Members    []*Member
	Recoveries map[Algorithm]*Recovery // of the trees that have one
	Used       Algorithm               // "" until it has begun
	Began      units.Tick              // later than Start if it waited for a tree

	repeats  []int        // by rank: those that are done
	ends     []units.Tick // of the latest of them
	groups   []*group
	expected expectations
	// The buffer of a contribution to a reduction can be used again once it is answered, unless a probe has kept its packet.
	recycles bool
	outputs  [][]byte // by rank
	rankOf   map[int]int
}

func newJob(s *Spec, groups []int) *Job {
	j := &Job{
		Spec: s, repeats: make([]int, s.Hosts), ends: make([]units.Tick, s.Hosts),
		expected: expectations{pieces: map[origin]*expectation{}}, rankOf: map[int]int{},
	}
	for rank, r := range s.Ranks {
		j.Processes, j.rankOf[r.Host] = append(j.Processes, &process.Process{Host: r.Host, Costs: r.Costs}), rank
	}
	j.Members = s.Members(j.Processes)
	byNumber := map[int]*group{}
	for rank := 0; rank < s.Hosts && !s.NoData; rank++ {
		number := 0
		if groups != nil {
			number = groups[s.Ranks[rank].Host]
		}
		if byNumber[number] == nil {
			byNumber[number] = &group{job: j}
			j.groups = append(j.groups, byNumber[number])
		}
		j.Members[rank].data = byNumber[number]
		if s.KeepOutput {
			j.outputs = append(j.outputs, make([]byte, j.wanted(rank).size))
		}
	}
	return j
}

func (j *Job) begin(a Algorithm, at units.Tick) {
	j.Used, j.Began = a, at
	for rank := range j.Members {
		j.beginRepeat(rank, at)
	}
}

func (j *Job) beginRepeat(rank int, at units.Tick) {
	skew := j.Draws.Sub(0).Sub(uint64(rank)).Below(uint64(j.repeats[rank]), int(j.Skew)+1)
	j.Members[rank].Begin(&j.Call, j.Used, at+units.Tick(skew)+j.Ranks[rank].Delay, func(at units.Tick) {
		j.repeats[rank]++
		j.ends[rank] = at
		if j.repeats[rank] < j.Repeat {
			j.beginRepeat(rank, at)
		}
	})
}

// Finished returns when the last host had its last result, if that has happened.
func (j *Job) Finished() (at units.Tick, done bool) {
	if slices.Min(j.repeats) < j.Repeat {
		return 0, false
	}
	return slices.Max(j.ends), true
}

// Correct reports whether every host got the whole right vector in every repeat.
func (j *Job) Correct() bool {
	for rank, m := range j.Members {
		if m.got != j.wanted(rank).size*units.Bytes(j.Repeat) {
			return false
		}
	}
	_, done := j.Finished()
	return done && !slices.ContainsFunc(j.groups, func(g *group) bool { return g.wrong })
}

// Outputs returns what each rank holds, if the Spec says to keep it.
func (j *Job) Outputs() [][]byte { return j.outputs }

// Progress returns the share of its work that the slowest rank has done.
func (j *Job) Progress() float64 {
	if j.Used == "" {
		return 0
	}
	least := 1.0
	for rank, m := range j.Members {
		least = min(least, (float64(j.repeats[rank])+m.role.progress())/float64(j.Repeat))
	}
	return least
}
