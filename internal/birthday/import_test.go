package birthday_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nyaruka/phonenumbers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/birthday"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/sheet"
)

// dayBefore is an import time that keeps a pass on 17 May from searching months of dates for missed birthdays.
var dayBefore = time.Date(2027, time.May, 16, 0, 0, 0, 0, time.UTC)

func TestInvalidRowsNameTheirLinesAndNothingIsStored(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		var file strings.Builder
		file.WriteString("id;name;phone;birthday;timezone;opt_out\n")
		for i := range 150 {
			fmt.Fprintf(&file, "%d;Ada;+49 151 12345678;1990-01-05;\n", i)
		}
		invalidRows := [][2]string{
			{"7;Bob;+4915112345678;1990-01-05", `id "7" is on an earlier line too`},
			{"149;Bob;+4915112345678;1990-01-05", `id "149" is on an earlier line too`},
			{"x;Bob;+49 1;1990-01-05", "not a valid number"},
			{"x;Bob;4,91511E+12;1990-01-05", "format the column as text"},
			{"x;Bob;+4915112345678;01/02/1990", "--date-order"},
			{"x;Bob;+4915112345678;", "birthday is empty"},
			{"x;Bob;+4915112345678;1990-01-05;EST", "not a name such as Europe/Berlin"},
			{"x;Bob;+4915112345678;1990-01-05;;maybe", "neither yes nor no"},
			{"x;;+4915112345678;1990-01-05", "name is empty"},
		}
		for _, row := range invalidRows {
			file.WriteString(row[0] + "\n")
		}
		_, err := f.importFile(strings.NewReader(file.String()))
		require.Error(t, err)
		for i, row := range invalidRows {
			assert.Regexp(t, fmt.Sprintf("line %d: .*%s", 152+i, row[1]), err.Error())
		}
		f.options.SkipInvalid = true
		result := f.mustImport(file.String())
		assert.Equal(t, []int{150, 0, len(invalidRows)},
			[]int{result.AddedCount, result.UpdatedCount, result.InvalidCount})
	})
}

func TestAnInvalidRowStillOptsItsCustomerOut(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.now = dayBefore
	f.mustImport("id,name,phone,birthday\n" +
		"1,Ada,+4915112345671,--05-17\n" +
		"2,Bob,+4915112345672,--05-17\n" +
		"3,Cy,+4915112345673,--05-17")
	f.options.SkipInvalid = true
	f.mustImport("id,name,phone,birthday,opt_out\n1,Ad\uFFFD,+4915112345671,--05-17,yes\n2,Bob,+4915112345699,,yes")
	f.requireSends("2027-05-17 09:00", "Cy")
}

func TestExportsOfAddressBooksAndShops(t *testing.T) {
	for name, testCase := range map[string][2]string{
		"Google": {"First Name,Middle Name,Last Name,Birthday," +
			"Phone 1 - Label,Phone 1 - Value,Phone 2 - Value\n" +
			"Ada,,King,--05-17,Mobile,+49 151 12345678,+49 30 123456", "Ada"},
		"Google, older headings": {"Name,Given Name,Family Name,Birthday,Phone 1 - Type,Phone 1 - Value\n" +
			"Ada King,Ada,King,1990-05-17,Mobile,0151 12345678", "Ada King"},
		"Outlook": {"First Name,Last Name,Title,Birthday,Anniversary,Primary Phone,Home Phone,Mobile Phone\n" +
			"Ada,King,Dr,5/17/90,0/0/00,,030 123456,0151 12345678", "Ada"},
		"Shopify": {"Customer ID,First Name,Last Name,Default Address Phone,Phone,Accepts SMS Marketing,Birthday\n" +
			"'71,Ada,King,'+4930123456,'+4915112345678,yes,1990-05-17\n" +
			"'72,Bob,Best,,'+4915112345679,no,1990-05-17", "Ada"},
		"Magento": {"email,dob,firstname,group_id,lastname,telephone\n" +
			"ada@shop.example,\"1990-05-17 00:00:00\",Ada,1,King,015112345678", "Ada"},
		"PrestaShop": {"ID;Birthday (yyyy-mm-dd);Last Name *;First Name *;Opt-in (0/1);Mobile Phone\n" +
			"1;1990-05-17;King;Ada;0;4915112345678", "Ada"},
		"a database": {"EmployeeID,FirstName,BirthDate,HomePhone\n" +
			"1,Ada,1990-05-17 00:00:00.000,(0151) 123-45678", "Ada"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serverstest.SQLite(t))
			f.now = dayBefore
			assert.Equal(t, f.mustImport(testCase[0]).AddedCount, f.mustImport(testCase[0]).UpdatedCount)
			f.requireSends("2027-05-17 09:00", testCase[1])
			for greeting, err := range f.Store.ListByStatus(t.Context(), 2027, birthday.Sent) {
				require.NoError(t, err)
				assert.Equal(t, "+4915112345678", greeting.Phone)
			}
		})
	}
}

func TestANameThatMayBeTheSurnameIsNotGuessed(t *testing.T) {
	const file = "Name,First name,Phone,Birthday\nKing,Ada,+4915112345678,--05-17"
	f := newFixture(t, serverstest.SQLite(t))
	f.now = dayBefore
	_, err := f.importFile(strings.NewReader(file))
	require.ErrorContains(t, err, `name could be the column "Name" or "First name"`)
	f.options = sheet.Options{Columns: []sheet.Column{{Field: "name", Heading: "first name"}}}
	f.mustImport(file)
	f.requireSends("2027-05-17 09:00", "Ada")
}

func TestPhoneNumbers(t *testing.T) {
	for _, testCase := range [][3]string{
		{"DE", "4915112345678", "= +4915112345678"},
		{"DE", "4915112345678.0", "= +4915112345678"},
		{"DE", "15112345678", "= +4915112345678"},
		{"DE", "0049 151 12345678", "= +4915112345678"},
		{"DE", "030/123456", "= +4930123456"},
		{"", "\u202a+49 (0)151 1234‑5678\u202c", "= +4915112345678"},
		{"", "Tel. (+49) 151 12345678", "= +4915112345678"},
		{"US", "(646) 234-5678", "= +16462345678"},
		{"IT", "390612345678", "= +390612345678"},
		{"US", "16462345678", "= +16462345678"},
		{"CN", "１３１２５５５０１２３", "= +8613125550123"},
		{"EG", "٠١٠٠١٢٣٤٥٦٧", "= +201001234567"},
		{"IN", "9876543210", "= +919876543210"},
		{"DE", "41791234567", "could be +4941791234567 or +41791234567"},
		{"DE", "4930123456", "= +4930123456"},
		{"US", "447911123456", "if it is +447911123456, write it with the +"},
		{"", "4915112345678", "pass --region"},
		{"DE", "030 123456 (Mum)", "not one number alone"},
		{"DE", "+49 151 12345678 ::: +49 30 123456", "not one number alone"},
		{"DE", "4915112345", "not a valid number"},
		{"DE", "+49 1", "not a valid number"},
	} {
		phone, err := birthday.Region(testCase[0]).ParsePhone(testCase[1])
		assert.Contains(t, fmt.Sprint("= ", phone, " ", err), testCase[2], testCase[1])
	}
}

func TestAMobileNumberThatLostItsPlusOrZeroIsParsedCorrectlyOrRejected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		region := rapid.SampledFrom(strings.Fields("DE AT GB FR IT NL SE FI US BR IN CN ID JP AU")).Draw(t, "region")
		example := phonenumbers.GetExampleNumberForType(region, phonenumbers.MOBILE)
		national := fmt.Sprint(example.GetNationalNumber()/10_000*10_000 + rapid.Uint64Max(9999).Draw(t, "last digits"))
		expected := fmt.Sprint("+", example.GetCountryCode(), national)
		phone, err := birthday.Region(region).ParsePhone(expected[1:])
		require.NoError(t, err)
		require.Equal(t, expected, phone)
		if phone, err := birthday.Region(region).ParsePhone(national); err == nil {
			require.Equal(t, expected, phone)
		}
	})
}

func TestAnInvalidRegionSuggestsTheValidCode(t *testing.T) {
	var region birthday.Region
	for input, expected := range map[string]string{"UK": "use GB", "deu": "use DE", "Germany": "such as DE"} {
		assert.ErrorContains(t, region.UnmarshalText([]byte(input)), expected)
	}
	require.NoError(t, region.UnmarshalText([]byte("de")))
	assert.EqualValues(t, "DE", region)
}

func TestARowThatWhereExcludesOptsOutOnlyByAnExplicitRefusal(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.options.Where = []sheet.Condition{{Heading: "Shop", Value: "Berlin"}}
	result := f.mustImport("id,name,phone,birthday,Shop,accepts_sms\n" +
		"1,Ada,+4915112345671,--05-17,Bonn,yes\n1,Ada,+4915112345671,--05-17,Berlin,yes\n" +
		"2,Bob,+4915112345672,--05-17,Bonn,no\n3,Cy,+4915112345673,--05-17,Bonn,")
	assert.Equal(t, 1, result.AddedCount)
	optOuts, err := f.Store.ListOptOuts(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"+4915112345672"}, optOuts)
}
