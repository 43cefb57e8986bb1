package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// MaxWorkbookBytes limits the size of an .xlsx file, and the total size of its parts after decompression.
const MaxWorkbookBytes = 256 << 20

// openWorkbook sets the table's header and source.
func (t *Table) openWorkbook(file io.Reader) error {
	workbook, err := loadWorkbook(file)
	if err != nil {
		return fmt.Errorf(`the file cannot be read as an .xlsx workbook: %w; save the sheet as "CSV UTF-8"`, err)
	}
	name, err := selectSheet(workbook.GetSheetList(), t.options.Sheet)
	if err != nil {
		return err
	}
	source, err := newWorksheetSource(workbook, name)
	if err != nil {
		return fmt.Errorf("the sheet %s cannot be read: %w", Quote(name), err)
	}
	if err := source.bufferRows(headerSearchBytes); err != nil {
		return err
	}
	firstRows := source.buffered
	for index := 0; index < len(firstRows) && !t.isComplete(); index++ {
		if t.tryHeader(firstRows[index].Line, resizeCells(firstRows[index].cells, source.columnCount)) {
			source.buffered = firstRows[index+1:]
		}
	}
	for _, row := range firstRows {
		if row.Line < t.line {
			t.countRowAboveHeader(row.cells)
		}
	}
	t.source = source
	return nil
}

// loadWorkbook keeps all parts in memory, so the result has no temporary files and needs no Close.
func loadWorkbook(file io.Reader) (*excelize.File, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxWorkbookBytes {
		return nil, fmt.Errorf("its size exceeds the %d bytes limit", MaxWorkbookBytes)
	}
	limits := excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes}
	workbook, err := excelize.OpenReader(bytes.NewReader(content), limits)
	if err != nil {
		return nil, err
	}
	return workbook, verifyChecksums(content)
}

// verifyChecksums decompresses every part of a zip archive, because excelize ignores a checksum mismatch.
func verifyChecksums(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		part, err := entry.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, part)
		if err := errors.Join(err, part.Close()); err != nil {
			return err
		}
	}
	return nil
}

// selectSheet returns the sheet that the user has named, or else the only one.
func selectSheet(names []string, requested string) (string, error) {
	index := slices.IndexFunc(names, func(name string) bool {
		return strings.EqualFold(trimCell(name), trimCell(requested))
	})
	switch {
	case len(names) == 0:
		return "", errors.New("the workbook has no sheet")
	case requested == "" && len(names) == 1:
		return names[0], nil
	case requested == "":
		return "", fmt.Errorf("the workbook has the sheets %s; choose one with --sheet NAME",
			QuoteList(names, MaxListedHeadings))
	case index < 0:
		return "", fmt.Errorf("--sheet: there is no sheet %s; choose from %s", Quote(requested),
			QuoteList(names, MaxListedHeadings))
	}
	return names[index], nil
}

// findSheetXML returns the part that holds a sheet's cells.
func findSheetXML(workbook *excelize.File, name string) ([]byte, error) {
	var index struct {
		Relationships []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := xml.Unmarshal(getPart(workbook, "/xl/_rels/workbook.xml.rels"), &index); err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, relationship := range index.Relationships {
		targets[relationship.ID] = relationship.Target
	}
	for _, sheet := range workbook.WorkBook.Sheets.Sheet {
		if sheet.Name == name {
			return getPart(workbook, targets[sheet.ID]), nil
		}
	}
	return nil, excelize.ErrSheetNotExist{SheetName: name}
}

// getPart returns nil if there is no such part. A relative target is resolved against /xl.
func getPart(workbook *excelize.File, target string) []byte {
	if !path.IsAbs(target) {
		target = path.Join("/xl", target)
	}
	stored, _ := workbook.Pkg.Load(strings.TrimPrefix(target, "/"))
	content, _ := stored.([]byte)
	return content
}
