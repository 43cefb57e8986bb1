package lock

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
)

// A Request.Owner has the format host_pid_suffix, with a random suffix. Every back end stores the owner, so
// Locker.Status can identify the holder's process without additional state at the server.
const (
	maxOwnerLength = 64
	// maxOwnerSuffixLength is the maximum length of a uint64 in base 36.
	maxOwnerSuffixLength = 13
)

var (
	ownerPattern           = regexp.MustCompile(`^(.*)_(\d+)_[0-9a-z]+$`)
	invalidHostCharPattern = regexp.MustCompile(`[^\w.-]`)
)

// getProcessOwnerPrefix returns the owner prefix of the current process.
func getProcessOwnerPrefix() string {
	host, _ := os.Hostname() // the host is only informational, so it may be empty
	return formatOwnerPrefix(host, os.Getpid())
}

// formatOwnerPrefix returns "host_pid_", with host sanitized and shortened so that an owner fits maxOwnerLength.
func formatOwnerPrefix(host string, pid int) string {
	host = invalidHostCharPattern.ReplaceAllString(host, "-")
	pidPart := "_" + strconv.Itoa(pid) + "_"
	maxHostLength := maxOwnerLength - maxOwnerSuffixLength - len(pidPart)
	if len(host) > maxHostLength {
		// Remove the middle, because related hosts usually differ at the start or the end of their names.
		keptLength := (maxHostLength - len("..")) / 2
		host = host[:keptLength] + ".." + host[len(host)-keptLength:]
	}
	return host + pidPart
}

// newOwner returns a unique owner. The suffix is random and not a counter, because containers can have the same host
// name and PID, and so the same prefix.
func newOwner(prefix string) string {
	return prefix + strconv.FormatUint(rand.Uint64(), 36)
}

// parseOwner returns the host and the PID in owner, or zero values if owner has another format.
func parseOwner(owner string) (host string, pid int) {
	match := ownerPattern.FindStringSubmatch(owner)
	if match == nil {
		return "", 0
	}
	pid, _ = strconv.Atoi(match[2])
	return match[1], pid
}
