package mysqlconn

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDSNRoundTripsAnyPasswordAndHostList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`(tcp\(|[a-z,@/:()?]){1,8}`).Draw(t, "password")
		anyHost := rapid.SampledFrom([]string{"db1:3306", "db-2.example:7", "10.0.0.3:3306", "[::1]:3307"})
		hosts := rapid.SliceOfN(anyHost, 1, 4).Draw(t, "hosts")
		dsn, err := ParseDatabaseDSN("shop:" + password + "@tcp(" + strings.Join(hosts, ", ") + ")/shop?tls=true")
		require.NoError(t, err)
		dsn, err = ParseDSN(dsn.Format("other"))
		require.NoError(t, err)
		require.Len(t, dsn.hosts, len(hosts))
		for i, host := range dsn.hosts {
			name, _, _ := net.SplitHostPort(hosts[i])
			expected := []string{password, hosts[i], name, "other"}
			actual := []string{host.Passwd, host.Addr, host.TLS.ServerName, host.DBName}
			require.Equal(t, expected, actual)
		}
	})
}

func TestHostsWithoutAPortGetTheDefaultPort(t *testing.T) {
	dsn, err := ParseDSN("shop@tcp(db1,db2:7)/shop")
	require.NoError(t, err)
	assert.Equal(t, "db1:3306,db2:7", dsn.Hosts())
}

func TestParseErrorOmitsThePassword(t *testing.T) {
	for _, dsn := range []string{
		"root:hunter2", "root:hunter2@tcp(a,,b)/shop", "root:hunter2/shop", "mysql://root:hunter2@db:3306/shop",
		"root:hunter2@tcp(db/shop", "root:hunter2@db(x)/shop",
	} {
		_, err := ParseDSN(dsn)
		require.Error(t, err, dsn)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
