package consent_test

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/birthday/consent"
	"example.com/seckill/internal/sheet"
	"example.com/seckill/internal/testmain"
)

func TestMain(m *testing.M) { os.Exit(testmain.Run(m)) }

// classifyRows reads a table whose cells are separated by "|". It returns the error message if the table is rejected,
// and otherwise one character per row: T for consent, ? for an unrecognized cell and - for an opt-out.
func classifyRows(headings string, rows []string, mappings ...sheet.Column) string {
	var file strings.Builder
	writer := csv.NewWriter(&file)
	_ = writer.Write(strings.Split("id|name|"+headings, "|"))
	for _, row := range rows {
		_ = writer.Write(strings.Split("1|Ada|"+row, "|"))
	}
	writer.Flush()
	fields := append(consent.Fields(), sheet.Field{Name: "id", Required: true}, sheet.Field{Name: "name"})
	table, err := sheet.Open(strings.NewReader(file.String()), fields, sheet.Options{Columns: mappings})
	if err != nil {
		return err.Error()
	}
	reader, err := consent.NewReader(table)
	if err != nil {
		return err.Error()
	}
	var letters strings.Builder
	for row := range table.Rows() {
		switch answer, err := reader.ReadRow(row); {
		case answer.AllowsTexts():
			letters.WriteByte('T')
		case err != nil:
			letters.WriteByte('?')
		default:
			letters.WriteByte('-')
		}
	}
	if err := reader.Err(); err != nil {
		return err.Error()
	}
	return letters.String()
}

func splitList(text string) []string {
	items := strings.Split(text, ";")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

var (
	yesNoEmpty = []string{"yes", "no", ""}

	optOutHeadings = splitList(`opt_out; Opted out; SMS opt-out; Unsubscribed; Is unsubscribed?; SMS Unsubscribed;
		Unsubscribed from SMS; Do not text; Don't text;
		Do Not Contact; Do not call; DNC; No SMS; No marketing; SMS_BLACKLISTED; Blocklisted; STOP;
		SMS suppressed; Consent withdrawn; SMS disabled; Phone opt out;
		Has opted out of SMS; Marketing opt out (Y/N); Opted out of email and SMS; Never text;
		Do not email or call; SMS transactional opt-out;
		Abgemeldet; Keine Werbung; Werbesperre; SMS-Widerspruch; Einwilligung widerrufen;
		Désabonné; Ne pas contacter; Désinscrit SMS; Baja SMS; No contactar; Não contatar; Disiscritto; Afgemeld;
		Geen sms; Отписан; 退订; SMS配信停止; 수신거부`)
	acceptsHeadings = splitList(`accepts_sms; Accepts SMS Marketing; Accepts Marketing; SMS Consent;
		SMS Marketing Consent; SMS Marketing Status; SMS subscriber status;
		SMS status; SMS; SMS marketing; Text Subscription Status; Subscribed; is_subscribed; Opt-in; Opt-in (0/1);
		SMS opt in; $consent; Marketing permission; OK to text;
		Can we text you?; Allow SMS; SMS notifications; Contactable; OK to contact; GDPR consent;
		SMS consent (yes/no); Phone consent; Marketing contact status; SMS newsletter;
		SMS-Einwilligung; Werbeeinwilligung; SMS erlaubt; Consentement SMS; Accepte les SMS; Acepta SMS;
		Consentimiento; Aceita SMS; Consenso marketing; Toestemming sms;
		Zgoda na SMS; Согласие на СМС; 同意接收短信; SMS 수신 동의`)
	otherHeadings = splitList(`Accepts Email Marketing; Email Marketing Consent; Email subscriber status;
		Email Subscription Status; Unsubscribed from all email;
		Opted out of email: One to One; EMAIL_BLACKLISTED; Email Suppressions; Marketing emails opened;
		Newsletter (0/1); Newsletter abonniert; Do not email; Do not mail;
		Accepts WhatsApp Marketing; SMS Transactional Consent; Cookie consent; Accepted terms; Partner offers;
		Last SMS sent; Marketing contact until next update;
		Tax Exempt; Verified; Status; Active (0/1); Notes; Note; Tags; Contact No; Contact owner; Last Contacted;
		Phone 2 - Label; Home Phone; Callback; Christopher; Adopting;
		Context; Option; Nom; Country; Total Spent; Default Address Phone; Account Lock; Confirmed email;
		Legal basis for processing contact's data; Account; Nickname; #;
		No. of calls; Promo code`)
	ambiguousHeadings = splitList(`Opt in/out; Opt-in/Opt-out; Not unsubscribed; SMS frequency; Consent lapsed;
		Consent rescinded date; Marketing preferences; Contact preferences;
		Subscription plan; GDPR; Robinsonliste; Wants birthday messages please; Do not ever contact;
		Text reminders; SMS-Sperrvermerk; Markkinointi suostumus; smspref;
		PostScript Opt Out; Unsubscibed; Abmeldevermerk; Accepted; Deceased`)
)

func TestHeadingsAreReadByTheirWords(t *testing.T) {
	headingsByResult := map[string][]string{"-TT": optOutHeadings, "T--": acceptsHeadings, "TTT": otherHeadings}
	for expected, headings := range headingsByResult {
		for _, heading := range headings {
			assert.Equal(t, expected, classifyRows(heading, yesNoEmpty), heading)
		}
	}
}

func TestAHeadingThatIsAmbiguousStopsTheImportUntilItIsMapped(t *testing.T) {
	for _, heading := range ambiguousHeadings {
		assert.Contains(t, classifyRows(heading, yesNoEmpty), `--column "ignore=`+heading+`"`, heading)
		for field, expected := range map[string]string{"opt_out": "-TT", "accepts_sms": "T--", "ignore": "TTT"} {
			mapping := sheet.Column{Field: field, Heading: heading}
			assert.Equal(t, expected, classifyRows(heading, yesNoEmpty, mapping), heading)
		}
	}
	assert.Contains(t, classifyRows("$sms_tier", yesNoEmpty), `--column 'ignore=$sms_tier'`)
	assert.Contains(t, classifyRows("D\uFFFDsabonn\uFFFD", yesNoEmpty), "is not UTF-8")
}

func TestMappingOneColumnDoesNotDisableOthers(t *testing.T) {
	rows := []string{"x||", "|x|", "||x", "||"}
	assert.Equal(t, "---T", classifyRows("A|B|Unsubscribed", rows,
		sheet.Column{Field: "opt_out", Heading: "A"}, sheet.Column{Field: "opt_out", Heading: "B"}))
	assert.Equal(t, "TTTT", classifyRows("A|B|Unsubscribed", rows, sheet.Column{Field: "opt_out"}))
	assert.Contains(t, classifyRows("A", nil,
		sheet.Column{Field: "opt_out", Heading: "A"}, sheet.Column{Field: "ignore", Heading: "A"}), "given for both")
}

func TestCellsAreReadByTheirColumn(t *testing.T) {
	// Each key has the result under the heading "Unsubscribed", and then under "SMS consent".
	for expected, cells := range map[string]string{
		"-T": `Yes; TRUE; 1; 1.0; x; ✓; WAHR; ja; Oui; sí; sim; 是; 2026-03-01 10:00; 1.3.2026; sms; ["email","sms"]`,
		"T-": `No; false; 0; 0.0; FALSCH; nein; non; não; 否; ; -; N/A; NULL; unknown; 0000-00-00 00:00:00; []; email`,
		"--": `unsubscribed; UNSUBSCRIBED; NEVER_SUBSCRIBED; Never subscribed; not_subscribed; nonSubscribed;
			Non-subscribed; opted out; STOP; declined; revoked;
			Non-marketing contact; Ineligible; abgemeldet; désabonné`,
		"TT": `subscribed; SUBSCRIBED; Opted in; opt-in; accepted; abonniert`,
		"?-": `pending; inactive; cleaned`,
		"?T": `active; OK`,
		"??": `maybe; 2; 10; -1; ?; ask Bob; not unsubscribed; +4915112345678`,
	} {
		for _, cell := range splitList(cells) {
			actual := classifyRows("Unsubscribed", []string{cell, "no"})[:1] +
				classifyRows("SMS consent", []string{cell, "yes"})[:1]
			assert.Equal(t, expected, actual, cell)
		}
	}
}

func TestTheDateOrReasonOfAnOptOutCountsAsAnOptOut(t *testing.T) {
	for _, heading := range splitList(`UNSUB_TIME; UNSUB_REASON; UNSUB_CAMPAIGN_TITLE; Unsubscribed at;
		SMS opt-out date; opted_out_timestamp; Consent withdrawn on; Abgemeldet am`) {
		cells := []string{"2026-03-01", "Too many", "", "0000-00-00", "NULL"}
		assert.Equal(t, "--TTT", classifyRows(heading, cells), heading)
	}
}

func TestTheDateOrSourceOfAConsentCountsOnlyWhereItSaysNo(t *testing.T) {
	for _, heading := range splitList(`SMS Marketing Consent Timestamp; $consent_method; $consent_form_id;
		SMS opt-in date; SMS consent source; OPTIN_TIME; OPTIN_IP;
		smsOptInLevel; Date de consentement; Einwilligung am; Consent collected`) {
		assert.Equal(t, "TTTT-", classifyRows(heading, []string{"2026-03-01", "Checkout", "", "0", "no"}), heading)
	}
}

func TestAnExplicitRefusalCountsUnderAnyHeading(t *testing.T) {
	for _, cell := range splitList(`unsubscribed; Opted out; never subscribed; vip, sms-opt-out; Do not text;
		* myContacts ::: No SMS`) {
		assert.Equal(t, "-", classifyRows("Status", []string{cell}), cell)
		assert.Equal(t, "T", classifyRows("Email status", []string{cell}), cell)
	}
	for _, cell := range splitList(`subscribed; no; declined; not accepted; Baja; Bus stop; Nora; Noam; Stopa;
		Stoppard; Nocall St 4; email-unsubscribed; stop@shop.example`) {
		assert.Equal(t, "T", classifyRows("Status", []string{cell}), cell)
	}
}

func TestARefusalOverridesConsentInOtherColumns(t *testing.T) {
	assert.Equal(t, "T--T-T", classifyRows("Accepts SMS Marketing|SMS Consent|Unsubscribed|Accepts Email Marketing",
		[]string{"yes|yes|no|no", "yes|no|no|yes", "yes|yes|yes|yes", "yes|||", "||no|yes", "|yes||"}))
}

func TestAColumnThatIsNotUsedForConsentOptsNobodyOut(t *testing.T) {
	assert.Contains(t, classifyRows("SMS consent", []string{"", "no", ""}),
		`nobody has a yes in the column "SMS consent"`)
	assert.Contains(t, classifyRows("Text", []string{"Hello", "", "Dear Bob"}),
		`no cell in the column "Text" is yes or no`)
	assert.Equal(t, "--", classifyRows("SMS consent", []string{"no", "no"}))
}

func TestHeadingsIgnoreCaseAndSeparators(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heading := rapid.SampledFrom(append(optOutHeadings, acceptsHeadings...)).Draw(t, "heading")
		separator := rapid.SampledFrom([]string{"", "_", "-", ".", "\n", "\u00a0"}).Draw(t, "space")
		respelled := strings.Join(strings.Fields(heading), separator)
		isConcatenated := respelled == strings.ReplaceAll(heading, " ", "")
		caseMappers := []func(string) string{strings.ToLower, strings.ToUpper, strings.Clone}
		respelled = rapid.SampledFrom(caseMappers).Draw(t, "case")(respelled)
		// Concatenating short words may make the heading ambiguous.
		actual := classifyRows(respelled, yesNoEmpty)
		if !isConcatenated || !strings.Contains(actual, "may say who must not be texted") {
			require.Equal(t, classifyRows(heading, yesNoEmpty), actual)
		}
	})
}

func TestAnUnknownWordNeverHidesAColumnForConsent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heading := rapid.SampledFrom(append(optOutHeadings, acceptsHeadings...)).Draw(t, "heading")
		word := rapid.StringMatching(`[qzk]{3,6}`).Draw(t, "word")
		variants := []string{word + " " + heading, heading + " (" + word + ")"}
		heading = rapid.SampledFrom(variants).Draw(t, "with the word")
		require.Contains(t, classifyRows(heading, yesNoEmpty), "may say who must not be texted")
	})
}
