package mysqllock

import "strings"

// statements are the SQL statements for one lock table.
type statements struct {
	createTable       string
	acquire           string // acquires the lock if its row exists
	insert            string // acquires the lock if its row does not exist
	reserve           string // reserves the next grant for the earliest waiter
	cancelReservation string
	renew             string
	release           string
	sweep             string // deletes idle rows
	inspect           string
}

// newStatements returns the statements for table. All times are Unix microseconds.
//
// A row remains after a release, to store the token and the reservation (next_owner, next_since and next_until).
// The token cannot be an AUTO_INCREMENT value: that is allocated before the insert succeeds, so a slow insert could
// get the lock with an older number. The server time is the token's lower bound, so idle rows can be deleted.
func newStatements(table string) statements {
	expand := strings.NewReplacer(
		"$table", "`"+table+"`",
		"$now", "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
	).Replace
	return statements{
		createTable: expand(`CREATE TABLE IF NOT EXISTS $table (
			name       VARBINARY(512) NOT NULL PRIMARY KEY,
			owner      VARBINARY(64) NOT NULL,
			expires    BIGINT NOT NULL,
			token      BIGINT NOT NULL,
			next_owner VARBINARY(64) NOT NULL DEFAULT '',
			next_since BIGINT NOT NULL DEFAULT 0,
			next_until BIGINT NOT NULL DEFAULT 0,
			created    BIGINT NOT NULL,
			KEY (created)
		) ENGINE=InnoDB`),

		// LAST_INSERT_ID(expr) returns the token in the statement's reply, which saves a SELECT.
		acquire: expand(`UPDATE $table
			SET owner = ?, expires = $now + ?, token = LAST_INSERT_ID(GREATEST(token + 1, $now)),
				next_until = IF(next_owner = ?, 0, next_until)
			WHERE name = ? AND (owner = ? OR
				(owner = '' OR expires <= $now) AND (next_until <= $now OR next_since >= ?))`),
		insert: expand(`INSERT IGNORE INTO $table (name, owner, expires, token, created)
			VALUES (?, ?, $now + ?, LAST_INSERT_ID($now), $now)`),

		// Most polls match no row, and so need no commit.
		reserve: expand(`UPDATE $table SET next_owner = ?, next_since = ?, next_until = $now + ?
			WHERE name = ? AND (next_until <= $now OR next_since > ? OR next_owner = ? AND next_until < $now + ?)`),
		cancelReservation: expand(`UPDATE $table SET next_until = 0 WHERE name = ? AND next_owner = ?`),

		// expires always increases, because the server reports only changed rows as affected.
		renew: expand(`UPDATE $table SET expires = GREATEST(expires + 1, $now + ?)
			WHERE name = ? AND owner = ? AND expires > $now`),
		release: expand(`UPDATE $table SET owner = '', expires = $now WHERE name = ? AND owner = ?`),

		sweep: expand(`DELETE FROM $table WHERE created < $now - ? AND expires < $now - ? ORDER BY created LIMIT ?`),

		// The token is the time of the grant, unless the clock has gone back.
		inspect: expand(`SELECT owner, token FROM $table WHERE name = ? AND owner <> '' AND expires > $now`),
	}
}
