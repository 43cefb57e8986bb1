package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/seckill/migrations"
)

// versionsTable has one row for each applied migration, and one for version 0.
const versionsTable = "seckill_migrations"

// ErrNoSchema means that the database has none of the service's tables.
var ErrNoSchema = errors.New("there is no shop")

// checkCompatibility fails if a later release has stored data that this program would misread.
func (db *DB) checkCompatibility(ctx context.Context) error {
	const query = "SELECT COALESCE(MAX(least_migration), 0) FROM seckill_compatibility"
	var requiredVersion int
	err := db.Reads.QueryRowContext(ctx, query).Scan(&requiredVersion)
	if db.ClassifyError(err) == MissingTable {
		return nil
	}
	if latestVersion := migrations.LatestVersion(); err == nil && requiredVersion > latestVersion {
		return fmt.Errorf("a later release has closed this schema to programs that lack migration %d, "+
			"and this program's last migration is %d; upgrade it", requiredVersion, latestVersion)
	}
	return err
}

// checkSchema fails unless the database has the service's tables, in a version that this program can read.
func (db *DB) checkSchema(ctx context.Context) error {
	_, err := db.Reads.ExecContext(ctx, "SELECT 1 FROM seckill_items LIMIT 1")
	if db.ClassifyError(err) == MissingTable {
		return ErrNoSchema
	}
	if err := cmp.Or(err, db.checkCompatibility(ctx)); err != nil {
		return err
	}
	version, err := db.readSchemaVersion(ctx)
	if latestVersion := migrations.LatestVersion(); err == nil && version < latestVersion {
		return fmt.Errorf("the schema is that of an earlier release (version %d, expected %d); "+
			"run `seckill migrate` first", version, latestVersion)
	}
	return err
}

// readSchemaVersion returns the version of the last applied migration.
func (db *DB) readSchemaVersion(ctx context.Context) (version int, err error) {
	err = db.Reads.QueryRowContext(ctx, "SELECT MAX(version_id) FROM "+versionsTable).Scan(&version)
	return version, err
}
