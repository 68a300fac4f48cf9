package golden_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCorpusShowsWhatHostsChoose(t *testing.T) {
	for _, c := range []struct{ trace, events, column, want string }{
		{"congestion-passing", "host0 transmit", "cycle", "0 71 284 355 568 852"},
		{"congestion-passing", "host0 transmit", "dlid", "2 3 2 3 2 2"},
		{"flows-depend", "host2 deliver", "created", "99000"},
		{"flows-depend", "host0 deliver", "created", "100000"},
		{"adapter-posting", "host0 transmit", "cycle", "130 376 392"},
		{"adapter-bus", "host0 transmit", "cycle", "0 128 178 306"},
		{"adapter-handshake", "host0 transmit", "cycle", "130 446 676"},
		{"adapter-handshake", "host1 transmit", "cycle", "173 403 728"},
		{"collective-ring-reliable", "host0 transmit", "cycle", "130 177 439 486"},
		{"workload-exchange", "host0 transmit", "cycle", "430 956 1186"},
		{"workload-exchange", "host1 transmit", "cycle", "471 901 1225"},
		{"adaptive-in-order", "a transmit", "port", "3 3 3 3"},
		{"adaptive-in-order", "a transmit", "cycle", "18 89 160 231"},
	} {
		assert.Equal(t, c.want, strings.Join(readSpecimen(t, c.trace).column(c.events, c.column), " "), "%s: %s", c.trace, c.events)
	}
}
