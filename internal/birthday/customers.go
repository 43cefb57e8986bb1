package birthday

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/seckill/internal/birthday/consent"
	"example.com/seckill/internal/plaintext"
	"example.com/seckill/internal/sheet"
)

var customerFields = []sheet.Field{
	{Name: "id", Aliases: [][]string{{"customer id"}, {"customer number", "contact id", "member id"}}},
	{Name: "name", Required: true, Aliases: [][]string{
		firstNameHeadings, {"full name", "customer name"}, {"display name"}, chineseNameHeadings,
	}},
	{Name: "phone", Required: true, Aliases: [][]string{
		{"phone number"},
		{"mobile", "mobile phone", "mobile number", "mobile phone number", "cell", "cell phone"},
		{"telephone", "phone 1 - value", "primary phone"},
		{"home phone"},
		{"sms phone number", "sms number", "phone 1"},
		{"sms"},
		{"手机", "手机号", "手机号码", "手機", "手機號碼"},
		{"电话", "电话号码", "联系电话", "電話"},
	}},
	{Name: "birthday", Required: true, Aliases: [][]string{
		{"date of birth", "birth date", "dob", "birthday (yyyy-mm-dd)"},
		{"生日", "出生日期"},
	}},
	{Name: "timezone"},
}

var (
	firstNameHeadings   = []string{"first name", "given name"}
	chineseNameHeadings = []string{"姓名", "客户姓名", "会员姓名", "客戶姓名", "會員姓名"}
)

// A File is a table of customers.
type File struct {
	table       *sheet.Table
	consent     *consent.Reader
	region      Region
	skipInvalid bool
}

// Open finds the header of a CSV file or a workbook. [Store.Import] reads the rows.
func Open(input io.Reader, options sheet.Options, region Region) (File, error) {
	table, err := sheet.Open(input, slices.Concat(customerFields, consent.Fields()), options)
	if err != nil {
		return File{}, err
	}
	// In a file that has a first name column and no last name column, "Name" is often the last name.
	nameHeading := table.FindHeading("name")
	firstNameHeading := table.FindHeading(firstNameHeadings...)
	hasLastName := table.FindHeading("last name", "family name", "surname") != ""
	if nameHeading != "" && firstNameHeading != "" && !hasLastName && table.IsAutoMapped("name") {
		return File{}, sheet.NewAmbiguityError("name", nameHeading, firstNameHeading)
	}
	consentReader, err := consent.NewReader(table)
	return File{table: table, consent: consentReader, region: region, skipInvalid: options.SkipInvalid}, err
}

type customerRow struct {
	ID          string
	Name        string
	Phone       string
	BirthMonth  int
	BirthDay    int
	Timezone    string
	CreatedAtMs int64
	// LastImport is the random ID of the import that last wrote the row.
	LastImport int64

	line    int
	optsOut bool
}

// parseCustomer returns the valid fields of row even with an error, so that an opt-out can be matched to a customer.
func (f File) parseCustomer(row sheet.Row) (customerRow, error) {
	customer := customerRow{Name: row.SingleLineText("name"), Timezone: row.Text("timezone"), line: row.Line}
	var idErr, phoneErr, zoneErr error
	customer.Phone, phoneErr = f.parsePhone(row)
	if f.table.Has("id") {
		customer.ID, idErr = row.ParseIdentifier("id")
		idErr = cmp.Or(idErr, checkText(row, "id", customer.ID))
	} else {
		customer.ID = fmt.Sprintf("%s-%.4x", customer.Phone, sha256.Sum256([]byte(strings.ToLower(customer.Name))))
	}
	var zone *time.Location
	if customer.Timezone != "" {
		zone, zoneErr = loadZone(customer.Timezone)
	}
	birthday, birthdayErr := row.ParseAnniversary("birthday", zone)
	customer.BirthMonth = int(birthday.Month())
	customer.BirthDay = birthday.Day()
	return customer, cmp.Or(idErr, checkText(row, "name", customer.Name), phoneErr, zoneErr, birthdayErr)
}

func checkText(row sheet.Row, field, text string) error {
	if text == "" {
		return fmt.Errorf("%s is empty", field)
	}
	if err := plaintext.Check(text); err != nil {
		return row.FieldErrorf(field, "%v", err)
	}
	return nil
}

func (f File) parsePhone(row sheet.Row) (string, error) {
	cell, err := row.ParseIdentifier("phone")
	if err != nil {
		return "", err
	}
	phone, err := f.region.ParsePhone(cell)
	if err != nil {
		return "", row.FieldErrorf("phone", "%v", err)
	}
	return phone, nil
}
