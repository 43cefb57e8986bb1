package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeSecretFile(t *testing.T, contents string) string {
	path := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func TestEveryCommandReadsEverySecretFromAFile(t *testing.T) {
	parsed, err := parseCommandLine(new(commands), []string{"demo"}, discardTerminal)
	require.NoError(t, err)
	for _, variable := range secretVariables {
		t.Setenv(variable+"_FILE", writeSecretFile(t, variable+"'s secret\r\n"))
	}
	secretNamePattern := regexp.MustCompile(`_(KEY|SECRET|TOKEN|PASSWORD|DSN|URLS?)$`)
	seen := map[string]bool{}
	for _, command := range parsed.Model.Leaves(false) {
		_, examples, _ := strings.Cut(command.Detail, "Example")
		_, example, _ := strings.Cut(examples, "seckill ")
		example, _, _ = strings.Cut(example, "\n")
		parsed, err := parseCommandLine(new(commands), strings.Fields(example), discardTerminal)
		require.NoError(t, err, example)
		for _, flag := range parsed.Flags() {
			if variable := getVariableName(flag); secretNamePattern.MatchString(variable) {
				seen[variable] = true
				fromFile := flag.Target.String() == variable+"'s secret"
				assert.Equal(t, !strings.Contains(example, "--"+flag.Name), fromFile, "%s in %s", variable, example)
				assert.Empty(t, os.Getenv(variable))
			}
		}
	}
	assert.Len(t, seen, len(secretVariables))
}

func getVariableName(flag *kong.Flag) string { return strings.Join(flag.Envs, "") }

func TestBadSecretFileFailsStartup(t *testing.T) {
	const variable = "SECKILL_MYSQL_DSN_FILE="
	for expected, settings := range map[string][]string{
		"no such file":   {variable + "shop:hunter2@tcp(db)/shop"},
		"is a directory": {variable + t.TempDir()},
		"is empty":       {variable + writeSecretFile(t, " \n")},
		"several lines":  {variable + writeSecretFile(t, "hunter2\nhunter2\n")},
		"more than":      {variable + writeSecretFile(t, strings.Repeat("hunter2", 10_000))},
		"keep one":       {variable + writeSecretFile(t, "hunter2"), "SECKILL_MYSQL_DSN=hunter2"},
	} {
		result := execute(t, append(settings, "SECKILL_DATA_DIR="+t.TempDir(), "seckill", "migrate")...)
		assert.Equal(t, exitUsage, result.ExitCode, result)
		assert.Contains(t, result.Stderr, expected)
		assert.Contains(t, result.Stderr, "SECKILL_MYSQL_DSN_FILE")
		assert.NotContains(t, result.String(), "hunter2")
	}
}

func TestShortKeyIsRefusedOnlyBeyondLoopback(t *testing.T) {
	const short, long = "hunter2hunter2h", "hunter2hunter2hu"
	checkSettings := func(flags ...string) error {
		var parsed commands
		_, err := parseCommandLine(&parsed, append([]string{"serve", "--embedded"}, flags...), discardTerminal)
		require.NoError(t, err)
		return parsed.Serve.Settings.Check()
	}
	for flag, variable := range map[string]string{
		"--api-key=":     "SECKILL_API_KEY",
		"--admin-key=":   "SECKILL_ADMIN_KEY",
		"--metrics-key=": "SECKILL_METRICS_KEY",
	} {
		assert.NoError(t, checkSettings(flag+"b", "--ops-addr=[::1]:1"))
		for _, publicAddress := range []string{"--addr=0.0.0.0:1", "--addr=:1", "--ops-addr=0.0.0.0:1"} {
			assert.NoError(t, checkSettings(flag+long, publicAddress))
			err := checkSettings(flag+long+","+short, publicAddress)
			require.ErrorContains(t, err, variable+" has a key of under 16 characters")
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
