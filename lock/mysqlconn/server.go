package mysqlconn

import (
	"cmp"
	"context"
	"database/sql/driver"
	"strings"
)

// Writable is an SQL condition that is true on a writable server. It compares strings, because read_only is an
// enumeration from MariaDB 12 on, and each of its names converts to the number 0.
const Writable = "(CONCAT(@@global.read_only) IN ('0', 'OFF') AND CONCAT(@@global.innodb_read_only) IN ('0', 'OFF'))"

// A Server maps the names of selected global variables to their values. A variable that the server lacks is "".
type Server map[string]string

// InGroup reports whether the server is configured for Group Replication.
func (s Server) InGroup() bool { return s.groupName() != "" }

// groupName returns the UUID under which the group records its GTIDs.
func (s Server) groupName() string { return strings.ToLower(s["group_replication_group_name"]) }

func (s Server) uuid() string { return s["server_uuid"] }

// identity identifies the server, regardless of the address through which it is reached.
func (s Server) identity() string {
	return s.uuid() + " " + s["server_id"] + " " + s["hostname"] + " " + s["port"]
}

const variablesQuery = `SHOW GLOBAL VARIABLES WHERE Variable_name IN (
	'read_only', 'innodb_read_only', 'server_uuid', 'server_id', 'hostname', 'port',
	'gtid_executed', 'gtid_binlog_pos', 'gtid_slave_pos',
	'log_bin', 'binlog_format', 'sync_binlog', 'innodb_flush_log_at_trx_commit', 'innodb_doublewrite', 'wsrep_on',
	'group_replication_group_name', 'group_replication_single_primary_mode', 'group_replication_consistency',
	'group_replication_group_seeds', 'group_replication_local_address')`

// A serverState is a snapshot of what a server reports about itself.
type serverState struct {
	Server
	// transactionCounts has the number of executed GTIDs, by the UUID of the originating group or server.
	transactionCounts map[string]int64
	// members has the members of the server's running group, by UUID. It is empty outside a running group.
	members map[string]groupMember
	// durableWatermark is the second column of [Options.WatermarkQuery].
	durableWatermark int64
	// rejection is set if this state alone shows that the server cannot be the primary. If it is nil, the server
	// must still pass [primaryValidator.validatePrimary].
	rejection error
}

// readServerState reads the state of the server that conn is connected to.
func readServerState(ctx context.Context, conn driver.Conn) (*serverState, error) {
	variables, err := queryRows(ctx, conn, variablesQuery)
	if err != nil {
		return nil, err
	}
	state := &serverState{Server: Server{}}
	for _, row := range variables {
		state.Server[row[0]] = row[1]
	}
	if state.Server["read_only"] != "OFF" || state.Server["innodb_read_only"] != "OFF" {
		state.rejection = rejectionError{error: ErrReadOnly}
	}
	if state.Server["gtid_executed"] != "" {
		state.transactionCounts, err = readTransactionCounts(ctx, conn)
		if err != nil {
			return nil, err
		}
	}
	if !state.InGroup() {
		return state, nil
	}
	state.members, err = readMembers(ctx, conn, state.Server)
	if err != nil {
		return nil, cmp.Or(state.rejection, err)
	}
	state.rejection = cmp.Or(state.rejection, state.checkRole())
	if state.rejection == nil {
		err = state.recordRejection(checkNotLeaving(ctx, conn))
	}
	return state, err
}

// recordRejection stores err in s.rejection if it is a [rejectionError], and returns any other error.
func (s *serverState) recordRejection(err error) error {
	if !isRejection(err) {
		return err
	}
	s.rejection = err
	return nil
}
