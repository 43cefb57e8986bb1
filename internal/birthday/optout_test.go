package birthday_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/birthday"
	"example.com/seckill/internal/lab/servers/serverstest"
)

const (
	headings = "id,name,phone,birthday,opt_out\n"
	adaPhone = "+4915112345678"
	bobPhone = "+4915112345679"
)

func (f *fixture) removeCustomer(id string) {
	_, err := f.Store.RemoveCustomer(f.t.Context(), id)
	assert.NoError(f.t, err)
}

func TestOneNumberGetsOneGreetingForOneBirthday(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		f.mustImport(headings + "007,ada," + adaPhone + ",--01-05\n" +
			"7,ada,0151 12345678,1990-01-05\n" +
			"8,son," + adaPhone + ",--01-06")
		f.now = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
		var due []string
		for greeting, err := range f.Store.ListDue(t.Context(), f.Schedule) {
			require.NoError(t, err)
			due = append(due, greeting.CustomerID)
		}
		assert.Equal(t, []string{"007"}, due)
		f.requireSends("2027-01-05 09:00", "ada")

		f.removeCustomer("007")
		f.removeCustomer("7")
		f.mustImport(headings + "007,ada," + adaPhone + ",--01-05\nA7,ada," + adaPhone + ",--01-05")
		f.requireSends("2027-01-05 09:01", "", "2027-01-06 09:00", "son", "2028-01-05 09:00", "ada")
		f.requireCounts(2027, statusCounts{birthday.Sent: 1, birthday.Shared: 2})
	})
}

func TestGreetingsFromBeforeTheUpgradeCountForTheirNumbers(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		// The migration uses the real clock and skips old greetings, so this date must be in the future.
		f.now = time.Date(time.Now().Year()+1, 1, 5, 9, 0, 0, 0, time.UTC)
		year := f.now.Year()
		nowMs := f.now.UnixMilli()
		f.mustImport(headings + "007,ada," + adaPhone + ",--01-05\n" +
			"7,ada," + adaPhone + ",--01-05\n" +
			"07,ada," + adaPhone + ",--01-05\n" +
			"8,bob," + bobPhone + ",--01-05\n9,cy,+4915112345670,--01-05")
		require.NoError(t, f.Store.DB.Exec("INSERT INTO seckill_greetings VALUES ('7', ?, 'sent', 1, '', 0, ?), "+
			"('07', ?, 'sent', 0, '', 0, ?), ('8', ?, 'unknown', 1, '', 0, ?)",
			year, nowMs, year, nowMs, year, nowMs).Error)
		require.NoError(t, db.Exec(t, "DELETE FROM seckill_migrations WHERE version_id >= 51"))
		db.Open(t)

		f.removeCustomer("8")
		f.mustImport(headings + "08,bob," + bobPhone + ",--01-05")
		f.requireSends(f.now.Add(time.Minute).Format("2006-01-02 15:04"), "cy")
		f.requireCounts(year, statusCounts{birthday.Sent: 2, birthday.Shared: 3})
	})
}

func TestAnOptOutSurvivesImportsAndARemoval(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		assert.Equal(t, 1, f.mustImport(headings+"1,ada,"+adaPhone+",--01-05,yes\n"+
			"2,bob,"+bobPhone+",--01-05,no").NewOptOutCount)
		f.requireSends("2027-01-05 09:00", "bob", "2027-01-06 09:00", "")
		f.requireCounts(2027, statusCounts{birthday.Sent: 1})

		f.removeCustomer("1")
		f.mustImport(headings + "3,ada," + adaPhone + ",--01-07,no")
		f.requireSends("2027-01-07 09:00", "")
		assert.Equal(t, 1, f.mustImport(headings+"3,ada,+4915112345670,--01-07,").NewOptOutCount)
		f.requireSends("2027-01-07 09:01", "")

		changed, err := f.Store.OptIn(t.Context(), "+4915112345670")
		require.NoError(t, err)
		assert.True(t, changed)
		f.requireSends("2027-01-07 09:02", "ada")
	})
}

func TestAnOptOutInARowThatIsSkippedStillCounts(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.mustImport(headings + "1,ada," + adaPhone + ",--01-05\n2,bob," + bobPhone + ",--01-05")
	f.options.SkipInvalid = true
	result := f.mustImport(headings + "1,ada," + adaPhone + ",,yes\n2,bob,,--01-05,yes")
	assert.Equal(t, []int{2, 2}, []int{result.InvalidCount, result.NewOptOutCount})
	f.requireSends("2027-01-05 09:00", "")
}

func TestAnOptOutOrARemovalStopsAGreetingOfTheRunningPass(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.mustImport(headings + "1,ada," + adaPhone + ",--01-05\n" +
		"2,bob," + bobPhone + ",--01-05\n" +
		"3,cy,+4915112345670,--01-05")
	f.setGatewayHandler(func(http.ResponseWriter, *http.Request) {
		_, err := f.Store.OptOut(t.Context(), bobPhone)
		assert.NoError(t, err)
		f.removeCustomer("3")
	})
	f.requireSends("2027-01-05 09:00", "ada")
	f.requireCounts(2027, statusCounts{birthday.Sent: 1})
}

func TestAnArgumentThatIsBothAnIDAndAnotherNumberIsRefused(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.mustImport(headings + "015112345679,ada," + adaPhone + ",--01-05")
	_, err := f.Store.ResolvePhone(t.Context(), "015112345679", "DE")
	assert.ErrorContains(t, err, "could be the customer whose number is "+adaPhone+", or the number "+bobPhone)
}
