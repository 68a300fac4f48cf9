package pcap

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/packetfmt"
)

// congestionBits counts the records with FECN and with BECN.
func congestionBits(t *testing.T, r recorded) (fecn, becn int64) {
	t.Helper()
	for _, c := range r.records {
		var p packetfmt.Packet
		require.NoError(t, p.Decode(c.Data))
		require.True(t, packetfmt.CheckVCRC(c.Data) && packetfmt.CheckICRC(c.Data))
		require.Equal(t, p.BTH.Opcode == packetfmt.CNP, p.BTH.BECN)
		if p.BTH.BECN {
			assert.Empty(t, p.Payload)
			becn++
		}
		if p.BTH.FECN {
			fecn++
		}
	}
	return fecn, becn
}

func TestCapturesShowMarksAndNotifications(t *testing.T) {
	t.Parallel()
	run := func(traffic string, sets ...string) recorded {
		s, err := bench.Parse("test", []byte("chip: {ports: 4}\ncongestion_control: {enabled: true, threshold: 15}\ntraffic: ["+traffic+"]"), sets...)
		require.NoError(t, err)
		o := everything(t, s)
		o.Credits = false
		return record(t, s, o)
	}
	const incast = "{pattern: incast, to: 0, load: 1, messages: 6}"
	r := run(incast)
	control := r.result.Traffic[0].CongestionControl
	fecn, becn := congestionBits(t, r)
	require.Positive(t, fecn)
	assert.Equal(t, control.Marks, fecn, "on the way out alone")
	assert.Equal(t, 2*control.Notifications, becn, "on the way in and out")

	path := filepath.Join(t.TempDir(), "unmarked.pcapng")
	require.NoError(t, os.WriteFile(path, run(incast, "congestion_control.enabled=false").file, 0o600))
	replay := run(fmt.Sprintf("{replay: %q}", path))
	marked, answered := congestionBits(t, replay)
	assert.Positive(t, marked)
	assert.Equal(t, replay.result.Traffic[0].CongestionControl.Marks, marked)
	assert.Zero(t, answered)

	rows := tshark(t, r.file, "-Y", "!_ws.malformed && (infiniband.bth.opcode == 0x80 && infiniband.bth[4] & 0x40 || infiniband.bth[4] & 0x80)")
	assert.Len(t, rows, int(fecn+becn))
	assert.Len(t, tshark(t, r.file, "-Y", "infiniband.bth.opcode == 0x80 && frame.len == 26 && infiniband.lrh.pktlen == 6"), int(becn))
}

// The first release gave a notification 16 bytes of payload.
func TestTheFirstReleasesNotificationsAreReplayedAsTheyAre(t *testing.T) {
	t.Parallel()
	s, err := bench.Parse("test", []byte("chip: {ports: 3}\ntraffic: [{replay: testdata/long-cnps.pcapng}]"))
	require.NoError(t, err)
	o := everything(t, s)
	o.Credits, o.In = false, false
	r, long := record(t, s, o), 0
	assert.Zero(t, r.result.Packets.Dropped)
	for _, c := range r.records {
		var p packetfmt.Packet
		require.NoError(t, p.Decode(c.Data))
		if p.BTH.Opcode == packetfmt.CNP {
			assert.Equal(t, make([]byte, 16), p.Payload)
			assert.True(t, packetfmt.CheckVCRC(c.Data) && packetfmt.CheckICRC(c.Data))
			long++
		}
	}
	assert.Equal(t, 5, long)
}
