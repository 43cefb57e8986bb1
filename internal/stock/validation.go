package stock

import (
	"fmt"
	"strings"

	"example.com/seckill/internal/plaintext"
)

// Limits on the values in a request.
const (
	MaxQuantity    = 1_000_000
	MaxStock       = 1_000_000_000_000
	MaxLines       = 100
	MaxHoldSeconds = 30 * 24 * 60 * 60
	// MaxAlternatives is the number of items that a waiting order may name besides its first choice.
	MaxAlternatives = 3
	// MaxWaitingQuantity bounds the number of [QuantityBucket]s in a waitlist, each of which needs its own query.
	MaxWaitingQuantity = 1000
)

// CleanText trims text, and checks that the database will store it unchanged. So one command cannot fail its batch.
func CleanText(field, text string) (string, error) {
	text = strings.TrimSpace(text)
	if err := plaintext.Check(text); err != nil {
		return "", NewInvalidError(field, err.Error())
	}
	return text, nil
}

// CleanRequiredText is [CleanText] for a field that must not be blank.
func CleanRequiredText(field, text string) (string, error) {
	text, err := CleanText(field, text)
	if err == nil && text == "" {
		return "", newBlankError(field)
	}
	return text, err
}

func newBlankError(field string) error {
	return NewInvalidError(field, "is required and must not be blank")
}

// CheckRange returns an [InvalidError] unless minimum <= value <= maximum.
func CheckRange(field string, value, minimum, maximum int64) error {
	if value < minimum || value > maximum {
		return NewInvalidError(field, fmt.Sprintf("must be a whole number from %d to %d", minimum, maximum))
	}
	return nil
}
