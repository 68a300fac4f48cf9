package rtl

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/fate"
)

const threeMessages = "\ntraffic: [{from: 0, to: 1, messages: 3, op: send}]\nrun: {warmup: 0ns, duration: 3us}"

func TestWhatDependsOnTimingIsRefusedByName(t *testing.T) {
	for name, scenario := range map[string]string{
		"bit errors":         "chip: {ports: 2}\nlink: {ber: 1e-3}",
		"outages":            "chip: {ports: 2}\nevents: [{at: 1us, link_down: host1}]",
		"lifetimes":          "chip: {ports: 2, lifetimes: {head_of_queue: 1us}}",
		"congestion marking": "chip: {ports: 2}\ncongestion_control: {enabled: true}",
	} {
		s := parse(t, scenario+threeMessages)
		_, err := Export(t.Context(), s, filepath.Join(t.TempDir(), "out"))
		assert.ErrorContains(t, err, "no rules for "+name)
		_, err = verifyText(t, record(t, s))
		assert.ErrorContains(t, err, "no rules for "+name)
	}
}

func TestReliableConnectionsAndStalledHostsAreJudged(t *testing.T) {
	s := parse(t, "chip: {ports: 2}\nevents: [{at: 0ns, host_stall: 1}, {at: 1us, host_resume: 1}]"+threeMessages)
	report, err := verifyText(t, record(t, s))
	require.NoError(t, err)
	summary, err := Export(t.Context(), s, filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	assert.Greater(t, summary.Packets, 3, "acknowledgements are packets too")
	assert.EqualValues(t, summary.Packets, report.Out)
}

func TestAUsersSwitchIsRefusedByName(t *testing.T) {
	n := parse(t, "chip: {ports: 2}"+threeMessages).Network()
	require.Empty(t, fate.WithoutRules(n))
	n.Switches[0].Model = "theirs"
	assert.Contains(t, fate.WithoutRules(n), `the switch model "theirs"`)
}
