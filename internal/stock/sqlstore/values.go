package sqlstore

import (
	"database/sql"
	"time"

	"example.com/seckill/internal/stock"
)

// The store writes a zero value as NULL, and a time as Unix milliseconds. These functions convert in both directions.

func nullIfZero[T string | int64](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func millisOrNull(moment time.Time) any {
	if moment.IsZero() {
		return nil
	}
	return moment.UnixMilli()
}

func bytesOrNull[T stock.ID | stock.Digest](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	bytes := [16]byte(value)
	return bytes[:]
}

func millisOrNil(moment time.Time) *int64 {
	if moment.IsZero() {
		return nil
	}
	return new(moment.UnixMilli())
}

func timeFromMillis(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

func timeFromOptionalMillis(millis *int64) time.Time {
	if millis == nil {
		return time.Time{}
	}
	return timeFromMillis(*millis)
}

// A scannerFunc implements [sql.Scanner].
type scannerFunc func(source any) error

func (f scannerFunc) Scan(source any) error { return f(source) }

// scanOrZero returns a scanner that stores the zero value for NULL.
func scanOrZero[T ~string | ~int64](target *T) sql.Scanner {
	var nullable sql.Null[T]
	return scannerFunc(func(source any) error {
		err := nullable.Scan(source)
		*target = nullable.V
		return err
	})
}

// scanMillis returns a scanner for Unix milliseconds, which stores the zero time for NULL.
func scanMillis(target *time.Time) sql.Scanner {
	var millis sql.NullInt64
	return scannerFunc(func(source any) error {
		err := millis.Scan(source)
		*target = time.Time{}
		if millis.Valid {
			*target = timeFromMillis(millis.Int64)
		}
		return err
	})
}

// scanBytes returns a scanner that passes a binary column to decode, as nil for NULL.
// The bytes are valid only during that call.
func scanBytes(decode func([]byte) error) sql.Scanner {
	return scannerFunc(func(source any) error {
		if text, isText := source.(string); isText {
			return decode([]byte(text))
		}
		bytes, _ := source.([]byte)
		return decode(bytes)
	})
}

// scanBytesOrZero is the inverse of bytesOrNull.
func scanBytesOrZero[T stock.ID | stock.Digest](target *T) sql.Scanner {
	return scanBytes(func(bytes []byte) error {
		var value [16]byte
		copy(value[:], bytes)
		*target = value
		return nil
	})
}
