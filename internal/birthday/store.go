package birthday

import (
	"cmp"
	"context"
	"iter"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"example.com/seckill/internal/database"
)

const (
	customersTable = "seckill_customers"
	greetingsTable = "seckill_greetings"
	pageSize       = 1000
	day            = 24 * time.Hour

	notOptedOutCondition = " AND (SELECT 1 FROM " + optOutsTable + " o WHERE o.phone = c.phone) IS NULL"
	pendingByDayQuery    = `SELECT c.id AS customer_id, name, phone, timezone, birth_month, birth_day, created_at_ms,
			status, attempts, detail, updated_at_ms
		FROM seckill_customers c /*! FORCE INDEX (seckill_customers_by_birthday) */
		LEFT JOIN seckill_greetings g ON g.customer_id = c.id AND g.year = ?
		WHERE birth_month = ? AND birth_day = ? AND c.id > ?
			AND (status IS NULL OR status NOT IN ('sent', 'failed', 'shared'))` +
		notOptedOutCondition + " ORDER BY c.id LIMIT ?"
)

// A Store reads and writes customers, greetings and opt-outs.
type Store struct {
	DB *gorm.DB
	// Now reads the clock that all instances share.
	Now func(context.Context) (time.Time, error)
}

// NewStore returns a Store that uses the tables and the clock of db.
func NewStore(db *database.DB) Store { return Store{DB: db.Lookups, Now: db.Now} }

// listPending yields the greetings that are not Sent, Failed or Shared, for the dates from since to now. It omits a
// greeting whose send window starts after now, or ended before the customer was imported.
func (s Store) listPending(ctx context.Context, schedule Schedule, since, now time.Time) iter.Seq2[Greeting, error] {
	return func(yield func(Greeting, error) bool) {
		// A local date differs from the UTC date by at most one day.
		firstDate := since.UTC().Truncate(day).Add(-day)
		for date := firstDate; date.Before(now.Add(day)); date = date.Add(day) {
			for _, birthDay := range listObservedBirthDays(date) {
				for greeting, err := range s.listPendingByDay(ctx, date, birthDay) {
					var windowStart time.Time
					if err == nil {
						windowStart, greeting.windowEnd, err = schedule.computeWindow(date, greeting.Timezone)
					}
					if err != nil {
						yield(greeting, err)
						return
					}
					if now.Before(windowStart) || greeting.windowEnd.UnixMilli() <= greeting.CreatedAtMs {
						continue
					}
					if !yield(greeting, nil) {
						return
					}
				}
			}
		}
	}
}

// listPendingByDay yields the pending greetings of date's year for the customers born on birthDay of date's month.
func (s Store) listPendingByDay(ctx context.Context, date time.Time, birthDay int) iter.Seq2[Greeting, error] {
	return paginate(date.Year(), func(afterID string) *gorm.DB {
		return s.DB.WithContext(ctx).Raw(pendingByDayQuery, date.Year(), int(date.Month()), birthDay, afterID, pageSize)
	})
}

// ListByStatus yields the greetings of year that have status, ordered by customer ID.
func (s Store) ListByStatus(ctx context.Context, year int, status Status) iter.Seq2[Greeting, error] {
	const query = `SELECT customer_id, name, phone, status, attempts, detail
		FROM seckill_greetings JOIN seckill_customers ON id = customer_id
		WHERE year = ? AND status = ? AND customer_id > ? ORDER BY customer_id LIMIT ?`
	return paginate(year, func(afterID string) *gorm.DB {
		return s.DB.WithContext(ctx).Raw(query, year, status, afterID, pageSize)
	})
}

// paginate yields the rows of a keyset-paginated query, with Year set to year. It holds no connection during yield.
func paginate(year int, queryPage func(afterID string) *gorm.DB) iter.Seq2[Greeting, error] {
	return func(yield func(Greeting, error) bool) {
		afterID := ""
		for {
			var page []Greeting
			if err := queryPage(afterID).Find(&page).Error; err != nil {
				yield(Greeting{}, err)
				return
			}
			for _, greeting := range page {
				greeting.Year = year
				if !yield(greeting, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
			afterID = page[len(page)-1].CustomerID
		}
	}
}

// ListDue yields the greetings that a pass would send now, except those with the status [Unknown].
func (s Store) ListDue(ctx context.Context, schedule Schedule) iter.Seq2[Greeting, error] {
	return func(yield func(Greeting, error) bool) {
		now, clockErr := s.Now(ctx)
		claimOwners, claimsErr := s.readClaimOwners(ctx)
		if err := cmp.Or(clockErr, claimsErr); err != nil {
			yield(Greeting{}, err)
			return
		}
		for greeting, err := range s.listPending(ctx, schedule, now, now) {
			if err != nil {
				yield(greeting, err)
				return
			}
			key := string(greeting.claimKey())
			owner, isClaimed := claimOwners[key]
			if greeting.isExpired(now) || greeting.Status == Unknown || (isClaimed && owner != greeting.CustomerID) {
				continue
			}
			claimOwners[key] = greeting.CustomerID
			if !yield(greeting, nil) {
				return
			}
		}
	}
}

// CountByStatus returns the number of greetings of year that have each status.
func (s Store) CountByStatus(ctx context.Context, year int) (map[Status]int, error) {
	var rows []struct {
		Status Status
		Count  int
	}
	err := s.DB.WithContext(ctx).Table(greetingsTable).
		Select("status, COUNT(*) AS count").Where("year = ?", year).Group("status").Find(&rows).Error
	counts := map[Status]int{}
	for _, row := range rows {
		counts[row.Status] = row.Count
	}
	return counts, err
}

// isStillEligible reports whether the customer still has the phone number and the birthday in greeting, and that
// number has no opt-out.
func (s Store) isStillEligible(ctx context.Context, greeting Greeting) (bool, error) {
	const query = "SELECT COUNT(*) FROM " + customersTable +
		" c WHERE id = ? AND phone = ? AND birth_month = ? AND birth_day = ?" + notOptedOutCondition
	var isEligible bool
	err := s.DB.WithContext(ctx).
		Raw(query, greeting.CustomerID, greeting.Phone, greeting.BirthMonth, greeting.BirthDay).Scan(&isEligible).Error
	return isEligible, err
}

type greetingRow struct {
	CustomerID    string
	Year          int
	Status        Status
	Attempts      int
	Detail        string
	PausedUntilMs int64
	UpdatedAtMs   int64
}

// swapStatus stores next if the stored status and attempt count still equal those in greeting, and then updates
// greeting. It reports whether it stored next. Only the caller that stores outcomeSending may send the message.
func (s Store) swapStatus(ctx context.Context, greeting *Greeting, next outcome, now time.Time) (bool, error) {
	row := greetingRow{
		CustomerID:  greeting.CustomerID,
		Year:        greeting.Year,
		Status:      next.status,
		Attempts:    greeting.Attempts,
		Detail:      next.detail,
		UpdatedAtMs: now.UnixMilli(),
	}
	if next == outcomeSending {
		row.Attempts++
	}
	if next.retryDelay > 0 {
		row.PausedUntilMs = now.Add(next.retryDelay).UnixMilli()
	}
	table := s.DB.WithContext(ctx).Table(greetingsTable)
	var result *gorm.DB
	if greeting.Status == "" {
		result = table.Clauses(skipExistingRows("year")).Create(&row)
	} else {
		const isUnchanged = "customer_id = ? AND year = ? AND status = ? AND attempts = ?"
		result = table.Where(isUnchanged, greeting.CustomerID, greeting.Year, greeting.Status, greeting.Attempts).
			Select("status", "attempts", "detail", "paused_until_ms", "updated_at_ms").Updates(&row)
	}
	if result.RowsAffected != 1 {
		return false, result.Error
	}
	greeting.Status = row.Status
	greeting.Attempts = row.Attempts
	return true, result.Error
}

// skipExistingRows makes an INSERT skip the rows that exist, and count only the others as affected. keyColumn must be
// part of the primary key: MySQL skips an update to an equal value, and SQLite evaluates the WHERE FALSE.
func skipExistingRows(keyColumn string) clause.OnConflict {
	return clause.OnConflict{
		DoUpdates: clause.AssignmentColumns([]string{keyColumn}),
		Where:     clause.Where{Exprs: []clause.Expression{gorm.Expr("FALSE")}},
	}
}

// readPausedUntil returns the end of the latest retry delay that any instance has stored.
func (s Store) readPausedUntil(ctx context.Context, now time.Time) (time.Time, error) {
	years := []int{now.Add(-day).Year(), now.Add(day).Year()}
	var pausedUntilMs int64
	err := s.DB.WithContext(ctx).Table(greetingsTable).Select("COALESCE(MAX(paused_until_ms), 0)").
		Where("year IN ? AND status IN ?", years, []Status{Retrying, Unknown}).Scan(&pausedUntilMs).Error
	return time.UnixMilli(pausedUntilMs), err
}

// readFirstImportTime returns when the oldest customer was imported, or now if there is no customer.
// No greeting can have been missed before that time.
func (s Store) readFirstImportTime(ctx context.Context, now time.Time) (time.Time, error) {
	var createdAtMs int64
	err := s.DB.WithContext(ctx).Table(customersTable).
		Select("COALESCE(MIN(created_at_ms), ?)", now.UnixMilli()).Scan(&createdAtMs).Error
	return time.UnixMilli(createdAtMs), err
}
