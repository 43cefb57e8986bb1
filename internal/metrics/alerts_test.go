package metrics

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAlertRulesPassTheirPromtoolTests(t *testing.T) {
	if testing.Short() {
		t.Skip("needs promtool, and -short is set")
	}
	promtool := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts_test.yml")
	output, err := promtool.CombinedOutput()
	require.NoError(t, err, "%s\nscripts/install-tools installs promtool", output)
}
