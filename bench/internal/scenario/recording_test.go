package scenario

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/packetfmt/capture"
)

func onePacketCapture(t *testing.T) string {
	t.Helper()
	var file bytes.Buffer
	w := capture.NewClassicWriter(&file)
	require.NoError(t, w.Write(&capture.Record{Time: time.Unix(1, 0), Data: make([]byte, 26)}))
	require.NoError(t, w.Flush())
	path := filepath.Join(t.TempDir(), "one.pcap")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func TestVariantsShareOneReadingOfACapture(t *testing.T) {
	path := onePacketCapture(t)
	var cache recordings
	first := cache.get(path)
	require.Nil(t, first.refusal)
	require.NoError(t, os.Remove(path))
	assert.Same(t, first, cache.get(path))
}
