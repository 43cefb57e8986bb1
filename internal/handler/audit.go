package handler

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

type auditJSON struct {
	OK          bool        `json:"ok"`
	Item        itemJSON    `json:"item"`
	Recount     recountJSON `json:"recount"`
	Oversold    int64       `json:"oversold"`
	Drift       int64       `json:"drift"`
	Differences []string    `json:"differences"`
}

type recountJSON struct {
	Total   int64 `json:"total"`
	Held    int64 `json:"held"`
	Sold    int64 `json:"sold"`
	Waiting int64 `json:"waiting"`
}

func (a *api) auditItem(ginCtx *gin.Context) error {
	audit, err := a.Queries.AuditItem(ginCtx.Request.Context(), getPathParameter(ginCtx, "sku"))
	if err != nil {
		return err
	}
	differences := audit.Differences()
	return writeJSON(ginCtx, http.StatusOK, auditJSON{
		OK:   len(differences) == 0,
		Item: toItemJSON(&audit.Item, audit.Now),
		Recount: recountJSON{
			Total:   audit.Item.InitialStock + audit.Adjusted,
			Held:    audit.Held,
			Sold:    audit.Confirmed,
			Waiting: audit.Waiting,
		},
		Oversold:    audit.Oversold(),
		Drift:       audit.Drift(),
		Differences: differences,
	})
}

type saleAuditJSON struct {
	OK          bool            `json:"ok"`
	Sale        saleJSON        `json:"sale"`
	Recount     saleRecountJSON `json:"recount"`
	Differences []string        `json:"differences"`
}

type saleRecountJSON struct {
	Items     int64 `json:"items"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Sold      int64 `json:"sold"`
	Waiting   int64 `json:"waiting"`
}

func (a *api) auditSale(ginCtx *gin.Context) error {
	audit, err := a.Queries.AuditSale(ginCtx.Request.Context(), getPathParameter(ginCtx, "sale"))
	if err != nil {
		return err
	}
	differences := audit.Differences()
	recount := audit.Recount()
	return writeJSON(ginCtx, http.StatusOK, saleAuditJSON{
		OK:   len(differences) == 0,
		Sale: toSaleJSON(audit.Sale.View(audit.Now), audit.Now),
		Recount: saleRecountJSON{
			Items:     recount.Items,
			Available: recount.Available,
			Held:      recount.Held,
			Sold:      recount.Sold,
			Waiting:   recount.Waiting,
		},
		Differences: differences,
	})
}
