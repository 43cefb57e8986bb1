package servers

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// copyEmptyData copies an initialized data directory into place. Initializing one takes seconds, so a template for
// each server version is kept in the user's cache directory.
func (m *MySQL) copyEmptyData(ctx context.Context) error {
	cacheDirectory, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	versionHash := crc32.ChecksumIEEE([]byte(m.version))
	templateRoot := filepath.Join(cacheDirectory, "seckill", fmt.Sprintf("empty-mysql-%08x", versionHash))
	if err := os.MkdirAll(templateRoot, 0o700); err != nil {
		return err
	}
	fileLock := flock.New(filepath.Join(templateRoot, "lock"))
	defer func() { _ = fileLock.Close() }()
	if _, err := fileLock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	template := filepath.Join(templateRoot, "data")
	stagingDirectory := filepath.Join(templateRoot, "unfinished")
	if _, err := os.Stat(template); err != nil {
		if err := errors.Join(os.RemoveAll(stagingDirectory), m.initialize(ctx, stagingDirectory)); err != nil {
			return err
		}
		if err := os.Rename(stagingDirectory, template); err != nil {
			return err
		}
	}
	return os.CopyFS(m.resolvePath("data"), os.DirFS(template))
}

// SaveData copies the data directory of a server that is not running to directory.
func (m *MySQL) SaveData(directory string) error {
	return os.CopyFS(directory, os.DirFS(m.resolvePath("data")))
}

// RestoreData replaces the data directory of a server that is not running with a copy from [MySQL.SaveData].
func (m *MySQL) RestoreData(directory string) error {
	if err := os.RemoveAll(m.resolvePath("data")); err != nil {
		return err
	}
	return os.CopyFS(m.resolvePath("data"), os.DirFS(directory))
}

func (m *MySQL) initialize(ctx context.Context, directory string) error {
	if !m.isMariaDB() {
		argv := m.buildArgv(m.argv[0], directory, "--initialize-insecure", "--innodb-redo-log-capacity=8M")
		if err := m.runToCompletion(ctx, argv...); err != nil {
			return err
		}
		// auto.cnf has the server UUID. Without it, each copy generates its own.
		return os.Remove(filepath.Join(directory, "auto.cnf"))
	}
	installer, err := findProgram("mariadb-server-core", "mariadb-install-db")
	if err != nil {
		return err
	}
	argv := m.buildArgv(installer, directory, "--skip-test-db", "--skip-name-resolve", "--innodb-log-file-size=8M")
	return m.runToCompletion(ctx, argv...)
}
