package redisnode

import (
	"embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed *.lua
var luaFiles embed.FS

var includeDirective = regexp.MustCompile(`--include .*`)

// A luaScript is a complete script, which the server caches by its hash.
type luaScript struct {
	source string
	hash   any // a string, converted once so that no call allocates for it
	// noRetry is set if the script must not be sent again after a lost reply, whatever the client's retry settings.
	noRetry bool
}

// lockScripts are the scripts for one kind of claim: on a single key, or on a set of keys.
type lockScripts struct{ acquire, release, renew, confirm, checkServer luaScript }

// buildScripts compiles settings into the scripts as constants, so that no call has to send them.
func buildScripts(settings Settings) (single, set lockScripts) {
	builder := newScriptBuilder(settings)
	single = lockScripts{
		acquire:     builder.buildScript("acquire.lua", "acquire_single.lua"),
		release:     builder.buildScript("release.lua", ""),
		renew:       builder.buildScript("renew.lua", ""),
		confirm:     builder.buildScript("confirm.lua", ""),
		checkServer: builder.buildScript("check_server.lua", ""),
	}
	set = single
	set.acquire = builder.buildScript("acquire.lua", "acquire_set.lua")
	set.release = builder.buildScript("for_each_lock.lua", "release.lua")
	// A repeated release would find the lock already deleted, and report it as lost.
	single.release.noRetry = true
	set.release.noRetry = true
	return single, set
}

// A scriptBuilder expands the "--include NAME" lines of the Lua files. NAME is one of:
//
//	settings, replica-settings   constants generated from Settings
//	body                         the file given as bodyFile
//	FILE.lua                     that file
type scriptBuilder struct {
	constants        string
	replicaConstants string
}

func newScriptBuilder(settings Settings) scriptBuilder {
	constants := []string{
		fmt.Sprintf("local has_warm_up = %t", !settings.Trusted),
		fmt.Sprintf("local waits_for_replicas = %t", !settings.NoReplicaWait),
		fmt.Sprintf("local allows_eviction = %t", settings.AllowEviction),
		fmt.Sprintf("local max_warm_up_ms = %d", maxWarmUp.Milliseconds()),
		fmt.Sprintf("local max_waiter_ttl_ms = %d", maxWaiterTTL.Milliseconds()),
		fmt.Sprintf("local keys_per_lock = %d", settings.countKeysPerLock()),
	}
	replicaConstants := []string{
		fmt.Sprintf("local prefix_length = %d", len(settings.Prefix)),
		fmt.Sprintf("local max_replica_lag_ms = %d", maxReplicaLag.Milliseconds()),
		fmt.Sprintf("local failover_pause_ms = %d", failoverPause.Milliseconds()),
		fmt.Sprintf("local short_pause_ms = %d", shortPause.Milliseconds()),
	}
	return scriptBuilder{
		constants:        strings.Join(constants, "\n"),
		replicaConstants: strings.Join(replicaConstants, "\n"),
	}
}

func (b scriptBuilder) buildScript(file, bodyFile string) luaScript {
	source := b.expandIncludes(file, bodyFile)
	return luaScript{source: source, hash: redis.NewScript(source).Hash()}
}

func (b scriptBuilder) expandIncludes(file, bodyFile string) string {
	source, err := luaFiles.ReadFile(file)
	if err != nil {
		panic(err) // the files are embedded, so only a misspelled name can fail
	}
	return includeDirective.ReplaceAllStringFunc(string(source), func(directive string) string {
		name := strings.Fields(directive)[1]
		switch name {
		case "settings":
			return b.constants
		case "replica-settings":
			return b.replicaConstants
		case "body":
			return b.expandIncludes(bodyFile, "")
		default:
			return b.expandIncludes(name, bodyFile)
		}
	})
}
