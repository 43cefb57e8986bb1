package sqlhistory

import "example.com/seckill/internal/stock"

func (f Filter) BuildQuery(page stock.Page[int64]) (string, []any) { return f.buildQuery(1, page) }
