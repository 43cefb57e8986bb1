package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	t.Setenv("SECKILL_SMS_URL", "https://sms.example/send")
	parsed, err := parseCommandLine(new(commands), []string{"demo"}, discardTerminal)
	require.NoError(t, err)
	var checkExamples func(node *kong.Node)
	checkExamples = func(node *kong.Node) {
		for _, command := range node.Children {
			assert.Contains(t, command.Detail, "seckill "+command.Path())
			_, examples, _ := strings.Cut(command.Detail, "Example")
			for line := range strings.Lines(examples) {
				if _, arguments, found := strings.Cut(line, "seckill "); found {
					_, err := parseCommandLine(new(commands), strings.Fields(arguments), discardTerminal)
					assert.NoError(t, err, line)
				}
			}
			checkExamples(command)
		}
	}
	checkExamples(parsed.Model.Node)
}

func TestVersion(t *testing.T) {
	result := execute(t, "seckill", "--version")
	assert.Zero(t, result.ExitCode)
	assert.Regexp(t, `^seckill (v\d|\(devel\))`, result.Stdout)
}
