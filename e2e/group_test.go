package e2e

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab"
	"example.com/seckill/internal/lab/servers"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func startDedicatedGroup(t *testing.T, size int) servers.MySQLGroup {
	group, err := servers.StartMySQLGroup(t.Context(), size)
	if errors.Is(err, servers.ErrNoGroupReplication) {
		skipOutsideCI(t, err)
	}
	return serverstest.StopOnCleanup(group, err)(t)
}

func TestGroupWhoseSeedsAreSpelledUnlikeItsLocalAddressesIsCountedCorrectly(t *testing.T) {
	runInParallel(t)
	group, err := servers.StartMySQLGroupWithLocalHost(t.Context(), 3, "localhost")
	if errors.Is(err, servers.ErrNoGroupReplication) {
		skipOutsideCI(t, err)
	}
	serverstest.StopOnCleanup(group, err)(t)
	primary := group[0]
	removed := group[2]
	config := serverstest.CreateDatabase(t, primary)
	require.NoError(t, removed.Exec(t.Context(), "STOP GROUP_REPLICATION"))

	require.NoError(t, removed.Bootstrap(t.Context()))
	_, err = servers.MySQLGroup{removed}.WaitForPrimary(t.Context())
	require.NoError(t, err)
	secondGroup := removed.Config()
	secondGroup.DBName = "mysql" // the scratch database may not have reached this member
	assert.Contains(t, requireStartupError(t, secondGroup), "only 1 of 3 members")

	removed.Kill()
	for index, addrs := range []string{strings.Join(group.Addrs(), ","), primary.Addr} {
		config.Addr = addrs
		instance := startStandalone(t, findProgram(t), "SECKILL_MYSQL_DSN="+config.FormatDSN())
		sku := strconv.Itoa(index)
		instance.createItem(sku, 1, "")
		assert.Equal(t, 201, instance.purchase(0, sku, "ada").StatusCode)
	}
}

// extractGrant returns the GRANT statement that the error message recommends.
func extractGrant(t *testing.T, message string) string {
	grant := regexp.MustCompile(`GRANT SELECT ON \S+ TO '\w+'@'%'`).FindString(message)
	require.NotEmpty(t, grant, message)
	return grant
}

// The steps remove the members of one group in turn, so each step depends on the previous ones. The chaos scenario
// member-restart covers members that crash under load.
func TestStaleMemberIsNeverUsed(t *testing.T) {
	runInParallel(t)
	group := startDedicatedGroup(t, 3)
	primary := group[0]
	secondary := group[1]
	stale := group[2]
	account := serverstest.CreateRestrictedDatabase(t, primary)
	configFor := func(addrs ...string) *mysql.Config {
		config := account.Clone()
		config.Addr = strings.Join(addrs, ",")
		return config
	}
	startService := func(t *testing.T, addrs ...string) deployment {
		return startStandalone(t, findProgram(t), "SECKILL_MYSQL_DSN="+configFor(addrs...).FormatDSN(),
			"SECKILL_LOCK_STRATEGY="+locking.MySQLTable)
	}
	requireRefused := func(t *testing.T, member *servers.MySQL, expectedError string) {
		assert.Contains(t, requireStartupError(t, configFor(member.Addr)), expectedError)
		for _, args := range [][]string{
			{"audit"}, {"migrate"}, {"lock", "run", "--backend", "mysql-table", "--wait", "0s", "key", "--", "true"},
		} {
			result := runCommand(t,
				append([]string{"SECKILL_MYSQL_DSN=" + configFor(member.Addr).FormatDSN(), "seckill"}, args...)...)
			assert.NotZero(t, result.ExitCode, result)
			assert.Contains(t, result.Stderr, expectedError)
		}
	}
	leaveGroup := func(t *testing.T, member *servers.MySQL) {
		require.NoError(t, member.Exec(t.Context(), "STOP GROUP_REPLICATION; SET GLOBAL read_only = OFF"))
	}
	runStep := func(name string, run func(*testing.T)) { require.True(t, t.Run(name, run)) }

	runStep("a missing privilege is reported with its GRANT statement", func(t *testing.T) {
		err := primary.Exec(t.Context(), extractGrant(t, requireStartupError(t, configFor(group.Addrs()...))))
		require.NoError(t, err)
	})
	relay := serverstest.NewRelay(t, new(net.Dialer), primary.Addr)
	listed := startService(t, group.Addrs()...)
	routed := startService(t, relay.Addr)
	listed.createItem("last", 1, "")
	listed.createItem("ample", 1000, "")

	runStep("a member outside its group", func(t *testing.T) {
		leaveGroup(t, stale)
		require.Equal(t, 201, listed.purchase(0, "last", "ada").StatusCode)
		requireRefused(t, stale, "outside its group")
		assert.Equal(t, "sold_out", startService(t, group.Addrs()...).purchase(0, "last", "bob").Code)
	})

	runStep("a member that bootstraps a second group", func(t *testing.T) {
		require.NoError(t, stale.Bootstrap(t.Context()))
		_, err := servers.MySQLGroup{stale}.WaitForPrimary(t.Context())
		require.NoError(t, err)
		requireRefused(t, stale, "only 1 of 3 members")
		assert.Equal(t, "sold_out", startService(t, group.Addrs()...).purchase(0, "last", "bob").Code)

		// With an empty seed list, the member looks like a complete group. Only instances that have connected to the
		// real group can detect it.
		require.NoError(t, stale.Exec(t.Context(), "SET GLOBAL group_replication_group_seeds = ''"))
		relay.SetTarget(stale.Addr)
		require.NoError(t, primary.Pause())
		bothInstances := lab.Cluster{listed.cluster[0], routed.cluster[0]}
		probes := callConcurrently(bothInstances, 2, func(_ int, url string) apiResponse {
			return listed.callURL(url, "GET /readyz", "")
		})
		require.NoError(t, primary.Resume())
		assert.Equal(t, 2, countStatus(probes, 503))
		assert.NotEqual(t, 201, routed.purchase(0, "last", "bob").StatusCode)
		relay.SetTarget(primary.Addr)
		listed.waitForPurchase("ample")
		routed.waitForPurchase("ample")
		assert.Equal(t, "sold_out", listed.purchase(0, "last", "bob").Code)
	})

	runStep("a member without its plugin", func(t *testing.T) {
		leaveGroup(t, stale)
		require.NoError(t, stale.Exec(t.Context(), "UNINSTALL PLUGIN group_replication"))
		err := stale.Exec(t.Context(),
			"SET sql_log_bin = 0; "+extractGrant(t, requireStartupError(t, configFor(stale.Addr))))
		require.NoError(t, err)
		requireRefused(t, stale, "runs without Group Replication")
	})

	runStep("the last member continues to sell", func(t *testing.T) {
		leaveGroup(t, secondary)
		listed.waitForPurchase("ample")
		routed.waitForPurchase("ample")
		startService(t, group.Addrs()...).waitForPurchase("ample")
	})

	runStep("open connections end when the primary leaves its group, until it is back", func(t *testing.T) {
		purchaseCtx, stop := context.WithCancel(t.Context())
		var buyer sync.WaitGroup
		buyer.Go(func() {
			for purchaseCtx.Err() == nil {
				listed.purchase(0, "ample", "bob")
				time.Sleep(5 * time.Millisecond)
			}
		})
		leaveGroup(t, primary)
		listed.waitForReadyStatus(503)
		stop()
		buyer.Wait()
		assert.Equal(t, 503, listed.purchase(0, "ample", "bob").StatusCode)
		require.NoError(t, primary.Bootstrap(t.Context()))
		listed.waitForPurchase("ample")
		routed.waitForPurchase("ample")
	})

	for _, member := range group {
		hasOwnTransactions, err := member.HasErrantTransactions(t.Context())
		require.NoError(t, err)
		assert.False(t, hasOwnTransactions, member.Addr)
	}
}
