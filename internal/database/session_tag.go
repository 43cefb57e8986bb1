package database

import (
	"context"
	"crypto/rand"
	"time"
)

const killTimeout = time.Second

// A sessionTag is the quoted name of a MySQL named lock, by which one session can find the session that holds it.
// A connection ID cannot be stored for that purpose: after a restart or a failover it identifies another session,
// and a proxy such as ProxySQL interprets a literal ID after KILL as one of its own sessions.
type sessionTag string

func newSessionTag() sessionTag { return sessionTag("'seckill:" + rand.Text() + "'") }

// acquireSQL returns two SQL expressions, which release the session's previous tag and acquire t.
func (t sessionTag) acquireSQL() string { return "RELEASE_ALL_LOCKS(), GET_LOCK(" + string(t) + ", 0)" }

// sessionIDSQL returns an SQL expression for the ID of the session that holds t. It is NULL if none does.
func (t sessionTag) sessionIDSQL() string { return "IS_USED_LOCK(" + string(t) + ")" }

// killQuery aborts the current statement of the session that holds tag, if that session still exists.
func (db *DB) killQuery(ctx context.Context, tag sessionTag) {
	ctx, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	_, _ = db.Reads.ExecContext(ctx, "KILL QUERY "+tag.sessionIDSQL()) // fails if the session has ended
}
