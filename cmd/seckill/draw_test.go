package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/proof"
)

func TestDrawVerifyNamesTheFileThatDoesNotPass(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tickets.csv")
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("A,0,1,cap\n")))

	require.NoError(t, os.WriteFile(file, []byte(proof.FileHeader+"A,0,1,cap,,no\n"), 0o600))
	sealed := execute(t, "seckill", "draw", "verify", file, "--digest", digest)
	assert.Zero(t, sealed.ExitCode, sealed)
	assert.Contains(t, sealed.Stdout, "are the ones that were sealed.")

	require.NoError(t, os.WriteFile(file, []byte(proof.FileHeader+"A,9,1,cap,,no\n"), 0o600))
	tampered := execute(t, "seckill", "draw", "verify", file, "--digest", digest)
	assert.Equal(t, exitFailed, tampered.ExitCode)
	assert.Contains(t, tampered.Stderr, "seckill: "+file+" does not pass: ")
	assert.Empty(t, tampered.Stdout)
}
