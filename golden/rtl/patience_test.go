package rtl_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/golden/rtl"
)

func TestTheBenchWaitsOutTheScenariosUpdateTimeout(t *testing.T) {
	t.Parallel()
	s, err := bench.Parse("test", []byte(`
chip: {ports: 2, vls: 1}
link: {credit_update: {timeout: 8us}}
packets: [{from: 0, to: 1, size: 64B}]`))
	require.NoError(t, err)
	export := rtltest.Export(t, s)
	slow := rtltest.Icarus(t, export, rtltest.Edit{File: "switch_credit.sv", Old: "TIMEOUT = 32", New: "TIMEOUT = 8000"})
	_, err = rtl.Verify(t.Context(), slow.Run(t, export).Trace, rtl.VerifyOptions{})
	assert.NoError(t, err)

	_, err = rtl.Verify(t.Context(), append(slow, "+quiet=100").Run(t, export).Trace, rtl.VerifyOptions{})
	assert.ErrorContains(t, err, "credit-leaked")
}
