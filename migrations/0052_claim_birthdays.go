package migrations

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"
)

// claimBirthdays inserts the missing claims of recent greetings, so that no phone number gets a duplicate greeting.
func claimBirthdays(ctx context.Context, tx Tx) error {
	const day, claimTTL = 24 * time.Hour, 3 * 24 * time.Hour
	type claim struct {
		customerID   string
		sentAtMillis int64
	}
	claims := map[[16]byte]claim{}
	// The query sorts status "sent" last, so that such a greeting gets the claim if a number has several.
	err := tx.forEachRow(ctx, func(rows *sql.Rows) error {
		var c claim
		var phone string
		var year, month, birthDay int
		err := rows.Scan(&c.customerID, &c.sentAtMillis, &phone, &year, &month, &birthDay)
		// Skip a greeting sent two or more days before the date: the birthday has been corrected since. The margin
		// allows for a birthday on 29 February that is observed on the 28th.
		date := time.Date(year, time.Month(month), birthDay, 0, 0, 0, 0, time.UTC)
		if c.sentAtMillis > date.Add(-2*day).UnixMilli() {
			digest := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d", phone, year, month, birthDay))
			claims[[16]byte(digest[:])] = c
		}
		return err
	}, `SELECT id, updated_at_ms, phone, year, birth_month, birth_day
		FROM seckill_greetings JOIN seckill_customers ON id = customer_id
		WHERE status IN ('sent', 'unknown') AND updated_at_ms > `+tx.Clock+` - ? ORDER BY status DESC`,
		claimTTL.Milliseconds())
	if err != nil {
		return err
	}
	for digest, c := range claims {
		const statement = "REPLACE INTO seckill_birthday_claims (birthday, customer_id, created_at_ms) VALUES (?, ?, ?)"
		if err := tx.exec(ctx, statement, digest[:], c.customerID, c.sentAtMillis); err != nil {
			return err
		}
	}
	return nil
}
