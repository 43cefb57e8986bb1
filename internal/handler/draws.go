package handler

import (
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/proof"
	"example.com/seckill/internal/stock"
	"example.com/seckill/internal/stock/rules"
)

type drawJSON struct {
	ID             string          `json:"id"`
	Sale           *string         `json:"sale"`
	SKU            *string         `json:"sku"`
	State          stock.DrawState `json:"state"`
	Entries        int64           `json:"entries"`
	EntriesCloseAt *time.Time      `json:"entries_close_at"`
	Digest         *string         `json:"digest"`
	SealedAt       *time.Time      `json:"sealed_at"`
	SeedSource     *string         `json:"seed_source"`
	Seed           *string         `json:"seed"`
	MadeAt         *time.Time      `json:"made_at"`
}

func toDrawJSON(draw *stock.DrawView) drawJSON {
	return drawJSON{
		ID:             draw.ID.String(),
		Sale:           nilIfZero(&draw.Sale),
		SKU:            nilIfZero(&draw.SKU),
		State:          draw.State,
		Entries:        draw.Entries,
		EntriesCloseAt: nilIfZero(&draw.CloseAt),
		Digest:         nilIfZero(&draw.Digest),
		SealedAt:       nilIfZero(&draw.SealedAt),
		SeedSource:     nilIfZero(&draw.SeedSource),
		Seed:           nilIfZero(&draw.Seed),
		MadeAt:         nilIfZero(&draw.MadeAt),
	}
}

// respondWithDraw returns err if it is not nil, and otherwise writes draw.
func respondWithDraw(ginCtx *gin.Context, draw *stock.DrawView, err error) error {
	if err != nil {
		return err
	}
	return writeJSON(ginCtx, http.StatusOK, toDrawJSON(draw))
}

func (a *api) readDraw(ginCtx *gin.Context) error {
	draw, err := a.Queries.ReadDraw(ginCtx.Request.Context(), getPathParameter(ginCtx, "id"))
	return respondWithDraw(ginCtx, draw, err)
}

func (a *api) sealDraw(ginCtx *gin.Context) error {
	if err := decodeOptionalBody(ginCtx, &struct{}{}); err != nil {
		return err
	}
	draw, err := a.Maintenance.Seal(ginCtx.Request.Context(), getPathParameter(ginCtx, "sale"))
	return respondWithDraw(ginCtx, draw, err)
}

func (a *api) setSeed(ginCtx *gin.Context) error {
	var body struct {
		Seed string `json:"seed"`
	}
	if err := decodeBody(ginCtx, &body); err != nil {
		return err
	}
	command, err := rules.SetSeed(getPathParameter(ginCtx, "sale"), body.Seed)
	result, err := a.execute(ginCtx, command, err)
	return respondWithDraw(ginCtx, result.Draw, err)
}

// exportTickets writes no byte order mark and no carriage returns, since the file is input for sha256sum and sort.
func (a *api) exportTickets(ginCtx *gin.Context) error {
	drawID := getPathParameter(ginCtx, "id")
	isFirstPage := true
	return a.Queries.VisitTickets(ginCtx.Request.Context(), drawID, func(rows []proof.Row) error {
		resetWriteDeadline(ginCtx)
		text := proof.FormatRows(rows)
		if isFirstPage {
			setCSVHeaders(ginCtx, "tickets.csv")
			text = proof.FileHeader + text
			isFirstPage = false
		}
		if _, err := io.WriteString(ginCtx.Writer, text); err != nil {
			return errClientDisconnected
		}
		return nil
	})
}
