// Package mysqlconn connects database/sql pools to the primary of MySQL or MariaDB, and follows it across failovers.
//
// A server that is configured for Group Replication is used only while it is the online primary of its group. A DSN
// may list several hosts only if they form such a group. Reconnection is rate-limited during an outage, so that the
// server does not block the client's host.
package mysqlconn

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// A DSN names a database on one or more hosts, of which one at a time is the primary.
type DSN struct {
	// hosts has one driver configuration per host. They differ only in the address and the TLS server name.
	hosts []*mysql.Config
}

var (
	errInvalidDSN = errors.New("not a valid DSN; the form is user:password@tcp(host:3306)/database, " +
		"with commas between several hosts")
	// hostListPattern captures the text before the host list, the list, and the text after it.
	hostListPattern   = regexp.MustCompile(`^(.*\btcp[46]?\()([^()@]*)(\)/[^/]*)$`)
	supportedNetworks = []string{"tcp", "tcp4", "tcp6", "unix"}
)

// ParseDSN parses a data source name. Its errors never include text, which may contain a password.
func ParseDSN(text string) (*DSN, error) {
	hostDSNs, err := splitByHost(text)
	if err != nil {
		return nil, err
	}
	dsn := &DSN{}
	for _, hostDSN := range hostDSNs {
		config, err := mysql.ParseDSN(hostDSN)
		if err != nil || !slices.Contains(supportedNetworks, config.Net) {
			return nil, errInvalidDSN
		}
		dsn.hosts = append(dsn.hosts, config)
	}
	return dsn, nil
}

// splitByHost returns one single-host DSN for each host that text lists.
func splitByHost(text string) ([]string, error) {
	match := hostListPattern.FindStringSubmatch(text)
	if match == nil || !strings.Contains(match[2], ",") {
		return []string{text}, nil
	}
	prefix, hostList, suffix := match[1], match[2], match[3]
	var hostDSNs []string
	for address := range strings.SplitSeq(hostList, ",") {
		address = strings.TrimSpace(address)
		if address == "" {
			return nil, errInvalidDSN
		}
		hostDSNs = append(hostDSNs, prefix+address+suffix)
	}
	return hostDSNs, nil
}

// ParseDatabaseDSN is [ParseDSN] for a DSN that must include a database name.
func ParseDatabaseDSN(text string) (*DSN, error) {
	dsn, err := ParseDSN(text)
	if err == nil && dsn.Database() == "" {
		return nil, errors.New("the DSN names no database; end it with /database")
	}
	return dsn, err
}

// Database returns the database name, or "" if the DSN has none.
func (d *DSN) Database() string { return d.hosts[0].DBName }

// Hosts returns the comma-separated addresses of the hosts.
func (d *DSN) Hosts() string {
	addresses := make([]string, len(d.hosts))
	for i, config := range d.hosts {
		addresses[i] = config.Addr
	}
	return strings.Join(addresses, ",")
}

// Format returns the text of the DSN, including the password, with database as its database name.
func (d *DSN) Format(database string) string {
	config := d.hosts[0].Clone()
	config.Addr = d.Hosts()
	config.DBName = database
	return config.FormatDSN()
}
