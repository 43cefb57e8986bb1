package redisnode

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// firstKeyIndex is the index of the first key in "EVAL script numkeys key...".
const firstKeyIndex = 3

// runScript runs script by its hash, and by its source if the server has not cached it.
func (n *Node) runScript(ctx context.Context, script luaScript, keys []any, args ...any) *redis.Cmd {
	sendCommand := func(commandName, hashOrSource any) *redis.Cmd {
		commandArgs := make([]any, 0, firstKeyIndex+len(keys)+len(args))
		commandArgs = append(commandArgs, commandName, hashOrSource, len(keys))
		commandArgs = append(commandArgs, keys...)
		commandArgs = append(commandArgs, args...)
		command := redis.NewCmd(ctx, commandArgs...)
		command.SetFirstKeyPos(firstKeyIndex)
		if script.noRetry {
			n.batcher.Send(ctx, noRetryCommand{Cmd: command}, n.executeCommands)
		} else {
			n.batcher.Send(ctx, command, n.executeCommands)
		}
		return command
	}
	command := sendCommand("evalsha", script.hash)
	if command.Err() != nil && redis.HasErrorPrefix(command.Err(), "NOSCRIPT") {
		command = sendCommand("eval", script.source)
	}
	if err := command.Err(); err != nil {
		n.reloadClusterState(ctx)
		command.SetErr(translateScriptError(err))
	}
	return command
}

// executeCommands sends commands in one round trip. go-redis stores each reply or error in its command.
func (n *Node) executeCommands(ctx context.Context, commands []redis.Cmder) {
	if len(commands) == 1 {
		_ = n.client.Process(ctx, commands[0])
		return
	}
	pipeline := n.client.Pipeline()
	_ = pipeline.BatchProcess(ctx, commands...)
	_, _ = pipeline.Exec(ctx)
}

// A noRetryCommand is a command that go-redis does not send again after a network error.
type noRetryCommand struct{ *redis.Cmd }

func (noRetryCommand) NoRetry() bool { return true }
