package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/transform"
)

const maxRowBytes = 1 << 20

var (
	errRowTooLong    = fmt.Errorf("the row is longer than %d bytes", maxRowBytes)
	errUnclosedQuote = errors.New("a quote is opened and not closed, so the rows below it cannot be told apart")
	errStrayQuote    = malformedRowError{
		error: errors.New(`a cell in quotes has a quote in it; write that one twice, as ""`),
	}
)

// A csvParser splits lines into cells. encoding/csv is not used: it rejects the inch mark in `27" black`, and with
// LazyQuotes an unclosed quote silently consumes the following rows.
type csvParser struct {
	separator string
	// bufferedLines have already been read from scanner, and are parsed first.
	bufferedLines []string
	// scanner is nil during the search for the header.
	scanner *bufio.Scanner
	// lineNumber is the number of the last line that was read.
	lineNumber int
	// remainingBytes is how many more bytes the current record may have.
	remainingBytes int
}

// newLineScanner returns a scanner that decodes file, and stops with an error at the first line with an invalid byte.
func newLineScanner(file io.Reader, encoding Encoding) *bufio.Scanner {
	scanner := bufio.NewScanner(transform.NewReader(file, encoding.newDecoder()))
	scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := splitLine(data, atEOF)
		return advance, line, cmp.Or(err, encoding.checkLine(line))
	})
	return scanner
}

// splitLine is [bufio.ScanLines], but also ends a line at a lone carriage return, as Excel's "CSV (Macintosh)" does.
func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func translateScanError(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return errRowTooLong
	}
	return err
}

func (p *csvParser) readLine() (string, error) {
	p.lineNumber++
	var line string
	switch {
	case len(p.bufferedLines) > 0:
		line = p.bufferedLines[0]
		p.bufferedLines = p.bufferedLines[1:]
	case p.scanner == nil:
		return "", io.EOF
	case p.scanner.Err() == nil && p.scanner.Scan():
		line = p.scanner.Text()
	default:
		return "", cmp.Or(translateScanError(p.scanner.Err()), io.EOF)
	}
	p.remainingBytes -= len(line) + 1
	if p.remainingBytes < 0 {
		return "", errRowTooLong
	}
	return line, nil
}

// readRecord appends the cells of the next record to cells. It may be called again after errStrayQuote, but not after
// any other error. With errStrayQuote, the rest of the line is split at every separator, and its quotes are removed.
func (p *csvParser) readRecord(cells []string) ([]string, error) {
	p.remainingBytes = maxRowBytes
	input, err := p.readLine()
	if err != nil {
		return cells, err
	}
	for {
		cell, rest, hasMore, err := p.cutCell(input)
		if errors.Is(err, errStrayQuote) {
			return append(cells, strings.Split(strings.ReplaceAll(input, `"`, ""), p.separator)...), err
		}
		cells = append(cells, cell)
		if err != nil || !hasMore {
			return cells, err
		}
		input = rest
	}
}

// cutCell returns the first cell of input, and the text after its separator. hasMore is false for the last cell.
func (p *csvParser) cutCell(input string) (cell, rest string, hasMore bool, err error) {
	cell, rest, hasMore = strings.Cut(input, p.separator)
	afterOpeningQuote, isQuoted := strings.CutPrefix(strings.TrimLeft(input, " "), `"`)
	if !isQuoted {
		return cell, rest, hasMore, nil
	}
	startLineNumber := p.lineNumber
	quotedText, afterClosingQuote, err := p.cutQuotedText(afterOpeningQuote)
	afterSeparator, hasSeparator := strings.CutPrefix(strings.TrimLeft(afterClosingQuote, " "), p.separator)
	switch {
	case err != nil || hasSeparator || afterSeparator == "":
		return quotedText, afterSeparator, hasSeparator, err
	case p.lineNumber > startLineNumber:
		return "", "", false, errUnclosedQuote
	case strings.Contains(quotedText, p.separator) || strings.Count(cell, `"`)%2 == 1:
		return "", "", false, errStrayQuote
	}
	// The cell is unquoted and starts with a quoted word, as in `"Big" screen`.
	return cell, rest, hasMore, nil
}

// cutQuotedText returns the unescaped text before the closing quote, and the rest of that line. It reads more lines
// if input has no closing quote.
func (p *csvParser) cutQuotedText(input string) (text, rest string, err error) {
	var cell strings.Builder
	for {
		beforeQuote, afterQuote, hasQuote := strings.Cut(input, `"`)
		cell.WriteString(beforeQuote)
		switch {
		case !hasQuote:
			cell.WriteByte('\n')
			input, err = p.readLine()
			if errors.Is(err, io.EOF) || errors.Is(err, errRowTooLong) {
				return "", "", errUnclosedQuote
			}
			if err != nil {
				return "", "", err
			}
		case strings.HasPrefix(afterQuote, `"`):
			cell.WriteByte('"')
			input = afterQuote[1:]
		default:
			return cell.String(), afterQuote, nil
		}
	}
}
