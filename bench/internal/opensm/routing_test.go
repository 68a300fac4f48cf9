package opensm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRoutingKeys(t *testing.T) {
	r := conf(t, "routing_engine ar_ftree, updn no_fallback\nlmc 2\nlmc 9\nroot_guid_file /etc/opensm/roots\nio_guid_file (null)\nconnect_roots TRUE\nmax_reverse_hops 0x2").Routing
	assert.Equal(t, Setting[[]string]{"routing_engine", []string{"ar_ftree", "updn", "no_fallback"}, 1}, r.Engines)
	assert.Equal(t, Setting[string]{"root_guid_file", "/etc/opensm/roots", 4}, r.RootGUIDFile)
	assert.False(t, r.IOGUIDFile.Given())
	assert.True(t, r.ConnectRoots.Value)
	assert.Equal(t, 2, r.MaxReverseHops.Value)
	assert.False(t, conf(t, "routing_engine (null)").Routing.Engines.Given())
	assert.Equal(t, Setting[int]{"lmc", 3, 1}, conf(t, "lmc 3\nlmc two").Routing.LMC)
}

func TestFindPrefersTheFileBesideTheConf(t *testing.T) {
	site, copied := t.TempDir(), t.TempDir()
	for _, path := range []string{filepath.Join(site, "roots"), filepath.Join(site, "io"), filepath.Join(copied, "roots")} {
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	c := &Conf{file: filepath.Join(copied, "opensm.conf")}
	for written, want := range map[string]string{
		filepath.Join(site, "roots"): filepath.Join(copied, "roots"),
		filepath.Join(site, "io"):    filepath.Join(site, "io"),
		"conf/roots":                 filepath.Join(copied, "roots"),
	} {
		got, err := c.Find(Setting[string]{Value: written})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := c.Find(Setting[string]{"cn_guid_file", "/nowhere/nodes", 7})
	assert.Regexp(t, `opensm.conf:7: cn_guid_file names "/nowhere/nodes", and there is no such file; copy it to ".*nodes"`, err)
}

func TestReadGUIDs(t *testing.T) {
	list, err := ReadGUIDs("f", strings.NewReader("# roots\r\n0x10 core0\r\n\r\n  17# decimal\r\n0X1f"))
	require.NoError(t, err)
	assert.Equal(t, []ListedGUID{{0x10, 2}, {17, 4}, {0x1f, 5}}, list)
	for _, line := range []string{"core0", "0x10,0x11", "0002c90300a1b2c0", "0002000300040005", "0x10000000000000000"} {
		_, err := ReadGUIDs("f", strings.NewReader("0x1\n"+line))
		assert.Regexp(t, "^f:2: .* is not a GUID", err, line)
	}
}

func FuzzReadGUIDs(f *testing.F) {
	f.Add("# roots\n0x0002c90300a1b2c0 core0\n17#\n")
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := ReadGUIDs("f", strings.NewReader(text))
		for i := 1; i < len(list); i++ {
			assert.Greater(t, list[i].Line, list[i-1].Line)
		}
	})
}
