package mysqlconn_test

import (
	"database/sql"
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/lock"
	"example.com/seckill/lock/mysqllock"
)

func TestLaggingReplicaAtThePrimaryAddressIsRejectedUntilItCatchesUp(t *testing.T) {
	serverstest.SkipIfShort(t)
	t.Parallel()
	startServer := func(serverID string) *servers.MySQL {
		flags := []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--server-id=" + serverID}
		flags = slices.Concat(serverstest.FastFlags, flags)
		return serverstest.StopOnCleanup(servers.StartMySQL(t.Context(), flags...))(t)
	}
	source, replica := startServer("1"), startServer("2")
	admin := source.Config()
	account := serverstest.CreateRestrictedDatabase(t, source)
	host, port, _ := net.SplitHostPort(admin.Addr)
	startReplication := fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, "+
		"SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; "+
		"START REPLICA", host, port, admin.User, admin.Passwd)
	require.NoError(t, replica.Exec(t.Context(), startReplication))
	catchUpAndStop := "DO WAIT_FOR_EXECUTED_GTID_SET('" + readExecutedGTIDs(t, source) + "', 60); STOP REPLICA"
	require.NoError(t, replica.Exec(t.Context(), catchUpAndStop))
	require.NoError(t, source.Exec(t.Context(), "CREATE DATABASE missed"))

	relay := serverstest.NewRelay(t, new(net.Dialer), source.Addr)
	account.Addr = relay.Addr
	driver, err := mysqllock.Open(account.FormatDSN())
	require.NoError(t, err)
	defer func() { _ = driver.Close() }()
	locker := lock.New(driver)
	defer locker.Close()
	awaitLock(t, locker)

	relay.SetTarget(replica.Addr)
	require.NoError(t, source.Exec(t.Context(), "SET GLOBAL read_only = ON"))
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.ErrorContains(collect, driver.Ping(t.Context()), "lacks transactions")
	}, 20*time.Second, 20*time.Millisecond)
	require.NoError(t, replica.Exec(t.Context(), "START REPLICA"))
	awaitLock(t, locker)
}

func readExecutedGTIDs(t *testing.T, server *servers.MySQL) (gtidSet string) {
	db, err := sql.Open("mysql", server.Config().FormatDSN())
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT @@global.gtid_executed").Scan(&gtidSet))
	return gtidSet
}
