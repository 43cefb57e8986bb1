package lock_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPackagesDoNotImportUnneededClients(t *testing.T) {
	const (
		redis   = "go-redis/v9"
		redsync = "redsync"
		mysql   = "go-sql-driver"
		zk      = "go-zookeeper"
	)
	for packagePath, forbiddenImports := range map[string][]string{
		".":           {"github.com/"},
		"./memlock":   {"github.com/"},
		"./redislock": {redsync, mysql, zk},
		"./redlock":   {mysql, zk},
		"./mysqllock": {redis, zk},
		"./zklock":    {redis, mysql},
	} {
		dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", packagePath).Output()
		require.NoError(t, err)
		for _, name := range append(forbiddenImports, "gin-gonic", "gorm.io", "seckill/internal") {
			assert.NotContains(t, string(dependencies), name, packagePath)
		}
	}
	dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../cmd/seckill").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(dependencies), "rueidis", "the service imports a benchmark-only dependency")
}
