package golden_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCorpusShowsEventsAndChoices(t *testing.T) {
	for _, c := range []struct{ trace, events, column, want string }{
		{"event-reroute", "a discard", "cycle", "17"},
		{"event-reroute", "a transmit", "port", "3"},
		{"event-link-flap", "switch0 drop", "reason", "link-down"},
		{"event-link-flap", "host0 discard", "cycle", "100"},
		{"event-link-flap", "switch0 credit-out", "cycle", "140 172 247"},
		{"event-host-stall", "host1 deliver", "cycle", "100"},
		{"adaptive-choice", "a transmit", "port", "3 4"},
		{"adaptive-choice", "a transmit", "cycle", "17 17"},
	} {
		assert.Equal(t, c.want, strings.Join(readSpecimen(t, c.trace).column(c.events, c.column), " "), "%s: %s", c.trace, c.events)
	}
}
