package birthday

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"example.com/seckill/internal/sheet"
)

const optOutsTable = "seckill_opt_outs"

type optOutRow struct {
	Phone       string
	CreatedAtMs int64
}

// insertOptOuts opts out phones, and returns how many of them had no opt-out before.
func insertOptOuts(db *gorm.DB, phones []string, now time.Time) (insertedCount int, err error) {
	if len(phones) == 0 {
		return 0, nil
	}
	rows := make([]optOutRow, len(phones))
	for i, phone := range phones {
		rows[i] = optOutRow{Phone: phone, CreatedAtMs: now.UnixMilli()}
	}
	result := db.Table(optOutsTable).Clauses(skipExistingRows("phone")).Create(rows)
	return int(result.RowsAffected), result.Error
}

// ResolvePhone returns the E.164 number for idOrPhone, which is a customer ID or a phone number in any format.
func (s Store) ResolvePhone(ctx context.Context, idOrPhone string, region Region) (string, error) {
	var storedPhone string
	err := s.DB.WithContext(ctx).Table(customersTable).
		Select("phone").Where("id = ?", idOrPhone).Scan(&storedPhone).Error
	if err != nil {
		return "", err
	}
	phone, err := region.ParsePhone(idOrPhone)
	switch {
	case storedPhone == "" && err != nil:
		return "", fmt.Errorf("no customer has the id %s, and as a phone it %w", sheet.Quote(idOrPhone), err)
	case storedPhone == "":
		return phone, nil
	case err == nil && phone != storedPhone:
		return "", fmt.Errorf("%s could be the customer whose number is %s, or the number %s; "+
			"give the number with its +", sheet.Quote(idOrPhone), storedPhone, phone)
	}
	return storedPhone, nil
}

// OptOut stops all greetings to phone, whether or not a customer has that number. changed is false if the number
// already had an opt-out.
func (s Store) OptOut(ctx context.Context, phone string) (changed bool, err error) {
	now, err := s.Now(ctx)
	if err != nil {
		return false, err
	}
	err = s.runTransaction(ctx, func(tx *gorm.DB) error {
		insertedCount, err := insertOptOuts(tx, []string{phone}, now)
		changed = insertedCount > 0
		return err
	})
	return changed, err
}

// OptIn deletes the opt-out of phone. changed is false if the number had none.
func (s Store) OptIn(ctx context.Context, phone string) (changed bool, err error) {
	err = s.runTransaction(ctx, func(tx *gorm.DB) error {
		result := tx.Exec("DELETE FROM "+optOutsTable+" WHERE phone = ?", phone)
		changed = result.RowsAffected > 0
		return result.Error
	})
	return changed, err
}

// ListOptOuts returns the opted-out phone numbers, sorted.
func (s Store) ListOptOuts(ctx context.Context) (phones []string, err error) {
	err = s.DB.WithContext(ctx).Table(optOutsTable).Order("phone").Pluck("phone", &phones).Error
	return phones, err
}

// FindCustomerIDs returns the IDs of the customers who have each of phones. It scans the whole table.
func (s Store) FindCustomerIDs(ctx context.Context, phones []string) (map[string][]string, error) {
	idsByPhone := map[string][]string{}
	for batch := range slices.Chunk(phones, pageSize) {
		var customers []customerRow
		err := s.DB.WithContext(ctx).Table(customersTable).
			Select("id", "phone").Where("phone IN ?", batch).Order("id").Find(&customers).Error
		if err != nil {
			return nil, err
		}
		for _, customer := range customers {
			idsByPhone[customer.Phone] = append(idsByPhone[customer.Phone], customer.ID)
		}
	}
	return idsByPhone, nil
}

// RemoveCustomer deletes a customer and their greetings, and returns their phone number. An opt-out remains.
func (s Store) RemoveCustomer(ctx context.Context, id string) (phone string, err error) {
	now, err := s.Now(ctx)
	if err != nil {
		return "", err
	}
	err = s.runTransaction(ctx, func(tx *gorm.DB) error {
		var customer customerRow
		result := tx.Table(customersTable).Where("id = ?", id).Find(&customer)
		if result.Error != nil {
			return result.Error
		}
		if result.RowsAffected == 0 {
			return fmt.Errorf("no customer has the id %s", sheet.Quote(id))
		}
		phone = customer.Phone
		if err := releaseClaims(tx, id, now); err != nil {
			return err
		}
		if err := tx.Exec("DELETE FROM "+greetingsTable+" WHERE customer_id = ?", id).Error; err != nil {
			return err
		}
		return tx.Exec("DELETE FROM "+customersTable+" WHERE id = ?", id).Error
	})
	return phone, err
}
