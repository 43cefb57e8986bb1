package main

import (
	"errors"
	"fmt"

	"example.com/seckill/internal/database"
	"example.com/seckill/internal/stock"
)

func isOutcomeUnknown(err error) bool {
	return errors.Is(err, stock.ErrOutcomeUnknown) || errors.Is(err, database.ErrUnconfirmed)
}

// explainUnknownOutcome replaces the error of a COMMIT that got no reply, whose text is written for API clients, and
// returns any other error unchanged. change names what was committed, and advice says how to check it.
func explainUnknownOutcome(err error, change, advice string) error {
	if !isOutcomeUnknown(err) {
		return err
	}
	return fmt.Errorf("the outcome of %s is unknown: %w, and may have stored it or still do so\n%s",
		change, database.ErrUnconfirmed, advice)
}
