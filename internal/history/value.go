package history

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
	"time"
)

// A Value is a field's value, encoded as in the API. The zero Value is null, for a field that is not set.
type Value struct{ json string }

// Number returns number as a JSON number.
func Number(number int64) Value { return Value{json: strconv.FormatInt(number, 10)} }

// Bool returns value as a JSON boolean.
func Bool(value bool) Value { return Value{json: strconv.FormatBool(value)} }

// Text returns text as a JSON string, or null if it is empty.
func Text(text string) Value {
	if text == "" {
		return Value{}
	}
	return encodeValue(text)
}

// Time returns an RFC 3339 string in UTC, or null for the zero time.
func Time(at time.Time) Value {
	if at.IsZero() {
		return Value{}
	}
	return Text(at.UTC().Format(time.RFC3339Nano))
}

// List returns names as a JSON array.
func List[T ~string](names []T) Value { return encodeValue(names) }

func encodeValue[T any](value T) Value {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // with that option, strings always encode
	return Value{json: string(encoded)}
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if v.json == "" {
		return []byte("null"), nil
	}
	return []byte(v.json), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(encoded []byte) error {
	v.json = string(encoded)
	if v.json == "null" {
		v.json = ""
	}
	return nil
}
