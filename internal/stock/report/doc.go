// Package report defines the results of sale reports and of audits, and the arithmetic that produces them.
package report
