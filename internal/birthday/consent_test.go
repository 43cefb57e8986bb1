package birthday_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

func TestNobodyWhoHasUnsubscribedIsTexted(t *testing.T) {
	// In each file Ada may be texted and Bob may not.
	for name, file := range map[string]string{
		"a spreadsheet": "Name,Phone,Birthday,Unsubscribed\nAda,%s,--05-17,\nBob,%s,--05-17,yes",
		"Shopify": "First Name,Accepts Email Marketing,Phone,Accepts SMS Marketing,Birthday,Tax Exempt\n" +
			"Ada,no,%s,yes,--05-17,no\n" +
			"Bob,yes,%s,no,--05-17,no",
		"Klaviyo": "First Name,Phone Number,Birthday,Email Marketing Consent,SMS Marketing Consent," +
			"SMS Marketing Consent Timestamp,SMS Transactional Consent,$consent\n" +
			"Ada,%s,--05-17,UNSUBSCRIBED,SUBSCRIBED,2026-01-05,NEVER_SUBSCRIBED,\n" +
			"Bob,%s,--05-17,SUBSCRIBED,UNSUBSCRIBED,2026-01-05,SUBSCRIBED,\"[\"\"sms\"\"]\"",
		"Mailchimp": "First Name,Phone Number,Birthday,OPTIN_TIME,OPTIN_IP,UNSUB_TIME,UNSUB_REASON\n" +
			"Ada,%s,05/17,,,,\n" +
			"Bob,%s,05/17,2025-01-05 10:00:00,,2026-01-05 10:00:00,",
		"Wix": "First Name,Phone 1,Birthdate,Email subscriber status,SMS subscriber status\n" +
			"Ada,%s,1990-05-17,Unsubscribed,Subscribed\n" +
			"Bob,%s,1990-05-17,Subscribed,Never subscribed",
		"Square": "First Name,Phone Number,Birthday,Email Subscription Status,Text Subscription Status\n" +
			"Ada,%s,1990-05-17,unknown,subscribed\n" +
			"Bob,%s,1990-05-17,subscribed,unsubscribed",
		"HubSpot": "First Name,Mobile Phone Number,Date of birth,Unsubscribed from all email," +
			"Marketing contact status\n" +
			"Ada,%s,1990-05-17,true,Marketing contact\n" +
			"Bob,%s,1990-05-17,,Non-marketing contact",
		"Brevo": "FIRSTNAME;SMS;BIRTHDAY;EMAIL_BLACKLISTED;SMS_BLACKLISTED\n" +
			"Ada;%s;17-05-1990;true;false\n" +
			"Bob;%s;17-05-1990;false;true",
		"Omnisend": "First name,Phone number,Birthdate,SMS status,SMS opt-in date,SMS opt-out date\n" +
			"Ada,%s,1990-05-17,subscribed,2026-01-05,\n" +
			"Bob,%s,1990-05-17,nonSubscribed,,",
		"a status":   "Name,Phone,Birthday,Status\nAda,%s,--05-17,Eligible\nBob,%s,--05-17,Ineligible",
		"no heading": "Name,Phone,Birthday,\nAda,%s,--05-17,\nBob,%s,--05-17,do not text",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serverstest.SQLite(t))
			f.now = dayBefore
			result := f.mustImport(fmt.Sprintf(file, adaPhone, bobPhone))
			assert.Equal(t, []int{2, 1}, []int{result.AddedCount, result.NewOptOutCount})
			f.requireSends("2027-05-17 09:00", "Ada")
		})
	}
}

func TestNoKindOfInvalidRowLosesItsOptOut(t *testing.T) {
	const headings = "id,name,phone,birthday,note,Unsubscribed\n"
	const ada = "1,Ada," + adaPhone + ",--05-17,,no\n"
	for name, testCase := range map[string]struct{ rows, expectedTexts string }{
		"a comma before the phone":        {"9,Best, Bob,%s,--05-17,,yes", "Ada"},
		"a comma after the phone":         {"9,Bob,%s,--05-17,rude, angry,yes", "Ada"},
		"a stray quote":                   {`9,"Bob 6" tall",%s,--05-17,,yes`, "Ada"},
		"a cell too few":                  {"9,Bob,%s,,yes", "Ada"},
		"an answer that is unclear":       {"9,Bob,%s,--05-17,,since May", "Ada"},
		"a remark after the number":       {"9,Bob,%s (work),--05-17,,yes", "Ada"},
		"two numbers":                     {"9,Bob,030/123456 / %s,--05-17,,yes", "Ada"},
		"only the id":                     {"2,Bob,%.4s,--05-17,,yes", "Ada"},
		"an id that came before":          {"2,Bob,%s,--05-17,,no\n2,Bob,+4915112345670,--05-17,,yes", "Ada"},
		"an id that comes again":          {"2,Bob,,--05-17,,yes\n2,Bob,%s,--05-17,,no", "Ada"},
		"a comma, and no opt-out":         {"2,Best, Bob,%s,1990-05-17,2026-01-05,no", "Ada Bob"},
		"no birthday, and no opt-out too": {"2,Bob,%s,,,no", "Ada Bob"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serverstest.SQLite(t))
			f.now = dayBefore
			f.options.SkipInvalid = true
			f.mustImport(headings + "2,Bob," + bobPhone + ",--05-17,,")
			result := f.mustImport(headings + ada + fmt.Sprintf(testCase.rows, bobPhone))
			assert.NotZero(t, result.InvalidCount)
			assert.Empty(t, result.UnmatchedOptOutLines)
			f.requireSends("2027-05-17 09:00", testCase.expectedTexts)
		})
	}
}

func TestAnOptOutThatMatchesNoCustomerIsReported(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		f.options.SkipInvalid = true
		result := f.mustImport(headings + "1,Ada," + adaPhone + ",--05-17,no\n" +
			"2,Bob,4.91511E+12,--05-17,yes\n" +
			"3,Cy,,--05-17,yes\n" +
			"1,Ada,?,--05-17,yes")
		assert.Equal(t, []int{3}, result.UnmatchedOptOutLines)
		assert.Equal(t, 1, result.NewOptOutCount)
	})
}

func TestAnIDOnAnInvalidRowMakesALaterRowADuplicate(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	_, err := f.importFile(strings.NewReader(headings + "1,Ada," + adaPhone + ",\n1,Bob," + bobPhone + ",--05-17"))
	assert.ErrorContains(t, err, `line 3: id "1" is on an earlier line too`)
}

func TestAnEmptyColumnForConsentStoresNothing(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.options.SkipInvalid = true
	_, err := f.importFile(strings.NewReader("name,phone,birthday,SMS consent\nAda," + adaPhone + ",--05-17,"))
	require.ErrorContains(t, err, "nobody has a yes")
	optOuts, err := f.Store.ListOptOuts(t.Context())
	require.NoError(t, err)
	assert.Empty(t, optOuts)
}
