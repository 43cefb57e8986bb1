package handler

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"example.com/seckill/internal/stock"
)

// errUnexpectedNull is the cause of the decoding error for a null whose destination is not [nullable].
var errUnexpectedNull = errors.New("must not be null")

// A nullable is a request field that distinguishes null from an omitted field.
type nullable interface{ setNull() }

// An optionalField is a request field that may be absent, null or a value.
type optionalField[T any] struct{ stock.Change[T] }

func (f *optionalField[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	f.Set = true
	return json.UnmarshalDecode(decoder, &f.To)
}

func (f *optionalField[T]) setNull() {
	f.Set = true
	f.To = nil
}

// getNonNull returns the value, or nil if the field is absent. It rejects null, which is how clients serialize NaN or
// an unset variable. name is the field's name in the error.
func (f optionalField[T]) getNonNull(name string) (*T, error) {
	if f.Set && f.To == nil {
		return nil, &stock.InvalidError{Field: name, Problem: "must not be null; leave it out instead"}
	}
	return f.To, nil
}

// rejectNulls is the decoding option that accepts null only for a [nullable]. By default null decodes to the zero
// value, so an unset variable in a client would select the default, such as all lines of a return.
var rejectNulls = json.WithUnmarshalers(json.UnmarshalFromFunc(decodeNull))

// decodeNull is called for every JSON value, with a pointer to its destination.
func decodeNull(decoder *jsontext.Decoder, destination any) error {
	if decoder.PeekKind() != jsontext.KindNull {
		return errors.ErrUnsupported // selects the default decoding
	}
	if err := decoder.SkipValue(); err != nil {
		return err
	}
	field, isNullable := destination.(nullable)
	if !isNullable {
		return errUnexpectedNull
	}
	field.setNull()
	return nil
}

// getText returns the value of an optional text field, for which null means no text.
func getText(field optionalField[string]) string {
	if field.To == nil {
		return ""
	}
	return *field.To
}
