package mysqlconn

import (
	"context"
	"database/sql/driver"
	"strconv"
	"strings"
)

// readTransactionCounts counts the GTIDs in MySQL's gtid_executed. It selects that variable separately, because
// SHOW VARIABLES truncates long values.
func readTransactionCounts(ctx context.Context, conn driver.Conn) (map[string]int64, error) {
	rows, err := queryRows(ctx, conn, "SELECT @@global.gtid_executed")
	if err != nil {
		return nil, err
	}
	return countTransactions(rows[0][0]), nil
}

// countTransactions returns the number of GTIDs per source UUID in a set such as "uuid:1-5:7,uuid:tag:1-2".
func countTransactions(gtidSet string) map[string]int64 {
	counts := map[string]int64{}
	for uuidSet := range strings.SplitSeq(gtidSet, ",") {
		sourceUUID, intervals, _ := strings.Cut(strings.TrimSpace(uuidSet), ":")
		for interval := range strings.SplitSeq(intervals, ":") {
			firstText, lastText, _ := strings.Cut(interval, "-")
			first, err := strconv.ParseInt(firstText, 10, 64)
			if err != nil {
				continue // the field is a tag
			}
			last, _ := strconv.ParseInt(lastText, 10, 64) // 0 if the interval is a single number
			counts[sourceUUID] += max(first, last) - first + 1
		}
	}
	return counts
}

// parseDomainSequences returns MariaDB's highest sequence number in each replication domain, from the GTIDs
// (domain-server-sequence) that the server has logged or replicated. It is empty on MySQL.
func (s Server) parseDomainSequences() map[string]uint64 {
	sequences := map[string]uint64{}
	for gtid := range strings.SplitSeq(s["gtid_binlog_pos"]+","+s["gtid_slave_pos"], ",") {
		fields := strings.Split(strings.TrimSpace(gtid), "-")
		if len(fields) != 3 {
			continue
		}
		if sequence, err := strconv.ParseUint(fields[2], 10, 64); err == nil {
			sequences[fields[0]] = max(sequences[fields[0]], sequence)
		}
	}
	return sequences
}

// isBehindInAnyDomain reports whether s has a lower MariaDB sequence number than other in some replication domain.
func (s Server) isBehindInAnyDomain(other Server) bool {
	sequences := s.parseDomainSequences()
	for domain, required := range other.parseDomainSequences() {
		if sequences[domain] < required {
			return true
		}
	}
	return false
}
