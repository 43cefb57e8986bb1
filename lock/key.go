package lock

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// MaxKeyLength is the longest key, in bytes, that every back end can store.
const MaxKeyLength = 512

// Key joins name and parts into a key, such as "order:42". Different arguments give different keys, whatever the
// parts contain. A key that would reach [MaxKeyLength] is truncated and ends in a hash.
func Key(name string, parts ...string) string {
	var builder strings.Builder
	writeEscapedPart(&builder, name)
	for _, part := range parts {
		builder.WriteByte(':')
		writeEscapedPart(&builder, part)
	}
	key := builder.String()
	if len(key) < MaxKeyLength {
		return key
	}
	// Only hashed keys have exactly MaxKeyLength bytes, so a hashed key cannot equal an unhashed one.
	digest := sha256.Sum256([]byte(key))
	suffix := hex.EncodeToString(digest[:])
	return key[:MaxKeyLength-len(suffix)] + suffix
}

// writeEscapedPart appends part to builder, with a backslash before each colon and backslash.
func writeEscapedPart(builder *strings.Builder, part string) {
	for _, char := range []byte(part) {
		if char == ':' || char == '\\' {
			builder.WriteByte('\\')
		}
		builder.WriteByte(char)
	}
}

func validateKey(key string) error {
	switch {
	case key == "":
		return errors.New("the key is empty")
	case len(key) > MaxKeyLength:
		return fmt.Errorf("the key has %d bytes; the limit is %d", len(key), MaxKeyLength)
	}
	return nil
}
