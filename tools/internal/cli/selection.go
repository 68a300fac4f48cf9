package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

// selectionFlags chooses the ports and the time that --pcap and --vcd cover.
type selectionFlags struct {
	ports       []string
	from, until string
	used        bool // by some recorder
}

func (f *selectionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.ports, "record-ports", nil, "capture or draw only these `PORTS`, as in 1-4,7 or host3; may be repeated")
	flags.StringVar(&f.from, "record-from", "", "capture or draw from this `TIME` on, counted from time zero")
	flags.StringVar(&f.until, "record-until", "", "capture or draw until this `TIME`")
}

func (f *selectionFlags) read(n *sim.Network) (selection.Selection, error) {
	f.used = true
	list := strings.Join(f.ports, ",")
	ports, err := selection.Ports(n, list)
	if err != nil {
		return selection.Selection{}, fmt.Errorf("--record-ports: %w", err)
	}
	s := selection.Selection{Ports: ports, Chosen: strings.TrimSpace(list) != "", Until: selection.Forever}
	if err := errors.Join(readTime("record-from", f.from, &s.From), readTime("record-until", f.until, &s.Until)); err != nil {
		return s, err
	}
	if s.Until <= s.From {
		return s, errors.New("--record-until must be later than --record-from")
	}
	return s, nil
}

func readTime(flag, text string, t *units.Duration) error {
	if text == "" {
		return nil
	}
	d, err := quantity.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	*t = min(d, selection.Forever)
	return nil
}
