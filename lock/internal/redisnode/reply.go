package redisnode

import (
	"time"

	"github.com/redis/go-redis/v9"
)

// A scriptReply is the result of acquire.lua or renew.lua.
type scriptReply struct {
	// sequence is the sequence number of a grant, 1 for a successful renewal, and 0 for a refusal.
	sequence int64
	// hasServerCheck is set if the script checked the server's state. Otherwise the fields below are zero.
	hasServerCheck bool

	requiredReplicas int64         // how many replicas must confirm the write
	pauseEnd         int64         // the end of the last failover pause, in server milliseconds
	remainingWarmUp  time.Duration // how much longer the server grants no lock
	safeCheckTime    int64         // see Node.getSafeCheckTime
}

func parseScriptReply(command *redis.Cmd) (scriptReply, error) {
	if sequence, isInteger := command.Val().(int64); isInteger {
		return scriptReply{sequence: sequence}, nil
	}
	elements, err := command.Int64Slice()
	if err != nil {
		return scriptReply{}, err
	}
	var fields [5]int64 // renew.lua returns only the first three
	copy(fields[:], elements)
	return scriptReply{
		sequence:         fields[0],
		hasServerCheck:   true,
		requiredReplicas: fields[1],
		pauseEnd:         fields[2],
		remainingWarmUp:  time.Duration(fields[3]) * time.Millisecond,
		safeCheckTime:    fields[4],
	}, nil
}
