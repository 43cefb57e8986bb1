package handler

import (
	"encoding/json/v2"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/stock"
)

const (
	maxBodyBytes       = 64 << 10
	invalidTimeProblem = "must be an RFC 3339 time with an offset, such as 2027-03-01T10:00:00+08:00"
)

// rejectUnknownFields adds to the defaults of json/v2, which reject duplicate names, invalid UTF-8 and trailing data,
// and match names case-sensitively.
var rejectUnknownFields = json.RejectUnknownMembers(true)

var errEmptyBody = &stock.InvalidError{Field: "body", Problem: "is empty; it must be a JSON object"}

// decodeBody decodes the request body into destination as JSON, regardless of its Content-Type.
func decodeBody[T any](ginCtx *gin.Context, destination *T) error {
	body := getBuffer()
	defer bufferPool.Put(body)
	_, err := body.ReadFrom(http.MaxBytesReader(ginCtx.Writer, ginCtx.Request.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errBodyTooLarge
	}
	if err != nil {
		return &stock.InvalidError{Field: "body", Problem: "did not arrive whole"}
	}
	if body.Len() == 0 {
		return errEmptyBody
	}
	if err := json.Unmarshal(body.Bytes(), destination, rejectUnknownFields, rejectNulls); err != nil {
		return translateDecodeError(err)
	}
	return nil
}

// decodeOptionalBody is [decodeBody] for a request whose body may be empty. A body that is present is validated.
func decodeOptionalBody[T any](ginCtx *gin.Context, destination *T) error {
	// ContentLength cannot identify an empty body: it is -1 for every chunked one.
	if err := decodeBody(ginCtx, destination); !errors.Is(err, errEmptyBody) {
		return err
	}
	return nil
}

// decodeIdempotentRequest calls [decodeBody], and returns the request's idempotency key, or "" if it has none.
func decodeIdempotentRequest[T any](ginCtx *gin.Context, destination *T) (key string, err error) {
	if err := decodeBody(ginCtx, destination); err != nil {
		return "", err
	}
	return parseIdempotencyKey(ginCtx)
}

// translateDecodeError converts a JSON decoding error to a validation error that contains no Go type names.
func translateDecodeError(err error) error {
	semanticErr, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		problem := "is not valid JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")
		return &stock.InvalidError{Field: "body", Problem: problem}
	}
	field := strings.Join(slices.Collect(semanticErr.JSONPointer.Tokens()), ".")
	invalid := &stock.InvalidError{Field: field, Problem: "must be a JSON object"}
	kind := semanticErr.GoType.Kind()
	switch {
	case errors.Is(err, json.ErrUnknownName):
		invalid.Problem = "is not a field of this request"
	case errors.Is(err, errUnexpectedNull):
		invalid.Problem = errUnexpectedNull.Error()
	case semanticErr.GoType == reflect.TypeFor[time.Time]():
		invalid.Problem = invalidTimeProblem
	case kind == reflect.Bool:
		invalid.Problem = "must be true or false"
	case kind == reflect.Slice:
		invalid.Problem = "must be an array"
	case kind == reflect.String:
		invalid.Problem = "must be a string"
	case kind == reflect.Int64:
		invalid.Problem = "must be a whole number within its limits, without quotes, fraction or exponent"
	}
	if semanticErr.JSONPointer == "" {
		invalid.Field = "body"
	}
	return invalid
}
