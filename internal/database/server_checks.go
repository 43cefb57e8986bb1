package database

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"example.com/seckill/lock/mysqlconn"
)

// checkSingleWriter rejects a cluster with several writable servers. Row locks are local to each server, so a
// buyer could exceed a limit, and a read could miss an order that was just confirmed.
func checkSingleWriter(server mysqlconn.Server) error {
	const reason = "; with several writers, limits and row locks do not hold. "
	switch {
	case server.InGroup() && server["group_replication_single_primary_mode"] != "ON":
		return errors.New("this is a multi-primary group" + reason +
			"Run SELECT group_replication_switch_to_single_primary_mode()")
	case server["wsrep_on"] == "ON":
		return errors.New("this is a Galera cluster" + reason +
			"Use one server, or Group Replication with a single primary")
	}
	return nil
}

func (db *DB) checkBinlogFormat(ctx context.Context) error {
	if db.Embedded {
		return nil
	}
	server, err := db.primary.Server(ctx)
	if err == nil && server["log_bin"] == "ON" && server["binlog_format"] == "STATEMENT" {
		return errors.New("the server has binlog_format=STATEMENT, which cannot record READ COMMITTED transactions; " +
			"set it to ROW")
	}
	return err
}

// ListUnsafeSettings returns the server settings under which a crash can lose a commit, as sorted name=value pairs.
func (db *DB) ListUnsafeSettings(ctx context.Context) []string {
	if db.Embedded {
		return nil
	}
	server, _ := db.primary.Server(ctx) // an unreachable server is reported elsewhere
	var settings []string
	check := func(name string, isSafe bool) {
		if !isSafe {
			settings = append(settings, name+"="+server[name])
		}
	}
	const doublewrite, flushLog = "innodb_doublewrite", "innodb_flush_log_at_trx_commit"
	check(doublewrite, !slices.Contains([]string{"OFF", "FALSE", "DETECT_ONLY"}, server[doublewrite]))
	check(flushLog, slices.Contains([]string{"", "1", "3"}, server[flushLog]))
	check("sync_binlog", server["log_bin"] != "ON" || server["sync_binlog"] == "1")
	return settings
}

// addCertificateHint adds the remedy to a certificate verification error, and returns any other err unchanged.
func addCertificateHint(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w. tls=true needs a certificate for this host name, from an authority that this machine "+
			"or SSL_CERT_FILE trusts; with MySQL's self-signed certificate, use tls=skip-verify", err)
	}
	return err
}
