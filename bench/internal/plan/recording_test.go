package plan

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/scenario"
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
	source, err := scenario.Parse("s.yaml", fmt.Appendf(nil, "traffic: [{replay: %q}]", path))
	require.NoError(t, err)
	var cache Cache
	first, err := New(source, &cache)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))
	second, err := New(source, &cache)
	require.NoError(t, err)
	assert.Same(t, first.Traffic[0].recording, second.Traffic[0].recording)
}
