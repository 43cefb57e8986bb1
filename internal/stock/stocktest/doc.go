// Package stocktest runs the commands of package rules without a server, a goroutine or a real clock.
//
// A [Database] keeps the rows in memory. A [Fixture] adds a fake clock, and executes commands as the engine does:
// it reads only the rows that they ask for, decides, and applies the changes.
package stocktest
