package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/seckill/lock/mysqlconn"
)

// ErrNoGroupReplication means that the installed server does not support Group Replication.
var ErrNoGroupReplication = errors.New("it needs MySQL 8 with its Group Replication plugin; " +
	"scripts/install-tools takes that from conda-forge")

// A MySQLGroup is a set of temporary MySQL servers under single-primary Group Replication.
type MySQLGroup []*MySQL

// StartMySQLGroup starts size members. They have MySQL's defaults, except for an expel timeout of 0.
func StartMySQLGroup(ctx context.Context, size int) (MySQLGroup, error) {
	return StartMySQLGroupWithLocalHost(ctx, size, "127.0.0.1")
}

// StartMySQLGroupWithLocalHost is like [StartMySQLGroup], with localHost in each member's local address.
// localHost must resolve to 127.0.0.1. The seeds remain IP addresses.
func StartMySQLGroupWithLocalHost(ctx context.Context, size int, localHost string) (MySQLGroup, error) {
	var group MySQLGroup
	if err := group.start(ctx, size, localHost); err != nil {
		group.Stop()
		return nil, err
	}
	return group, nil
}

// start appends each member to g as it is created, so that the caller can stop them after an error.
func (g *MySQLGroup) start(ctx context.Context, size int, localHost string) error {
	password := rand.Text()
	seeds := make([]string, size)
	for i := range seeds {
		member, err := newMySQL(ctx, []string{"mysqld", "mariadbd"}, password)
		if err != nil {
			return err
		}
		*g = append(*g, member)
		if member.isMariaDB() {
			return ErrNoGroupReplication
		}
		seeds[i], err = ReserveAddr()
		if err != nil {
			return err
		}
	}
	var startups errgroup.Group
	for i, member := range *g {
		member.argv = append(member.argv,
			"--plugin-load-add=group_replication.so",
			"--gtid-mode=ON",
			"--enforce-gtid-consistency=ON",
			"--report-host=127.0.0.1",
			"--server-id="+strconv.Itoa(i+1),
			"--relay-log=relay",
			"--loose-group-replication-group-name=5ec4111a-0000-4000-8000-000000000001",
			"--loose-group-replication-start-on-boot=OFF",
			"--loose-group-replication-local-address="+localHost+":"+extractPort(seeds[i]),
			"--loose-group-replication-group-seeds="+strings.Join(seeds, ","),
			"--loose-group-replication-ip-allowlist=127.0.0.1",
			"--loose-group-replication-recovery-get-public-key=ON",
			"--loose-group-replication-member-expel-timeout=0")
		startups.Go(func() error { return member.startOrStop(ctx, func() error { return member.copyEmptyData(ctx) }) })
	}
	if err := startups.Wait(); err != nil {
		return err
	}
	return g.startReplication(ctx)
}

func (g MySQLGroup) startReplication(ctx context.Context) error {
	if err := g[0].Exec(ctx, "SELECT @@group_replication_group_name"); err != nil {
		return cmp.Or(ctx.Err(), ErrNoGroupReplication)
	}
	if err := g[0].Bootstrap(ctx); err != nil {
		return g[0].wrapError(err)
	}
	for _, member := range g[1:] {
		if err := member.joinGroup(ctx); err != nil {
			return member.wrapError(err)
		}
	}
	allOnlineQuery := "SELECT COUNT(*) = " + strconv.Itoa(len(g)) +
		" FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'"
	return g[0].waitUntil(ctx, func(ctx context.Context) error { return g[0].checkCondition(ctx, allOnlineQuery) })
}

// Bootstrap starts a new group with m as its only member. m must not be in a group.
func (m *MySQL) Bootstrap(ctx context.Context) error {
	if err := m.Exec(ctx, "SET GLOBAL group_replication_bootstrap_group = ON"); err != nil {
		return err
	}
	return errors.Join(m.joinGroup(ctx), m.Exec(ctx, "SET GLOBAL group_replication_bootstrap_group = OFF"))
}

func (m *MySQL) joinGroup(ctx context.Context) error {
	return m.Exec(ctx, fmt.Sprintf("START GROUP_REPLICATION USER='seckill', PASSWORD='%s'", m.password))
}

// HasErrantTransactions reports whether a member has committed anything outside its group.
func (m *MySQL) HasErrantTransactions(ctx context.Context) (bool, error) {
	return m.queryBool(ctx, "SELECT LOCATE(@@server_uuid, @@global.gtid_executed) > 0")
}

// queryBool executes a query that returns one boolean.
func (m *MySQL) queryBool(ctx context.Context, query string) (bool, error) {
	var result bool
	err := m.withDB(func(db *sql.DB) error { return db.QueryRowContext(ctx, query).Scan(&result) })
	return result, err
}

// checkCondition returns an error unless query returns true.
func (m *MySQL) checkCondition(ctx context.Context, query string) error {
	if isTrue, err := m.queryBool(ctx, query); err != nil || isTrue {
		return err
	}
	return errors.New("query returned false: " + query)
}

// Addrs returns the client address of each member.
func (g MySQLGroup) Addrs() (addrs []string) {
	for _, member := range g {
		addrs = append(addrs, member.Addr)
	}
	return addrs
}

// DSN returns a DSN that lists all members, with no default database.
func (g MySQLGroup) DSN() string {
	config := g[0].Config()
	config.Addr = strings.Join(g.Addrs(), ",")
	return config.FormatDSN()
}

// WaitForPrimary waits until a member is the writable primary, and returns that member.
func (g MySQLGroup) WaitForPrimary(ctx context.Context) (*MySQL, error) {
	const isPrimaryQuery = "SELECT " + mysqlconn.Writable +
		" FROM performance_schema.replication_group_members" +
		" WHERE member_id = @@server_uuid AND member_role = 'PRIMARY'"
	deadline := time.Now().Add(startTimeout)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		for _, member := range g {
			if member.checkCondition(ctx, isPrimaryQuery) == nil {
				return member, nil
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil, cmp.Or(ctx.Err(), errors.New("the group has no primary"))
}

// Without returns a copy of g without member.
func (g MySQLGroup) Without(member *MySQL) MySQLGroup {
	return slices.DeleteFunc(slices.Clone(g), func(other *MySQL) bool { return other == member })
}

// Promote makes the member its group's primary, as an operator would before maintenance.
func (m *MySQL) Promote(ctx context.Context) error {
	return m.Exec(ctx, "SELECT group_replication_set_as_primary(@@server_uuid)")
}

// Stop stops all members.
func (g MySQLGroup) Stop() {
	for _, member := range g {
		member.Stop()
	}
}
