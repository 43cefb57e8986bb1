package stock

import "crypto/sha256"

// A Digest is a hash of a request, which is compared with that of a retry.
// Digests are stored, so the text that is hashed must not change.
type Digest [16]byte

// NewDigest hashes text.
func NewDigest(text string) Digest {
	sum := sha256.Sum256([]byte(text))
	return Digest(sum[:len(Digest{})])
}
