package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const maxSecretBytes = 64 << 10

// secretVariables are the settings that can hold a password, a key or a token.
var secretVariables = []string{
	"SECKILL_API_KEY", "SECKILL_ADMIN_KEY", "SECKILL_METRICS_KEY",
	"SECKILL_MYSQL_DSN", "SECKILL_REDIS_URL", "SECKILL_REDLOCK_URLS",
	"SECKILL_WEBHOOK_URL", "SECKILL_WEBHOOK_SECRET", "SECKILL_SMS_URL", "SECKILL_SMS_TOKEN",
}

// resolveSecretFile is a kong resolver. For a flag whose variable X is in secretVariables, it returns the contents of
// the file that X_FILE names. The secret never enters the environment, so the child of `lock run` does not inherit it.
func resolveSecretFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if len(flag.Envs) == 0 || !slices.Contains(secretVariables, flag.Envs[0]) {
		return nil, nil
	}
	variable := flag.Envs[0]
	path := os.Getenv(variable + "_FILE")
	if path == "" {
		return nil, nil
	}
	if os.Getenv(variable) != "" {
		return nil, fmt.Errorf("both %[1]s and %[1]s_FILE are set; keep one", variable)
	}
	secret, err := readSecret(path)
	// The error omits path, which may be the secret itself, assigned to the wrong variable.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot be read: %w", pathErr.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("the file that %s_FILE names %w", variable, err)
	}
	return secret, nil
}

func readSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	contents, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	secret := strings.TrimSpace(string(contents))
	switch {
	case err != nil:
		return "", err
	case len(contents) > maxSecretBytes:
		return "", fmt.Errorf("has more than %d bytes", maxSecretBytes)
	case secret == "":
		return "", errors.New("is empty")
	case strings.Contains(secret, "\n"):
		return "", errors.New("has several lines; give a list on one line, with commas")
	default:
		return secret, nil
	}
}
