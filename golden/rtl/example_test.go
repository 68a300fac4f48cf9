package rtl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/golden/rtl"
)

func requireLegal(t *testing.T, run rtltest.Run) rtl.Report {
	t.Helper()
	report, err := rtl.Verify(t.Context(), run.Trace, rtl.VerifyOptions{})
	require.NoError(t, err)
	return report
}
