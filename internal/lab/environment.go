package lab

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"example.com/seckill/internal/version"
)

// An Environment describes the servers, machine and version on which a report was measured.
type Environment struct {
	Database    string    `json:"database"`
	Durability  string    `json:"durability"`
	LockServers []string  `json:"lock_servers"`
	Machine     string    `json:"machine"`
	Version     string    `json:"version"`
	Started     time.Time `json:"started"`
}

// DescribeEnvironment returns the lab's Environment, with Started set to the current time.
func (l *Lab) DescribeEnvironment(ctx context.Context) (Environment, error) {
	server, err := l.db.Describe(ctx)
	return Environment{
		Database:    server.Product,
		Durability:  server.Durability,
		LockServers: l.lockServerDescriptions,
		Machine:     fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()),
		Version:     version.String(),
		Started:     time.Now().Truncate(time.Second),
	}, err
}
