package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/pcap"
)

// defaultPcapLimit keeps a capture of full packets to about 420 MB.
const defaultPcapLimit = 100_000

// pcapRecorder is --pcap and the flags that go with it.
type pcapRecorder struct {
	path, direction string
	limit           int64
	credits         bool

	file    *output
	capture *pcap.Recorder
}

func (p *pcapRecorder) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&p.path, "pcap", "", "capture packets for Wireshark in `FILE`: pcapng, pcap if it ends in .pcap, - to stream")
	flags.StringVar(&p.direction, "pcap-direction", "both", "capture what goes this `WAY` at the switch: in, out or both")
	flags.Int64Var(&p.limit, "pcap-limit", defaultPcapLimit, "capture at most `N` packets; 0 for no limit")
	flags.BoolVar(&p.credits, "pcap-credits", false, "also capture flow-control packets")
	complete(cmd, "pcap-direction", "in", "out", "both")
}

func (*pcapRecorder) flags() string { return "--pcap" }

func (p *pcapRecorder) start(r *recording) (sim.Probe, error) {
	if !r.cmd.Flags().Changed("pcap") {
		return nil, refuseWithout(r.cmd, "--pcap FILE", "pcap-direction", "pcap-limit", "pcap-credits")
	}
	extension := strings.ToLower(filepath.Ext(p.path))
	o := pcap.Options{
		In: p.direction == "in" || p.direction == "both", Out: p.direction == "out" || p.direction == "both",
		Credits: p.credits, Limit: p.limit, Classic: extension == ".pcap",
	}
	switch {
	case !o.In && !o.Out:
		return nil, fmt.Errorf("--pcap-direction %q is no direction; write in, out or both", p.direction)
	case p.limit < 0:
		return nil, errors.New("--pcap-limit cannot be negative; give a number of packets, or 0 for no limit")
	case extension == ".gz":
		return nil, errors.New("--pcap does not compress; use --pcap - and a pipe to gzip")
	case extension == ".yaml" || extension == ".yml" || extension == ".json" || strings.HasPrefix(p.path, "--"):
		return nil, fmt.Errorf("--pcap would write to %q; follow it with the capture's name, as in --pcap run.pcapng", p.path)
	}
	var err error
	if o.Selection, err = r.selection.read(r.network); err != nil {
		return nil, err
	}
	if p.file, err = r.create("--pcap", p.path); err != nil {
		return nil, err
	}
	if p.file.IsStdout() && isTerminal(os.Stdout) {
		return nil, errors.New("--pcap would write binary data to the terminal; name a file, or add | wireshark -k -i -")
	}
	p.capture = pcap.New(p.file, r.network, o)
	return p.capture, nil
}

func (p *pcapRecorder) finish(r *recording, _ *bench.Result) error {
	summary, err := p.capture.Close()
	if err != nil {
		return err
	}
	if err := p.file.Commit(); err != nil {
		return err
	}
	switch {
	case summary.Limited:
		warnf(r.cmd, "the capture stops at %.3fus, at its limit of %d packets; raise --pcap-limit (0 for none), "+
			"or choose less with --record-ports and --record-from", summary.CutAt.Nanoseconds()/1000, summary.Packets)
	case summary.Packets == 0:
		warnf(r.cmd, "the capture is empty: no packet crossed the chosen ports in the chosen time and direction")
	}
	return nil
}
