package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/locking"
)

func TestAuditPassesDuringASale(t *testing.T) {
	runInParallel(t)
	env := newFullEnv(t)
	service := env.deploy(batchedConfig(locking.MySQL))
	service.createItem("item", 1e9, "")
	load := env.newLoadGenerator(service.cluster, "item", 0)
	responses := env.runLoadDuring(load, func() {
		for range 20 {
			require.True(t, service.call(0, "GET /v1/items/item/audit", "").OK)
		}
	})
	env.retryAndAudit(load, responses)
}

func TestImportThenAudit(t *testing.T) {
	runInParallel(t)
	directory := t.TempDir()
	run := func(args ...string) serverstest.CommandResult {
		return runCommand(t, append([]string{"SECKILL_DATA_DIR=" + directory, "seckill"}, args...)...)
	}
	runImport := func(content string, flags ...string) serverstest.CommandResult {
		file := filepath.Join(t.TempDir(), "items.csv")
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		return run(append([]string{"items", "import", file, "--timezone", "Asia/Shanghai"}, flags...)...)
	}
	for content, expected := range map[string]string{
		"sku,stock\na,1\nb,-1":                    "line 3: stock must be a whole number from 0",
		"sku,stock\na,1\nA,2":                     `line 3: sku "A" is on line 2 too`,
		"sku,stock\na,1\nTotal,2":                 "line 3: sku \"Total\" looks like a sum",
		"sku,stock,starts_at\na,1,1/2/2027 10:00": "--date-order",
	} {
		result := runImport(content)
		assert.Equal(t, exitFailed, result.ExitCode)
		assert.Contains(t, result.Stderr, expected)
	}
	assert.Equal(t, exitUsage, runImport("sku,stock\na,1", "--column", "price=stock").ExitCode)
	const export = "Artikel;Qty;Sale\na;1;1\n;2;0"
	result := runImport(export, "--column", "sku=Artikel", "--skip-invalid", "--dry-run")
	assert.Regexp(t, `(?s)^Would create 1 items.*Sales: "1" .*--column sale=.*sku from "Artikel", `+
		`stock from "Qty".*leave out 1 wrong rows:\nline 3: sku is empty`, result.Stdout)
	result = runImport(export, "--column", "sku=Artikel", "--column", "sale=", "--skip-invalid", "--dry-run")
	assert.NotContains(t, result.Stdout, "Sales")
	result = run("audit")
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Contains(t, result.Stderr, "there is no shop")
	requireEmptyDirectory(t, directory)

	result = runImport("Autumn drop;;;\n\nSKU;Qty;Price;Starts at\na;1 200;9,90;2027-03-01 10:00\nb;5;;\n")
	assert.Contains(t, result.Stdout, "Created 2 items")
	assert.Contains(t, result.Stdout, `Ignored columns: "Price"`)
	result = runImport("sku,stock,starts_at\na,1200,2027-03-01T02:00:00Z\nb,9,\nc,1,")
	assert.Regexp(t, `Created 1 items .* 2 existed already .*\nThe file differs from 1 of those: "b"\.`, result.Stdout)
	assert.Contains(t, runImport("sku,stock\nb,9", "--update", "--dry-run").Stdout, "Would update 1")
	assert.Contains(t, runImport("sku,stock\nb,5\nc,7", "--update").Stdout,
		"Updated 1, and set the stock of 1 of those. 1 match")
	assert.Contains(t, run("audit").Stdout, "All 3 items")

	err := serverstest.Database{File: filepath.Join(directory, "seckill.db")}.Exec(t,
		"UPDATE seckill_items SET available = 4, sold = 1 WHERE total = 5")
	require.NoError(t, err)
	result = run("audit")
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Equal(t, "b: sold is 1, but confirmed orders have 0\n", result.Stdout)

	runImport("sku,stock,sale\nd,3,Autumn")
	assert.NotContains(t, run("audit").Stdout, "Autumn")
	err = serverstest.Database{File: filepath.Join(directory, "seckill.db")}.Exec(t,
		"UPDATE seckill_items SET available = total, sold = 0, sale = NULL")
	require.NoError(t, err)
	result = run("audit")
	assert.Equal(t, exitFailed, result.ExitCode)
	assert.Equal(t, "sale Autumn: items is 1, but 0 are in it\nsale Autumn: available is 3, but its items have 0\n",
		result.Stdout)
}
