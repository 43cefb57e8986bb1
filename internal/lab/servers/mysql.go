package servers

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"example.com/seckill/internal/database"
	"example.com/seckill/lock/mysqlconn"
)

// A MySQL is a temporary MySQL or MariaDB server with its default durability settings.
type MySQL struct {
	*Process
	password string
	version  string
}

func (m *MySQL) isMariaDB() bool { return strings.Contains(m.version, "MariaDB") }

// ResolveNamesFlag makes a server resolve its clients' host names, as MySQL does by default. Only such a server
// blocks a host after max_connect_errors.
const ResolveNamesFlag = "--skip-name-resolve=OFF"

// StartMySQL starts mysqld with the additional flags, or mariadbd if mysqld is not installed.
func StartMySQL(ctx context.Context, flags ...string) (*MySQL, error) {
	return startSQL(ctx, []string{"mysqld", "mariadbd"}, flags)
}

// StartMariaDB starts mariadbd.
func StartMariaDB(ctx context.Context, flags ...string) (*MySQL, error) {
	return startSQL(ctx, []string{"mariadbd"}, flags)
}

func startSQL(ctx context.Context, programs, flags []string) (*MySQL, error) {
	m, err := newMySQL(ctx, programs, rand.Text())
	if err != nil {
		return nil, err
	}
	m.argv = append(m.argv, flags...)
	if slices.Contains(flags, ResolveNamesFlag) {
		// MySQL does not let a later flag override an earlier --skip-name-resolve.
		m.argv = slices.DeleteFunc(m.argv, func(flag string) bool {
			return strings.HasPrefix(flag, "--skip-name-resolve")
		})
	}
	return m, m.startOrStop(ctx, func() error { return m.copyEmptyData(ctx) })
}

// newMySQL configures a server, without creating its data directory or starting it.
func newMySQL(ctx context.Context, programs []string, password string) (*MySQL, error) {
	program, err := findProgram("mariadb-server-core", programs...)
	if err == nil {
		program, err = filepath.EvalSymlinks(program) // the server locates its plugins relative to its executable
	}
	if err != nil {
		return nil, err
	}
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", program, err)
	}
	process, err := newProcess("mysql")
	if err != nil {
		return nil, err
	}
	m := &MySQL{Process: process, password: password, version: string(version)}
	process.argv = m.buildArgv(program, process.resolvePath("data"),
		"--bind-address=127.0.0.1",
		"--port="+extractPort(process.Addr),
		"--socket=socket",
		"--skip-name-resolve",
		"--max-connections=1000",
		"--init-file="+process.resolvePath("init.sql"),
		"--loose-mysqlx=OFF")
	process.checkReady = func(ctx context.Context) error { return m.Exec(ctx, "SELECT 1") }
	// root@localhost has no password, but cannot be reached over TCP without name resolution.
	// Each member of a group creates the seckill account itself, so the statements are kept out of the binary log.
	initSQL := fmt.Sprintf("SET sql_log_bin = 0;\n"+
		"CREATE USER IF NOT EXISTS seckill@'127.0.0.1' IDENTIFIED BY '%s';\n"+
		"GRANT ALL ON *.* TO seckill@'127.0.0.1' WITH GRANT OPTION;\n", password)
	if err := os.WriteFile(process.resolvePath("init.sql"), []byte(initSQL), 0o600); err != nil {
		process.Stop()
		return nil, err
	}
	return m, nil
}

func (m *MySQL) buildArgv(program, dataDirectory string, flags ...string) []string {
	argv := []string{program, "--no-defaults", "--datadir=" + dataDirectory, "--tmpdir=" + m.directory}
	if os.Geteuid() == 0 {
		argv = append(argv, "--user=root")
	}
	return append(argv, flags...)
}

// Exec executes statements on this server, whether or not it is a primary.
func (m *MySQL) Exec(ctx context.Context, statements string) error {
	return m.withDB(func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, statements)
		return err
	})
}

func (m *MySQL) withDB(work func(*sql.DB) error) error {
	config := m.Config()
	config.MultiStatements = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { _ = db.Close() }()
	return work(db)
}

// Config returns the connection settings of the server, with no default database.
func (m *MySQL) Config() *mysql.Config {
	config := mysql.NewConfig()
	config.User = "seckill"
	config.Passwd = m.password
	config.Net = "tcp"
	config.Addr = m.Addr
	return config
}

// CreateScratchDatabase creates an empty database with a random name on the primary of server.
// It returns the DSN of that database, and a function that drops it.
func CreateScratchDatabase(ctx context.Context, server *mysqlconn.DSN) (dsn string, drop func() error, err error) {
	name := "seckill_scratch_" + strings.ToLower(rand.Text()[:12])
	serverDSN, err := mysqlconn.ParseDSN(server.Format(""))
	if err != nil {
		return "", nil, err
	}
	execute := func(statement string) error {
		// Ignore cancellation: the server could still create the database, which would then never be dropped.
		ctx := context.WithoutCancel(ctx)
		db, err := database.OpenMySQL(ctx, serverDSN)
		if err != nil {
			return err
		}
		return errors.Join(db.Lookups.WithContext(ctx).Exec(statement+" "+name).Error, db.Close())
	}
	if err := execute("CREATE DATABASE"); err != nil {
		return "", nil, fmt.Errorf(
			"create a scratch database at %s, which takes all privileges on `seckill_scratch_%%`.*: %w",
			server.Hosts(), err)
	}
	return server.Format(name), func() error {
		if err := execute("DROP DATABASE"); err != nil {
			return fmt.Errorf("drop the scratch database %s: %w", name, err)
		}
		return nil
	}, nil
}
