// Package stock defines the domain types (items, orders, sales, waitlists and draws) and their invariants.
//
// The packages below it each have one responsibility:
//
//	rules        decides commands, with no goroutine, clock or SQL
//	store        declares what the engine needs of a database
//	sqlstore     implements that for MySQL, MariaDB and SQLite
//	engine       queues commands and executes them in batches
//	query        serves lists, reports and audits
//	maintenance  expires holds, allocates waitlists and advances draws in the background
//	report       defines the results of reports and audits
package stock
