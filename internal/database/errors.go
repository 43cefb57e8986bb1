package database

import "time"

// An ErrorKind classifies an error, which each database reports in its own way.
type ErrorKind int

const (
	// OtherError is nil, or an error of none of the following kinds.
	OtherError ErrorKind = iota
	// ConstraintViolation is a failed NOT NULL or CHECK constraint.
	ConstraintViolation
	// WriteConflict is a duplicate key or a deadlock.
	WriteConflict
	// LockTimeout means that a statement's wait for a lock timed out.
	LockTimeout
	// ReadOnlyServer means that the server is not the primary.
	ReadOnlyServer
	// StorageFull means that the database has no space left.
	StorageFull
	// MissingTable means that a table does not exist.
	MissingTable
	// DuplicateSchemaObject means that a column or an index to be added already exists.
	DuplicateSchemaObject
)

// ClassifyError returns the kind of a statement's error. It has no side effects.
func (d *Dialect) ClassifyError(err error) ErrorKind {
	if err == nil {
		return OtherError
	}
	return d.classify(err)
}

// HandleError updates the DB's state from a statement's error, which may be nil. If the server is read-only, all
// pools disconnect from it. If it is full, [DB.CheckWritable] fails for storageFullCooldown.
func (db *DB) HandleError(err error) {
	kind := db.ClassifyError(err)
	switch {
	case kind == ReadOnlyServer && !db.Embedded:
		db.primary.HandleError(err)
	case kind == StorageFull:
		db.readiness.fullUntil.Store(time.Now().Add(storageFullCooldown).UnixNano())
	}
}
