package mysqlconn

// A primaryValidator checks a server that claims to be the primary against the state of other servers. The claim
// alone is insufficient: a stale member that bootstraps a second group is also an online primary, and a writable
// replica looks like a standalone server.
type primaryValidator struct {
	// lastPrimary is the latest state of the most recently used primary, or nil if there was none.
	lastPrimary *serverState
	// probedServers has the state of each server that has responded to the current discovery, by server identity.
	probedServers map[string]*serverState
	// serverCount is the maximum number of distinct servers that the DSN's hosts can refer to.
	serverCount int
	// resolve resolves the host names in a group's settings.
	resolve hostResolver
}

// validatePrimary returns a [rejectionError] unless candidate reports that it is a primary, and no other server
// can have newer data.
func (v primaryValidator) validatePrimary(candidate *serverState) error {
	last := v.lastPrimary
	switch {
	case candidate.rejection != nil:
		return candidate.rejection
	case last != nil && last.InGroup() && !candidate.InGroup():
		return newRejection("the server is in no group, while the last primary was; " +
			"if it is meant to replace the group, restart this program")
	case last != nil && candidate.isBehind(last):
		return newRejection("the server lacks transactions that the last primary had committed; " +
			"if it is meant to replace that primary, restart this program")
	case candidate.InGroup():
		return v.validateGroup(candidate)
	case v.serverCount > 1 && (last == nil || last.identity() != candidate.identity()):
		return newRejection("the server is in no group, so it may lack commits of the other hosts in the DSN; " +
			"list several hosts only for Group Replication, and otherwise just the primary")
	}
	return nil
}

// isBehind reports whether s lacks transactions that were written on lastPrimary. It is false without GTIDs.
func (s *serverState) isBehind(lastPrimary *serverState) bool {
	if lastPrimary.InGroup() {
		return s.hasFewerTransactions(lastPrimary, lastPrimary.groupName())
	}
	// A standalone server that has lost its own transactions is accepted, because no other server has them.
	sourceUUID := lastPrimary.uuid()
	if sourceUUID == "" { // MariaDB has no server_uuid
		return s.identity() != lastPrimary.identity() && s.isBehindInAnyDomain(lastPrimary.Server)
	}
	return s.uuid() != sourceUUID && s.hasFewerTransactions(lastPrimary, sourceUUID)
}

// hasFewerTransactions reports whether s has executed fewer GTIDs of sourceUUID than other.
func (s *serverState) hasFewerTransactions(other *serverState, sourceUUID string) bool {
	return s.transactionCounts[sourceUUID] < other.transactionCounts[sourceUUID]
}

// validateGroup returns a [rejectionError] unless the group of candidate is the only one that can have the
// latest data.
func (v primaryValidator) validateGroup(candidate *serverState) error {
	offlineCount := 0 // servers that have responded and are in no running group
	for _, other := range v.probedServers {
		if candidate.hasMember(other.uuid()) {
			continue
		}
		if candidate.hasFewerTransactions(other, candidate.groupName()) {
			return newRejection("the server's group lacks transactions that another of the hosts has")
		}
		if len(other.members) == 0 {
			offlineCount++
		}
	}
	if v.isSuccessorGroup(candidate) {
		return nil
	}
	memberCount := len(candidate.members)
	var configuredCount int
	// Name resolution can only lower configuredCount, so it is skipped if the group is large enough without it.
	for _, resolve := range []hostResolver{resolveNothing, v.resolve} {
		configuredCount = max(v.serverCount, candidate.countConfiguredMembers(resolve))
		isMajority := 2*memberCount > configuredCount
		isOnlyRunningGroup := memberCount+offlineCount >= configuredCount
		if isMajority || isOnlyRunningGroup {
			return nil
		}
	}
	return newRejection("the server's group has only %d of %d members, so the others may be a group with newer data; "+
		"rejoin them, or if they are permanently lost, remove them from the DSN and from group_replication_group_seeds",
		memberCount, configuredCount)
}

// isSuccessorGroup reports whether the group of candidate has at least half of the members of the last primary's
// group, as it does when members leave one at a time. A standalone last primary is succeeded only by itself.
func (v primaryValidator) isSuccessorGroup(candidate *serverState) bool {
	if v.lastPrimary == nil {
		return false
	}
	if !v.lastPrimary.InGroup() {
		return v.lastPrimary.identity() == candidate.identity()
	}
	remainingCount := 0
	for uuid := range v.lastPrimary.members {
		if candidate.hasMember(uuid) {
			remainingCount++
		}
	}
	return 2*remainingCount >= len(v.lastPrimary.members)
}
