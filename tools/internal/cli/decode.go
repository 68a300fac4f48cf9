package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/tools/internal/dissect"
)

func newDecode() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "decode CAPTURE",
		Short: "List the packets of a capture and check their CRCs",
		Long: `List the packets of a capture and check their CRCs.

CAPTURE is a pcap or pcapng file of native InfiniBand, gzipped or not, or - for
standard input. Bad CRCs and malformed packets are counted in the summary, and
leave the exit status 0.`,
		Example: `  ibchip decode sniffer.pcap
  ibchip decode sniffer.pcap --json | jq '.packets[] | select(.vcrc_ok == false)'`,
		Args: atMost(1, "decode takes one capture"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a pcap or pcapng file to decode, or - for standard input")
			}
			format := dissect.Table()
			if asJSON {
				format = dissect.JSON()
			}
			return decodeCapture(cmd, args[0], format)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document instead of a table")
	return cmd
}

func decodeCapture(cmd *cobra.Command, name string, format dissect.Format) error {
	var src io.Reader
	if name == "-" {
		name, src = "standard input", cmd.InOrStdin()
		if isTerminal(src) {
			return errors.New("standard input is a terminal; pipe a capture in, or name a file")
		}
	} else {
		file, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("%w; name a pcap or pcapng file", err)
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name a pcap or pcapng file", name)
		}
		src = file
	}
	summary, err := dissect.Print(cmd.OutOrStdout(), src, format)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if at := summary.TruncatedAt; at != nil {
		warnf(cmd, "%s is truncated: the record at offset %d is incomplete; whole packets before it: %d", name, *at, summary.Packets)
	}
	return nil
}
