package mysqlconn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// Server error numbers of MySQL and MariaDB.
const (
	codeTooManyConnections       = 1040
	codeBadHandshake             = 1043
	codeNoDatabaseSelected       = 1046
	codeUnknownColumn            = 1054
	codeCannotInitializeFunction = 1123
	codeTableAccessDenied        = 1142
	codeUnknownTable             = 1146
	codeNetReadError             = 1158
	codeNetReadTimeout           = 1159
	codeTooManyUserConnections   = 1203
	codeUserLimitReached         = 1226
	codeOptionPreventsStatement  = 1290
	codeReadOnlyTransaction      = 1792
	codeReadOnlyMode             = 1836
)

// ErrReadOnly means that a server is not the primary, so its data may be stale.
var ErrReadOnly = errors.New("the server is read-only")

// IsReadOnly reports whether err shows that the server is not the primary.
func IsReadOnly(err error) bool {
	return errors.Is(err, ErrReadOnly) ||
		hasErrorCode(err, codeOptionPreventsStatement, codeReadOnlyTransaction, codeReadOnlyMode)
}

// IsOutOfConnections reports whether err shows that the server or the account has reached its connection limit.
func IsOutOfConnections(err error) bool {
	return hasErrorCode(err, codeTooManyConnections, codeTooManyUserConnections, codeUserLimitReached)
}

func hasErrorCode(err error, codes ...uint16) bool {
	serverErr, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(codes, serverErr.Number)
}

// A rejectionError is the reason why a server that has responded is not used as the primary.
type rejectionError struct{ error }

func (e rejectionError) Unwrap() error { return e.error }

func newRejection(format string, args ...any) error {
	return rejectionError{error: fmt.Errorf(format, args...)}
}

func isRejection(err error) bool {
	_, ok := errors.AsType[rejectionError](err)
	return ok
}
