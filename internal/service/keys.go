package service

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"example.com/seckill/internal/access"
	"example.com/seckill/internal/settings"
)

// minKeyLength is the minimum length of a key, in characters, if the instance listens on a non-loopback address.
const minKeyLength = 16

const keyAdvice = "set it to a long random secret, such as the output of `openssl rand -hex 24`"

// A keySetting is the setting of the API key or the admin key. If value is empty, a key is generated.
type keySetting struct {
	variable string
	value    string
	// file is the path that stores a generated key.
	file string
}

// loadSecrets returns the secrets from the settings, and generates an API key or admin key that is not set.
func (s *Settings) loadSecrets() (access.ConfiguredSecrets, error) {
	apiKeys, err := s.loadKeys(s.getAPIKeySetting())
	if err != nil {
		return access.ConfiguredSecrets{}, err
	}
	adminKeys, err := s.loadKeys(s.getAdminKeySetting())
	if err != nil {
		return access.ConfiguredSecrets{}, err
	}
	return access.ConfiguredSecrets{API: apiKeys, Admin: adminKeys, Metrics: settings.SplitList(s.MetricsKey)}, nil
}

func (s *Settings) loadKeys(setting keySetting) ([]string, error) {
	if !setting.isGenerated() {
		return settings.SplitList(setting.value), nil
	}
	keys, err := setting.loadOrGenerate()
	if err != nil {
		return nil, err
	}
	return keys, settings.WrapError(s.checkKeyLengths(setting.file, keys)) // the file may have been edited
}

func (s *Settings) checkKeys() error {
	err := s.checkKeyLengths("SECKILL_METRICS_KEY", settings.SplitList(s.MetricsKey))
	for _, key := range []keySetting{s.getAPIKeySetting(), s.getAdminKeySetting()} {
		if !s.IsEmbedded() && key.isGenerated() {
			const format = "%s is not set, and with MySQL no key is generated: %s"
			err = errors.Join(err, fmt.Errorf(format, key.variable, keyAdvice))
		}
		err = errors.Join(err, s.checkKeyLengths(key.variable, settings.SplitList(key.value)))
	}
	return err
}

// checkKeyLengths enforces minKeyLength. source is the variable or file that keys came from, for the error message.
func (s *Settings) checkKeyLengths(source string, keys []string) error {
	for _, addr := range []string{s.Addr, s.OpsAddr} {
		for _, key := range keys {
			if addr != "" && !isLoopback(addr) && utf8.RuneCountInString(key) < minKeyLength {
				return fmt.Errorf("%s has a key of under %d characters, and other machines can reach %s: %s",
					source, minKeyLength, addr, keyAdvice)
			}
		}
	}
	return nil
}

func (s *Settings) getAPIKeySetting() keySetting {
	return keySetting{variable: "SECKILL_API_KEY", value: s.APIKey, file: filepath.Join(s.Dir(), "api.key")}
}

func (s *Settings) getAdminKeySetting() keySetting {
	return keySetting{variable: "SECKILL_ADMIN_KEY", value: s.AdminKey, file: filepath.Join(s.Dir(), "admin.key")}
}

func (k keySetting) isGenerated() bool { return len(settings.SplitList(k.value)) == 0 }

// loadOrGenerate returns the keys in k.file. If the file is missing or empty, it generates a key and writes it there.
func (k keySetting) loadOrGenerate() ([]string, error) {
	// The lock makes instances that start concurrently use the same key.
	fileLock := flock.New(filepath.Join(filepath.Dir(k.file), "keys.lock"))
	defer func() { _ = fileLock.Close() }()
	if err := fileLock.Lock(); err != nil {
		return nil, err
	}
	stored, err := os.ReadFile(k.file)
	if keys := settings.SplitList(string(stored)); len(keys) > 0 {
		return keys, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the generated %s: %w", k.variable, err)
	}
	key := rand.Text()
	return []string{key}, os.WriteFile(k.file, []byte(key+"\n"), 0o600)
}
