package birthday

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"example.com/seckill/internal/birthday/consent"
	"example.com/seckill/internal/sheet"
)

// importBatchSize is small because SQLite's driver binds parameters in quadratic time.
const importBatchSize = 100

// keepAliveRows is the maximum number of rows read between two statements. MySQL closes a connection that is idle for
// 10 s, and a long run of rows that --where excludes would write nothing.
const keepAliveRows = 5000

// errDryRun makes runTransaction roll back.
var errDryRun = errors.New("dry run")

// An ImportResult summarises an import.
type ImportResult struct {
	sheet.Report
	AddedCount   int
	UpdatedCount int
	// NewOptOutCount counts the opted-out phone numbers that had no opt-out before.
	NewOptOutCount int
	// HasGeneratedIDs is set if the file has no id column, so each ID was derived from the phone number and the name.
	HasGeneratedIDs bool
	// BlankConsentCount counts the rows that opt out only because their consent cell is empty.
	BlankConsentCount int
	// UnmatchedOptOutLines lists the lines that opt out, but have neither a valid phone number nor a customer's ID.
	UnmatchedOptOutLines []int
}

// Import adds or updates the customers of file in one transaction, which is rolled back if dryRun is set.
// It changes no greeting, so nobody is greeted again, and it never deletes an opt-out.
func (s Store) Import(ctx context.Context, file File, dryRun bool) (ImportResult, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return ImportResult{}, err
	}
	im := importer{
		File:            file,
		now:             now,
		importID:        rand.Int64(),
		invalidIDHashes: map[uint64]struct{}{},
		hashSeed:        maphash.MakeSeed(),
	}
	err = s.runTransaction(ctx, func(tx *gorm.DB) error {
		im.tx = tx
		if err := im.importRows(); err != nil {
			return err
		}
		if dryRun {
			return errDryRun
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return ImportResult{}, err
	}
	im.result.Report = file.table.Report()
	im.result.HasGeneratedIDs = !file.table.Has("id")
	return im.result, nil
}

// An importer is the state of one call of [Store.Import].
type importer struct {
	File
	tx  *gorm.DB
	now time.Time
	// importID is stored in the last_import column of each customer that this import writes.
	importID int64

	// These are the writes of the next batch.
	pendingCustomers    []customerRow
	pendingOptOutPhones []string
	pendingOptOutRows   []optOutSourceRow

	// invalidIDHashes has the IDs of the invalid rows. They are hashed, because most of a large file may be invalid.
	invalidIDHashes map[uint64]struct{}
	hashSeed        maphash.Seed
	result          ImportResult
}

// An optOutSourceRow is an invalid or excluded row that opts out.
type optOutSourceRow struct {
	line         int
	candidateIDs []string
	// hasUnparsablePhone is set if the phone cell is not empty, but no phone number can be extracted from it.
	hasUnparsablePhone bool
}

func (im *importer) importRows() error {
	var writeErr error
	rowCount := 0
	flushIfFull := func() {
		rowCount++
		batchSize := max(len(im.pendingCustomers), len(im.pendingOptOutPhones), len(im.pendingOptOutRows))
		if writeErr == nil && (batchSize >= importBatchSize || rowCount%keepAliveRows == 0) {
			writeErr = im.flushBatch()
		}
	}
	im.table.OnMalformed = func(row sheet.Row) {
		im.handleInvalidRow(row)
		flushIfFull()
	}
	im.table.OnExcluded = func(row sheet.Row) {
		im.handleExcludedRow(row)
		flushIfFull()
	}
	for row := range im.table.Rows() {
		im.handleRow(row)
		flushIfFull()
		if writeErr != nil {
			break
		}
	}
	if err := cmp.Or(writeErr, im.table.ReadErr()); err != nil {
		return err
	}
	if err := im.flushBatch(); err != nil {
		return err
	}
	if err := im.consent.Err(); err != nil {
		return err
	}
	acceptedCount := im.result.AddedCount + im.result.UpdatedCount
	if acceptedCount == 0 && im.skipInvalid {
		// The opt-outs of invalid rows are stored even if no row is valid.
		acceptedCount = im.result.NewOptOutCount
	}
	return im.table.Err(acceptedCount)
}

func (im *importer) handleRow(row sheet.Row) {
	customer, parseErr := im.parseCustomer(row)
	answer, consentErr := im.consent.ReadRow(row)
	err := cmp.Or(consentErr, parseErr)
	_, isOnInvalidRow := im.invalidIDHashes[maphash.String(im.hashSeed, customer.ID)]
	if err == nil && isOnInvalidRow {
		err = im.newDuplicateError(customer)
	}
	if answer == consent.Blank {
		im.result.BlankConsentCount++
	}
	if err != nil {
		im.table.Reject(row.Line, err)
		im.handleInvalidRow(row)
		return
	}
	customer.CreatedAtMs = im.now.UnixMilli()
	customer.LastImport = im.importID
	customer.optsOut = !answer.AllowsTexts()
	if customer.optsOut {
		im.pendingOptOutPhones = append(im.pendingOptOutPhones, customer.Phone)
	}
	im.pendingCustomers = append(im.pendingCustomers, customer)
}

// handleInvalidRow records the IDs of an invalid row, and queues its opt-out.
func (im *importer) handleInvalidRow(row sheet.Row) {
	partial := im.parsePartialCustomer(row)
	for _, id := range partial.candidateIDs {
		im.invalidIDHashes[maphash.String(im.hashSeed, id)] = struct{}{}
	}
	if partial.optsOut {
		im.queueOptOut(row.Line, partial)
	}
}

// handleExcludedRow queues the opt-out of a row that --where excludes, if the row refuses texts explicitly. Otherwise
// a filter such as Status=active would leave a stored customer subscribed whom the file shows as unsubscribed.
func (im *importer) handleExcludedRow(row sheet.Row) {
	if im.consent.PeekRow(row) == consent.Refused {
		im.queueOptOut(row.Line, im.parsePartialCustomer(row))
	}
}

func (im *importer) queueOptOut(line int, partial partialCustomer) {
	im.pendingOptOutPhones = append(im.pendingOptOutPhones, partial.candidatePhones...)
	im.pendingOptOutRows = append(im.pendingOptOutRows, optOutSourceRow{
		line:               line,
		candidateIDs:       partial.candidateIDs,
		hasUnparsablePhone: partial.hasPhoneText && len(partial.candidatePhones) == 0,
	})
}

// flushBatch writes the pending customers and opt-outs.
func (im *importer) flushBatch() error {
	stored, err := im.readStoredCustomers()
	if err != nil {
		return err
	}
	customers, newPhonesByOld := im.mergePendingCustomers(stored)
	im.queueStoredPhones(stored)
	if err := im.queueChangedPhones(newPhonesByOld); err != nil {
		return err
	}
	insertedCount, err := insertOptOuts(im.tx, im.pendingOptOutPhones, im.now)
	if err != nil {
		return err
	}
	im.result.NewOptOutCount += insertedCount
	im.pendingCustomers = im.pendingCustomers[:0]
	im.pendingOptOutPhones = im.pendingOptOutPhones[:0]
	im.pendingOptOutRows = im.pendingOptOutRows[:0]
	return im.upsertCustomers(customers)
}

// readStoredCustomers returns the stored customers that the batch refers to, by ID.
func (im *importer) readStoredCustomers() (map[string]customerRow, error) {
	ids := make([]string, len(im.pendingCustomers))
	for i, customer := range im.pendingCustomers {
		ids[i] = customer.ID
	}
	for _, row := range im.pendingOptOutRows {
		ids = append(ids, row.candidateIDs...)
	}
	var customers []customerRow
	err := im.tx.Table(customersTable).Select("id", "phone", "last_import").Where("id IN ?", ids).Find(&customers).Error
	stored := make(map[string]customerRow, len(ids))
	for _, customer := range customers {
		stored[customer.ID] = customer
	}
	return stored, err
}

// mergePendingCustomers rejects the pending customers with duplicate IDs, and adds the others to stored. It returns
// the accepted customers and the changes of their phone numbers. Duplicates are detected by the last_import column,
// so that memory use does not grow with the number of valid rows.
func (im *importer) mergePendingCustomers(stored map[string]customerRow) ([]customerRow, map[string][]string) {
	accepted := im.pendingCustomers[:0]
	newPhonesByOld := map[string][]string{}
	for _, customer := range im.pendingCustomers {
		previous, exists := stored[customer.ID]
		switch {
		case !exists:
			im.result.AddedCount++
		case previous.LastImport == im.importID:
			im.table.Reject(customer.line, im.newDuplicateError(customer))
			if customer.optsOut {
				im.pendingOptOutPhones = append(im.pendingOptOutPhones, previous.Phone)
			}
			continue
		default:
			im.result.UpdatedCount++
			if previous.Phone != customer.Phone {
				newPhonesByOld[previous.Phone] = append(newPhonesByOld[previous.Phone], customer.Phone)
			}
		}
		stored[customer.ID] = customer
		accepted = append(accepted, customer)
	}
	return accepted, newPhonesByOld
}

// queueStoredPhones queues an opt-out for the stored phone number of each customer in pendingOptOutRows.
// A later row cannot change the number of a customer on an invalid row, because it is rejected as a duplicate.
func (im *importer) queueStoredPhones(stored map[string]customerRow) {
	for _, row := range im.pendingOptOutRows {
		hasCustomer := false
		for _, id := range row.candidateIDs {
			if customer, exists := stored[id]; exists {
				im.pendingOptOutPhones = append(im.pendingOptOutPhones, customer.Phone)
				hasCustomer = true
			}
		}
		if row.hasUnparsablePhone && !hasCustomer {
			im.result.UnmatchedOptOutLines = append(im.result.UnmatchedOptOutLines, row.line)
		}
	}
}

// queueChangedPhones queues an opt-out for the new phone number of each customer whose old number has one.
func (im *importer) queueChangedPhones(newPhonesByOld map[string][]string) error {
	if len(newPhonesByOld) == 0 {
		return nil
	}
	oldPhones := slices.Collect(maps.Keys(newPhonesByOld))
	var optedOutPhones []string
	err := im.tx.Table(optOutsTable).Where("phone IN ?", oldPhones).Pluck("phone", &optedOutPhones).Error
	for _, oldPhone := range optedOutPhones {
		im.pendingOptOutPhones = append(im.pendingOptOutPhones, newPhonesByOld[oldPhone]...)
	}
	return err
}

func (im *importer) newDuplicateError(customer customerRow) error {
	if !im.table.Has("id") {
		return fmt.Errorf("%s with the number %s is on an earlier line too", sheet.Quote(customer.Name), customer.Phone)
	}
	return fmt.Errorf("id %s is on an earlier line too", sheet.Quote(customer.ID))
}

func (im *importer) upsertCustomers(customers []customerRow) error {
	if len(customers) == 0 {
		return nil
	}
	columns := []string{"name", "phone", "birth_month", "birth_day", "last_import"}
	if im.table.Has("timezone") {
		columns = append(columns, "timezone")
	}
	upsert := clause.OnConflict{Columns: []clause.Column{{Name: "id"}}, DoUpdates: clause.AssignmentColumns(columns)}
	return im.tx.Table(customersTable).Clauses(upsert).Create(customers).Error
}
