package birthday

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// Several customers may have the same phone number and birthday, such as one person under the IDs 007 and 7.
// A claim is a unique row for that pair in one year. The customer who inserts the claim gets the message, and the
// greetings of the other customers become [Shared].

const (
	claimsTable = "seckill_birthday_claims"
	// claimRetention exceeds the time from the start of a date in the earliest time zone to its end in the latest.
	claimRetention = 3 * day
)

type claimRow struct {
	// Birthday is the result of [Greeting.claimKey].
	Birthday    []byte
	CustomerID  string
	CreatedAtMs int64
}

// claimKey hashes the phone number, the year and the birthday. The key is stored, so a change needs a migration.
func (g *Greeting) claimKey() []byte {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d", g.Phone, g.Year, g.BirthMonth, g.BirthDay))
	return digest[:16]
}

// acquireClaim inserts the claim for greeting unless it exists, and reports whether greeting's customer owns it.
func (s Store) acquireClaim(ctx context.Context, greeting Greeting, now time.Time) (bool, error) {
	db := s.DB.WithContext(ctx)
	key := greeting.claimKey()
	claim := claimRow{Birthday: key, CustomerID: greeting.CustomerID, CreatedAtMs: now.UnixMilli()}
	result := db.Table(claimsTable).Clauses(skipExistingRows("birthday")).Create(&claim)
	if result.Error != nil {
		return false, result.Error
	}
	if result.RowsAffected == 1 {
		return true, nil
	}
	var owner string
	err := db.Raw("SELECT customer_id FROM "+claimsTable+" WHERE birthday = ?", key).Scan(&owner).Error
	return owner == greeting.CustomerID, err
}

// readClaimOwners returns the customer ID of each stored claim, by claim key.
func (s Store) readClaimOwners(ctx context.Context) (map[string]string, error) {
	var claims []claimRow
	err := s.DB.WithContext(ctx).Table(claimsTable).Find(&claims).Error
	owners := make(map[string]string, len(claims))
	for _, claim := range claims {
		owners[string(claim.Birthday)] = claim.CustomerID
	}
	return owners, err
}

// releaseClaims removes customerID from the claims. If a message may have been sent, the claims remain without an
// owner, so that removing and importing the customer again on their birthday does not send a second one.
// Otherwise the claims are deleted, and another customer can acquire them.
func releaseClaims(tx *gorm.DB, customerID string, now time.Time) error {
	cutoffMs := now.Add(-claimRetention).UnixMilli()
	var sentCount int64
	err := tx.Table(greetingsTable).
		Where("customer_id = ? AND status IN ? AND updated_at_ms > ?", customerID, []Status{Sent, Unknown}, cutoffMs).
		Count(&sentCount).Error
	if err != nil {
		return err
	}
	if sentCount == 0 {
		return tx.Exec("DELETE FROM "+claimsTable+" WHERE customer_id = ?", customerID).Error
	}
	return tx.Exec("UPDATE "+claimsTable+" SET customer_id = '' WHERE customer_id = ?", customerID).Error
}

func (s Store) deleteExpiredClaims(ctx context.Context, now time.Time) error {
	cutoffMs := now.Add(-claimRetention).UnixMilli()
	return s.DB.WithContext(ctx).Exec("DELETE FROM "+claimsTable+" WHERE created_at_ms < ?", cutoffMs).Error
}
