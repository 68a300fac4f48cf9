package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibchip/ibchip/internal/quantity"
)

const (
	// MaxShards is what a Slurm with its default MaxArraySize takes.
	MaxShards = 1000

	slurmName = "slurm"
	// The pause between looks at the folder grows from the first of these to the second.
	firstLook   = 100 * time.Millisecond
	slowestLook = 5 * time.Second
	cancelWait  = 10 * time.Second
)

// Array is a sweep as a Slurm job array.
type Array struct {
	// Command does the whole sweep from the working directory. Each task adds --jobs and --shard to it.
	Command  []string
	Stdin    []byte // what it reads from standard input, or nil
	Shards   int
	Throttle int      // the most tasks that may run at once; 0 for no limit
	Sbatch   []string // more arguments of sbatch, which override ours

	Submitted func(job string, shards int)
	Progress  func(float64)
}

// Submit has Slurm do the shards that hold the given runs, and waits until these are
// stored or the job ends. If ctx ends first, it cancels the job.
func (f *Folder) Submit(ctx context.Context, runs []Run, a Array) error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("--slurm needs sbatch, which is not on the PATH; use a login node of the cluster, or leave out --slurm")
	}
	script, err := a.saveScript(f.Path(slurmName))
	if err != nil {
		return err
	}
	count, shards := shardsOf(runs, a.Shards)
	if a.Throttle != 0 {
		shards += "%" + strconv.Itoa(a.Throttle)
	}
	logs := strings.ReplaceAll(filepath.Dir(script), "%", "%%") + "/%A_%a.log"
	args := slices.Concat([]string{"--job-name=ibchip-sweep", "--output=" + logs},
		a.Sbatch, []string{"--wait", "--parsable", "--array=" + shards, script})
	// sbatch outlives ctx, since only it can tell which job to cancel.
	waiting, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	sbatch := exec.CommandContext(waiting, "sbatch", args...)
	var complaints bytes.Buffer
	job := &jobWatcher{found: make(chan string, 1)}
	sbatch.Stdout, sbatch.Stderr, sbatch.WaitDelay = job, &complaints, time.Second
	var exit error
	ended := make(chan struct{})
	go func() {
		exit = sbatch.Run()
		close(ended)
	}()

	id, missing := "", runs
	for pause := firstLook; len(missing) > 0; pause = min(pause+pause/16, slowestLook) {
		select {
		case id = <-job.found:
			a.Submitted(id, count)
		case <-time.After(pause):
			missing = f.store.missing(missing)
			a.Progress(1 - float64(len(missing))/float64(len(runs)))
		case <-ctx.Done():
			select {
			case <-ended:
				id = job.id
			case id = <-job.found:
			case <-time.After(time.Second):
			}
			stopWaiting()
			return errors.Join(ctx.Err(), cancelJob(waiting, id))
		case <-ended:
			if id == "" && job.id != "" {
				a.Submitted(job.id, count)
			}
			if ctx.Err() != nil { // a terminal's Ctrl-C reaches sbatch too
				return errors.Join(ctx.Err(), cancelJob(waiting, job.id))
			}
			return f.jobError(f.store.missing(missing), a.Shards, job.id, exit, strings.TrimSpace(complaints.String()))
		}
	}
	stopWaiting() // sbatch may take half a minute to notice
	<-ended
	return nil
}

// ErrShards is the error of a job that ended without some of its runs.
var ErrShards = errors.New("shards failed")

// jobError says why runs are missing after sbatch has ended, or returns nil if none is.
func (f *Folder) jobError(missing []Run, shards int, job string, exit error, complaints string) error {
	switch {
	case len(missing) == 0:
		return nil
	case job == "" && exit != nil:
		return fmt.Errorf("sbatch refused the job (%w); options for it go in --sbatch, as in --sbatch=--partition=short\n%s", exit, complaints)
	}
	_, undone := shardsOf(missing, shards)
	return fmt.Errorf("%w: Slurm job %s left %d of %d runs undone, in shards %s. See the logs in %q, then give the same command to finish them\n%s",
		ErrShards, job, len(missing), len(f.plan.Runs()), undone, f.Path(slurmName), complaints)
}

// cancelJob takes a job as sbatch --parsable names it: a number, and perhaps a cluster after a semicolon.
func cancelJob(ctx context.Context, job string) error {
	if job == "" {
		return errors.New("sbatch had not named its job, so none was cancelled; see squeue")
	}
	number, cluster, remote := strings.Cut(job, ";")
	args := []string{number}
	if remote {
		args = []string{"--clusters=" + cluster, number}
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
	defer stop()
	if said, err := exec.CommandContext(ctx, "scancel", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("job %s may still be running, since scancel failed: %w %s", number, err, said)
	}
	return nil
}

// jobWatcher finds the job's number in what sbatch prints.
type jobWatcher struct {
	text  []byte
	id    string
	found chan string
}

var jobLine = regexp.MustCompile(`(?m)^(\d+(?:;\S+)?)\n`)

func (w *jobWatcher) Write(p []byte) (int, error) {
	if w.id == "" {
		w.text = append(w.text, p...)
		if match := jobLine.FindSubmatch(w.text); match != nil {
			w.id = string(match[1])
			w.found <- w.id
		}
	}
	return len(p), nil
}

// shardsOf returns how many of n shards hold some of the runs, and their numbers as Slurm writes them: 0-3,7.
func shardsOf(runs []Run, n int) (count int, list string) {
	var shards []int
	for _, r := range runs {
		shards = append(shards, r.Shard(n))
	}
	slices.Sort(shards)
	shards = slices.Compact(shards)
	return len(shards), quantity.FormatHosts(shards)
}
