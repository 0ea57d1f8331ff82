package walg

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/crypto/chacha20"
	"golang.org/x/crypto/poly1305" //nolint:staticcheck // The format puts it together with ChaCha20 in a way of its own.
)

// These are libsodium's crypto_secretstream_xchacha20poly1305, in the chunks that WAL-G writes.
const (
	streamHeaderSize = 24
	// A chunk is a byte for its tag, up to 8192 of data, and a MAC.
	chunkOverhead = 1 + poly1305.TagSize
	chunkSize     = 8192 + chunkOverhead
	tagMessage    = 0
	tagFinal      = 3
	// counterSize is the part of the nonce that counts chunks. The rest depends on all earlier MACs.
	counterSize = 4
	chachaBlock = 64
)

var errForged = errors.New("it fails libsodium's check")

// secretStream gives no byte of a chunk before its MAC has passed.
type secretStream struct {
	stored io.Reader
	key    []byte
	nonce  [chacha20.NonceSize]byte
	chunk  [chunkSize]byte
	// plain is what is left of the last chunk, and err what follows it.
	plain []byte
	err   error
}

// fitsKey reports whether a file's first bytes, which must include a whole chunk or all of it, were encrypted with a key.
func fitsKey(start, key []byte) bool {
	s, err := newSecretStream(bytes.NewReader(start), key)
	if err != nil {
		return false
	}
	err = s.next()
	return err == nil || errors.Is(err, io.EOF)
}

func newSecretStream(stored io.Reader, key []byte) (s *secretStream, err error) {
	var header [streamHeaderSize]byte
	if _, err := io.ReadFull(stored, header[:]); err != nil {
		return nil, err
	}
	s = &secretStream{stored: stored, nonce: [chacha20.NonceSize]byte{1}}
	copy(s.nonce[counterSize:], header[16:])
	s.key, err = chacha20.HChaCha20(key, header[:16])
	return s, err
}

func (s *secretStream) Read(into []byte) (int, error) {
	for len(s.plain) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.err = s.next()
	}
	n := copy(into, s.plain)
	s.plain = s.plain[n:]
	return n, nil
}

// next decrypts a chunk, and returns io.EOF only with the final one.
func (s *secretStream) next() error {
	n, err := io.ReadFull(s.stored, s.chunk[:])
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if n < chunkOverhead {
		return io.ErrUnexpectedEOF
	}
	storedTag, data, mac := s.chunk[0], s.chunk[1:n-poly1305.TagSize], s.chunk[n-poly1305.TagSize:n]
	cipher, err := chacha20.NewUnauthenticatedCipher(s.key, s.nonce[:])
	if err != nil {
		return err
	}
	// The key stream's first block gives the MAC's key, and its second hides the tag.
	var front [2 * chachaBlock]byte
	cipher.XORKeyStream(front[:], front[:])
	tag := front[chachaBlock] ^ storedTag
	front[chachaBlock] = storedTag
	if !isAuthentic((*[32]byte)(front[:]), front[chachaBlock:], data, mac) || tag != tagMessage && tag != tagFinal {
		return errForged
	}
	cipher.XORKeyStream(data, data)
	s.plain = data
	if tag == tagFinal {
		return io.EOF
	}
	binary.LittleEndian.PutUint32(s.nonce[:], binary.LittleEndian.Uint32(s.nonce[:])+1)
	subtle.XORBytes(s.nonce[counterSize:], s.nonce[counterSize:], mac)
	return nil
}

func isAuthentic(key *[32]byte, tagBlock, data, mac []byte) bool {
	// libsodium pads by the data's remainder, not up to a multiple of 16. Then come the lengths of the additional data and of the rest.
	trailer := make([]byte, len(data)%16+8, 32)
	trailer = binary.LittleEndian.AppendUint64(trailer, uint64(len(tagBlock)+len(data)))
	digest := poly1305.New(key)
	for _, piece := range [][]byte{tagBlock, data, trailer} {
		_, _ = digest.Write(piece) // It never fails.
	}
	return digest.Verify(mac)
}
