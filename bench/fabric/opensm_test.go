package fabric_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// simulator is an ibsim with a socket name and a folder of its own.
type simulator struct {
	t       *testing.T
	ctx     context.Context
	dir     string
	env     []string
	console io.Writer
}

// adminTool also looks in /usr/sbin, which is not on an ordinary user's path.
func adminTool(t *testing.T, name string) string {
	t.Helper()
	if path, err := exec.LookPath("/usr/sbin/" + name); err == nil {
		return path
	}
	return testenv.Tool(t, name)
}

// simulate starts ibsim on an export of f. The test's end stops it and waits for it.
func simulate(t *testing.T, f *fabric.Fabric) *simulator {
	t.Helper()
	ibsim := testenv.Tool(t, "ibsim")
	// Clients retry for ever when ibsim is gone.
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Pick(time.Minute, 10*time.Minute))
	t.Cleanup(cancel)
	s := &simulator{t: t, ctx: ctx, dir: t.TempDir()}
	// Nothing is inherited: IBSIM_SERVER_NAME would send clients to another machine.
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "IBSIM_SOCKNAME=ibchip" + rand.Text()[:12],
		"OSM_CACHE_DIR=" + s.dir, "OSM_TMP_DIR=" + s.dir,
	}
	s.save("fabric.net", export(t, f, fabric.IBNetDiscover))
	s.save("opensm.conf", "")
	log, err := os.Create(s.path("ibsim.log"))
	require.NoError(t, err)
	limits := testenv.Pick(nil, []string{"-N", "8000", "-S", "1000", "-P", "60000"}) // for the largest public dump
	cmd := s.command(ibsim, append(limits, "-s", "fabric.net")...)
	s.console, err = cmd.StdinPipe()
	require.NoError(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(t, cmd.Start())
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends only by being killed or by refusing the file
		cancel()
		close(done)
	}()
	t.Cleanup(func() {
		cancel()
		<-done
		assert.NoError(t, log.Close())
	})
	// A client that comes too early sleeps for two seconds.
	for !strings.Contains(s.read("ibsim.log"), "simulator ready") {
		require.NoError(t, ctx.Err(), s.read("ibsim.log"))
		time.Sleep(10 * time.Millisecond)
	}
	return s
}

func (s *simulator) path(name string) string { return filepath.Join(s.dir, name) }

func (s *simulator) save(name, text string) {
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *simulator) read(name string) string {
	text, err := os.ReadFile(s.path(name))
	require.NoError(s.t, err)
	return string(text)
}

func (s *simulator) command(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, time.Second
	return cmd
}

// run runs a tool against the simulator. ibsim-run execs it, so the deadline kills the tool itself.
func (s *simulator) run(tool string, args ...string) string {
	var stderr strings.Builder
	cmd := s.command(testenv.Tool(s.t, "ibsim-run"), append([]string{adminTool(s.t, tool)}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(s.t, err, "%s: %s%s\nibsim: %s", tool, out, &stderr, s.read("ibsim.log"))
	return string(out)
}

// openSM returns the arguments with which OpenSM reads the simulator's opensm.conf, and writes its log and tables there.
func (s *simulator) openSM(args ...string) []string {
	return append(args, "-F", s.path("opensm.conf"), "-D", "0x43", "-d", "2", "-f", s.path("osm.log"), "--dump_files_dir", s.dir)
}

var configured = regexp.MustCompile(`(\w+) tables configured on all switches`)

// sweepAsConfigured runs OpenSM once, and returns the engine that it used.
func (s *simulator) sweepAsConfigured(args ...string) string {
	s.run("opensm", s.openSM(append(args, "-o")...)...)
	engine := configured.FindStringSubmatch(s.read("osm.log"))
	require.NotNil(s.t, engine, "OpenSM configured no tables")
	return engine[1]
}

// sweep runs OpenSM once, and makes sure that it did not quietly fall back to minhop.
func (s *simulator) sweep(engine string, args ...string) {
	require.Equal(s.t, engine, s.sweepAsConfigured(append(args, "-R", engine)...))
}

// unlink pulls a cable under a running OpenSM, and returns the files of the tables that the switches had before and after.
func (s *simulator) unlink(guid topology.GUID, port units.Port) (paths [2]string) {
	s.save("osm.log", "")
	cmd := s.command(testenv.Tool(s.t, "ibsim-run"), append([]string{adminTool(s.t, "opensm")}, s.openSM()...)...)
	require.NoError(s.t, cmd.Start())
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
	}()
	for i, name := range []string{"before", "after"} {
		if i == 1 {
			_, err := fmt.Fprintf(s.console, "Unlink \"S-%016x\"[%d]\n", uint64(guid), port)
			require.NoError(s.t, err)
		}
		for strings.Count(s.read("osm.log"), "SUBNET UP") <= i {
			require.NoError(s.t, s.ctx.Err(), s.read("osm.log"))
			time.Sleep(10 * time.Millisecond)
		}
		s.save(name, s.run("dump_fts"))
		paths[i] = s.path(name)
	}
	return paths
}

// discover reads the fabric back, with tables from a file in the simulator's folder.
func (s *simulator) discover(lfts string) *fabric.Fabric {
	f, err := fabric.Read("ibnetdiscover", strings.NewReader(s.run("ibnetdiscover")), fabric.Options{LFTs: []string{s.path(lfts)}})
	require.NoError(s.t, err)
	assert.Empty(s.t, f.Warnings())
	return f
}

// entries returns every row of f's tables as "GUID LID port", sorted.
func entries(t *testing.T, f *fabric.Fabric) []string {
	t.Helper()
	var rows []string
	guid := ""
	for line := range strings.Lines(export(t, f, fabric.LFTs)) {
		if _, rest, ok := strings.Cut(line, " guid "); ok && strings.HasPrefix(line, "Unicast") {
			guid = strings.Fields(rest)[0]
		} else if strings.HasPrefix(line, "0x") {
			rows = append(rows, guid+" "+strings.Join(strings.Fields(line)[:2], " "))
		}
	}
	slices.Sort(rows)
	require.NotEmpty(t, rows)
	return rows
}

var judged = []struct {
	name, scenario, engine string
	creditLoop             bool
}{
	{"two levels", "{chip: {preset: edr36, ports: 8}, fabric: {topology: fat-tree, hosts: 32}}", "ftree", false},
	{"three levels", "{chip: {preset: hdr40, ports: 4}, fabric: {topology: fat-tree, levels: 3}}", "ftree", false},
	{"SuperPOD", "{fabric: {topology: superpod-a100, units: 1}}", "ftree", false},
	{"ring", "{chip: {preset: edr36}, fabric: {topology: ring, switches: 5, hosts: 10, routing: updn}}", "minhop", true},
}

func TestOpenSMRoutesAnExportAndItsDumpLoadsBack(t *testing.T) {
	for _, c := range judged {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ours := read(t, c.scenario, fabric.Options{})
			sim := simulate(t, ours)
			sim.sweep(c.engine)
			theirs := sim.discover("opensm-lfts.dump")
			assert.Equal(t, ours.Info(), theirs.Info())
			check, err := theirs.Check()
			require.NoError(t, err)
			assert.Zero(t, check.Unreachable)
			assert.Equal(t, c.creditLoop, check.CreditLoop)
			// LIDs and GUIDs survive, so the dump fits the scenario too.
			assert.Equal(t, entries(t, theirs), entries(t, read(t, c.scenario, fabric.Options{LFTs: []string{sim.path("opensm-lfts.dump")}})))
		})
	}
}

func TestOpenSMProgramsOurTables(t *testing.T) {
	for _, c := range judged {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ours := read(t, c.scenario, fabric.Options{})
			sim := simulate(t, ours)
			sim.save("ours.lfts", export(t, ours, fabric.LFTs))
			sim.sweep("file", "-U", sim.path("ours.lfts"))
			sim.save("switches.lfts", sim.run("dump_fts"))
			assert.Equal(t, entries(t, ours), entries(t, sim.discover("switches.lfts")))
		})
	}
}
