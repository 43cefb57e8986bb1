package mysqlconn

import (
	"context"
	"database/sql/driver"
)

const (
	membersTable  = "performance_schema.replication_group_members"
	channelsTable = "performance_schema.replication_applier_configuration"
)

// A groupMember is a row of membersTable.
type groupMember struct{ state, role, host string }

// readMembers returns the members of the running group that server belongs to, by UUID. It returns nil if
// server is in no running group.
func readMembers(ctx context.Context, conn driver.Conn, server Server) (map[string]groupMember, error) {
	rows, err := queryRows(ctx, conn, "SELECT member_id, member_state, member_role, member_host FROM "+membersTable)
	if hasErrorCode(err, codeTableAccessDenied) {
		return nil, rejectForMissingGrant(ctx, conn, membersTable,
			"the server is configured for a group, and the account lacks the privilege to check that it is the primary")
	}
	if err != nil {
		return nil, err
	}
	members := map[string]groupMember{}
	for _, row := range rows {
		members[row[0]] = groupMember{state: row[1], role: row[2], host: row[3]}
	}
	if state := members[server.uuid()].state; state != "ONLINE" && state != "RECOVERING" {
		return nil, nil
	}
	return members, nil
}

func (s *serverState) hasMember(uuid string) bool {
	_, ok := s.members[uuid]
	return ok
}

// checkRole rejects a group member that is not the online primary. read_only=OFF is insufficient: a member that has
// restarted outside its group, or that is partitioned from the majority, can be writable too.
func (s *serverState) checkRole() error {
	unreachableCount := 0
	for _, member := range s.members {
		if member.state == "UNREACHABLE" {
			unreachableCount++
		}
	}
	self := s.members[s.uuid()]
	switch {
	case len(s.members) == 0:
		return newRejection("the server is outside its group, so its data may be stale; " +
			"rejoin it with START GROUP_REPLICATION")
	case self.state != "ONLINE" || self.role != "PRIMARY":
		return newRejection("the server is not its group's primary (member_state=%s, member_role=%s)",
			self.state, self.role)
	case 2*unreachableCount >= len(s.members):
		return newRejection("the server has lost its group's quorum: %d of %d members are unreachable",
			unreachableCount, len(s.members))
	}
	return nil
}

// checkNotLeaving rejects a primary on which STOP GROUP_REPLICATION has started. For several seconds such a server
// still lists itself as the online primary, while the other members elect a new one. Only the plugin's functions
// fail immediately.
func checkNotLeaving(ctx context.Context, conn driver.Conn) error {
	_, err := queryRows(ctx, conn, "SELECT group_replication_get_communication_protocol()")
	if hasErrorCode(err, codeCannotInitializeFunction) {
		return newRejection("the server is leaving its group")
	}
	return err
}

// checkNotFormerMember rejects a group member that was started without the plugin or without the group name. Its
// variables are those of a standalone server, but it still has the group's transactions and replication channel.
func (s *serverState) checkNotFormerMember(ctx context.Context, conn driver.Conn) error {
	if s.InGroup() || !s.hasReplicatedTransactions() {
		return nil
	}
	const channel = "'group_replication_applier'"
	rows, err := queryRows(ctx, conn, "SELECT channel_name FROM "+channelsTable+" WHERE channel_name = "+channel)
	if len(rows) > 0 {
		return newRejection("the server was a member of a group and now runs without Group Replication, "+
			"so its data may be stale; rejoin it, or if the group is permanently lost, "+
			"run RESET REPLICA ALL FOR CHANNEL %s", channel)
	}
	if !hasErrorCode(err, codeTableAccessDenied) {
		return err
	}
	_, err = queryRows(ctx, conn, "SELECT member_id FROM "+membersTable)
	if hasErrorCode(err, codeTableAccessDenied) {
		return nil // an account that cannot read membersTable has never been used with a group
	}
	if err != nil {
		return err
	}
	return rejectForMissingGrant(ctx, conn, channelsTable,
		"the server may be a member of a group that has started without Group Replication, "+
			"and the account lacks the privilege to check that")
}

// hasReplicatedTransactions reports whether s has executed GTIDs of a source other than itself.
func (s *serverState) hasReplicatedTransactions() bool {
	for sourceUUID := range s.transactionCounts {
		if sourceUUID != s.uuid() {
			return true
		}
	}
	return false
}

// quotedAccountQuery selects the session's user and host as SQL literals.
const quotedAccountQuery = `SELECT
	QUOTE(LEFT(CURRENT_USER(), CHAR_LENGTH(CURRENT_USER()) - CHAR_LENGTH(host) - 1)), QUOTE(host)
	FROM (SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', -1) AS host) AS account`

// rejectForMissingGrant returns a [rejectionError] with reason and the GRANT statement that lets the account
// read table.
func rejectForMissingGrant(ctx context.Context, conn driver.Conn, table, reason string) error {
	rows, err := queryRows(ctx, conn, quotedAccountQuery)
	if err != nil {
		return err
	}
	return newRejection("%s; run GRANT SELECT ON %s TO %s@%s", reason, table, rows[0][0], rows[0][1])
}
