package handler

import (
	"encoding/csv"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	// exportWriteTimeout is the time that a client has to read one page of an export.
	exportWriteTimeout = time.Minute
	// byteOrderMark makes Excel read the file as UTF-8.
	byteOrderMark = "\uFEFF"
)

// resetWriteDeadline gives the client exportWriteTimeout from now, since a query may have used up the last deadline.
func resetWriteDeadline(ginCtx *gin.Context) {
	_ = http.NewResponseController(ginCtx.Writer).SetWriteDeadline(time.Now().Add(exportWriteTimeout))
}

func setCSVHeaders(ginCtx *gin.Context, filename string) {
	ginCtx.Header("Content-Type", "text/csv; charset=utf-8")
	ginCtx.Header("Content-Disposition", `attachment; filename="`+filename+`"`)
}

// startCSV writes the headers and the header row of a CSV download. Write errors are reported by [flushCSV].
func startCSV(ginCtx *gin.Context, filename string, columns []string) *csv.Writer {
	setCSVHeaders(ginCtx, filename)
	_, _ = ginCtx.Writer.WriteString(byteOrderMark)
	writer := csv.NewWriter(ginCtx.Writer)
	writer.UseCRLF = true
	_ = writer.Write(columns)
	return writer
}

func flushCSV(writer *csv.Writer) error {
	writer.Flush()
	if writer.Error() != nil {
		return errClientDisconnected
	}
	return nil
}

// formulaStartPattern matches where a spreadsheet could start a formula: at the start of a cell, or after a
// semicolon, which is the cell delimiter in many locales.
var formulaStartPattern = regexp.MustCompile(`(^|;)(\s*"*[=+\-@＝＋－＠])`)

// escapeFormula prevents CSV injection: it inserts an apostrophe before anything that a spreadsheet would evaluate.
func escapeFormula(cell string) string {
	if !strings.ContainsAny(cell, "=+-@＝＋－＠") {
		return cell
	}
	return formulaStartPattern.ReplaceAllString(cell, "$1'$2")
}

func formatTimeCell(timestamp time.Time) string {
	if timestamp.IsZero() {
		return ""
	}
	return timestamp.Format("2006-01-02T15:04:05.000Z07:00")
}
