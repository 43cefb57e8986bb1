package handler

import (
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/history"
	"example.com/seckill/internal/history/sqlhistory"
	"example.com/seckill/internal/stock"
)

type historyJSON struct {
	At      time.Time       `json:"at"`
	By      *string         `json:"by"`
	Action  history.Action  `json:"action"`
	Sale    *string         `json:"sale"`
	SKU     *string         `json:"sku"`
	Key     *string         `json:"key"`
	Changes history.Changes `json:"changes"`
}

func toHistoryJSON(entry sqlhistory.Entry) historyJSON {
	return historyJSON{
		At:      entry.At,
		By:      nilIfZero(&entry.By),
		Action:  entry.Action,
		Sale:    nilIfZero(&entry.Sale),
		SKU:     nilIfZero(&entry.SKU),
		Key:     nilIfZero(&entry.Key),
		Changes: entry.Changes,
	}
}

func parseHistoryCursor(cursor []byte) (id int64, ok bool) {
	id, err := strconv.ParseInt(string(cursor), 10, 64)
	return id, err == nil && id > 0
}

func parseHistoryFilter(ginCtx *gin.Context) (sqlhistory.Filter, error) {
	sale, err := stock.ParseSale(ginCtx.Query("sale"))
	if err != nil {
		return sqlhistory.Filter{}, err
	}
	filter := sqlhistory.Filter{Sale: sale}
	if sku := ginCtx.Query("sku"); sku != "" {
		filter.Item, err = stock.ParseSKU(sku)
	}
	return filter, err
}

func (a *api) listHistory(ginCtx *gin.Context) error {
	page, err := parsePage(ginCtx, parseHistoryCursor)
	if err != nil {
		return err
	}
	filter, err := parseHistoryFilter(ginCtx)
	if err != nil {
		return err
	}
	entries, err := a.History.List(ginCtx.Request.Context(), filter, page)
	if err != nil {
		return a.translateStoreError(ginCtx, err)
	}
	getCursor := func(entry sqlhistory.Entry) []byte { return strconv.AppendInt(nil, entry.ID, 10) }
	return writePage(ginCtx, entries, page.Limit, toHistoryJSON, getCursor)
}
