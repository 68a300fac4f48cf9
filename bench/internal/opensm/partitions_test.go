package opensm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// eightHosts has the GUIDs of the fabric on which testdata/partitions.conf was given to OpenSM.
func eightHosts() *topology.Topology {
	t := &topology.Topology{}
	for i := range 8 {
		guid := 0x0200000200000010 + topology.GUID(i)<<4
		t.Hosts = append(t.Hosts, topology.Host{Name: string(rune('a' + i)), GUID: guid, PortGUID: guid + 1, Router: i == 7})
	}
	return t
}

func resolve(t *testing.T, text string) (*Partitions, *Membership) {
	p, err := ReadPartitions("f", strings.NewReader(text))
	require.NoError(t, err)
	m, err := p.Resolve(eightHosts(), 0, false)
	require.NoError(t, err)
	return p, m
}

func TestPKeysEqualThoseOpenSMProgrammed(t *testing.T) {
	p, m := resolve(t, content(t, "testdata", "partitions.conf"))
	assert.Equal(t, []Partition{{"Default", 0x7fff}, {"blue", 0x10}, {"storage", 0x20}, {"mixed", 0x30}}, p.List)
	// As smpquery pkeys read them back.
	assert.Equal(t, [][]uint16{
		{0xffff}, {0x7fff, 0x8010, 0x20}, {0x7fff, 0x8010}, {0x7fff, 0x8020}, {0x7fff, 0x20}, {0x7fff, 0x10}, {0x7fff, 0x8030}, {0x7fff},
	}, m.Hosts)
	assert.Regexp(t, "^f:4: .* sl is not applied.*$", strings.Join(m.Warnings, "\n"))
	m, err := p.Resolve(eightHosts(), 0, true)
	require.NoError(t, err)
	assert.ElementsMatch(t, []uint16{0x30, 0x8030, 0x7fff}, m.Hosts[6], "with allow_both_pkeys")
}

func TestPartitionSurprises(t *testing.T) {
	for text, want := range map[string]struct {
		second  []uint16
		warning string
	}{
		"a=1 : ALL=full ;": {[]uint16{0x7fff, 0x8001}, "no rule for the default"},
		"a=1 : ALL ;":      {[]uint16{0x7fff, 1}, "f:1: no host is a full member of a"},
		"a=1 : ALL=full ; b : ALL_CAS ; b : ALL=full;":    {[]uint16{0x7fff, 0x8001, 0x8002}, "OpenSM picks one: 0x0002"},
		"a=1 : ALL=full ;\nb=0x8001 : ALL ;":              {[]uint16{0x7fff, 1}, "f:2: this makes a a limited member of a, which line 1"},
		"a=1 : ; b=1 : ALL_ROUTERS ;":                     {[]uint16{0x7fff}, "the two are one partition"},
		"a=010, indx0 : 144115196665790497=full ;":        {[]uint16{0x8008, 0x7fff}, `"010" as 0x0008`},
		"a=1 : 0x0200000200000020 ;":                      {[]uint16{0x7fff}, "is the node GUID of b"},
		"a=1 : 0x99 ;":                                    {[]uint16{0x7fff}, "no port of the fabric"},
		"a=1, defmembers=full : ALL=Full ;":               {[]uint16{0x7fff, 1}, `unknown flag "defmembers"`},
		"Default=0x7fff :\nmgid=ff12::1,sl=1\nALL=full ;": {[]uint16{0xffff}, "f:2: the multicast group"},
		"a=1, defmember : ALL ;":                          {[]uint16{0x7fff, 1}, `OpenSM ignores "defmember"`},
		"a=1, defmember=full, defmember=x : ALL ;":        {[]uint16{0x7fff, 0x8001}, `OpenSM ignores "defmember=x"`},
		"a=1 : ALL= ;":                                    {[]uint16{0x7fff, 0x8001}, "as =full"},
		"a=2 : ALL ; a=1 : ALL ; a : ALL=full ;":          {[]uint16{0x7fff, 0x8001, 2}, "already names"},
		"a=1 : mgid=ff12::1, ALL=full ;":                  {[]uint16{0x7fff}, `OpenSM ignores "ALL"`},
		"# nothing":                                       {[]uint16{0xffff}, "the file has no rule"},
		"Default=0x7fff : ALL=full":                       {[]uint16{0xffff}, "no closing semicolon"},
	} {
		_, m := resolve(t, text)
		assert.Equal(t, want.second, m.Hosts[1], text)
		assert.Contains(t, strings.Join(m.Warnings, "\n"), want.warning)
	}
}

// Each verdict is that of OpenSM 3.3.23 on ibsim.
func TestAFileThatOpenSMStumblesOverIsReadAsMeant(t *testing.T) {
	const (
		first, second = "0x0200000200000021", "0x0200000200000031"
		clean         = "Default=0x7fff : ALL=limited ;\nblue=0x10, defmember=full : " + first + ", " + second + " ;\n"
		rejects       = `^f:\d: OpenSM 3.3.23 rejects the file, and so isolates nothing.* `
		misreads      = `^f:\d: OpenSM 3.3.23 misreads this line.* `
		accepts       = ""
	)
	_, want := resolve(t, clean)
	for _, c := range []struct{ old, replacement, warning string }{
		{"\n", "\r\n", rejects + "carriage return"},
		{"\n", "\r", rejects + "carriage return"},
		{"\n", " # a comment hides it\r\n", accepts},
		{first + ",", first + "=full\r\n", misreads + "carriage return"},
		{"Default", "\ufeff# notes\nDefault", rejects + "byte-order mark"},
		{"Default", "\ufeffDefault", accepts},
		{" ", "\u00a0", rejects + "no-break space"},
		{"blue", "# " + strings.Repeat("x", 5000) + "\nblue", rejects + "longer than 4094"},
		{": " + first, ":" + strings.Repeat(" ", 4057) + first, misreads + "longer than 4094"},
		{": " + first, ":" + strings.Repeat(" ", 5000) + first, accepts},
		{" ;", "\n;", rejects + "semicolon has nothing before it"},
		{" ALL=limited ;", "\n    ALL=limited\n    ;", accepts}, // the 0 that took the place of = ends its reading
		{";", ";;", rejects + "semicolon has nothing before it"},
		{"limited ;", "limited", rejects + "semicolon before it"},
		{" :", "\n:", rejects + "no colon"},
		{first + ",", first, rejects + "commas"},
		{first + ",", first + ", \\\n", rejects + "commas"},
		{first, first[2:], misreads + "lacks its 0x"},
		{"ALL", "all", rejects + "capitals"},
		{second + " ;", second + ",\nmgid=ff12::1;", rejects + "follows an mgid"},
		{second + " ;", second + ",\nmgid=ff12::1,sl=0;", accepts},
		{second + " ;", second + ",\nmgid=fe12::1,sl=0;", rejects + "no multicast address"},
	} {
		text := strings.ReplaceAll(clean, c.old, c.replacement)
		p, got := resolve(t, text)
		assert.Equal(t, want.Hosts, got.Hosts, "%.99q", text)
		if c.warning == accepts {
			assert.Empty(t, p.caution, "%.99q", text)
		} else {
			assert.Regexp(t, c.warning, got.Warnings[0], "%.99q", text)
		}
	}
}

func TestPartitionSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a=1 : ALL b=2 : ALL ;":            "f:1: .*second colon",
		"a=1 : 0x21 ;\n0x31,\nb=2 : ALL ;": "f:2: .*starts no rule",
		"a=x1 : ALL ;":                     "f:1: the P_Key",
		"a=1 : node7 ;":                    `f:1: "node7" is not a port GUID`,
		"qos TRUE":                         "f:1: .*starts no rule",
	} {
		_, err := ReadPartitions("f", strings.NewReader(text))
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}

func FuzzReadPartitions(f *testing.F) {
	f.Add("Default=0x7fff, ipoib : ALL, SELF=full ;\nx, indx0, defmember=both :\nmgid=ff12::1\n0x0200000200000021=limited ; 5 : ALL_CAS ;")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ReadPartitions("f", strings.NewReader(text))
		if err != nil {
			return
		}
		m, err := p.Resolve(eightHosts(), 0, false)
		require.NoError(t, err)
		for _, keys := range m.Hosts {
			seen := map[uint16]bool{0: true}
			for _, key := range keys {
				assert.False(t, seen[key&^FullMember])
				seen[key&^FullMember] = true
			}
			assert.True(t, seen[DefaultPKey])
		}
	})
}

func TestGUIDsThatTheFabricLacksGetOneWarning(t *testing.T) {
	_, m := resolve(t, "Default=0x7fff : ALL=full ;\nb=2 : 0x98, 0x97 ;\na=1 : 0x96, 0x97, ALL=full ;")
	assert.Equal(t, []string{"f:2: no port of the fabric has the GUID 0x0000000000000097, nor 2 more of the file's, so OpenSM ignores them"}, m.Warnings)
}

func TestTheAdviceForALimitedDefaultPartitionKeepsHostsIsolated(t *testing.T) {
	p, m := resolve(t, "Default=0x7fff : ALL=limited ;")
	assert.Regexp(t, "end the rule with SELF=full$", strings.Join(m.Warnings, "\n"))
	m, err := p.Resolve(eightHosts(), -1, false)
	require.NoError(t, err)
	assert.Empty(t, m.Warnings, "the manager is on a switch")

	_, m = resolve(t, "Default=0x7fff : ALL=limited, SELF=full ;")
	assert.Empty(t, m.Warnings)
	assert.Equal(t, [][]uint16{{0xffff}, {0x7fff}}, m.Hosts[:2])
}
