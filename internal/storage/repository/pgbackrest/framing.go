package pgbackrest

import (
	"compress/bzip2"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// compression is a compress-type, which is also the extension of what it has compressed. It is "" for none.
type compression string

func parseCompression(name string) (compression, error) {
	switch name {
	case "", "none":
		return "", nil
	case "gz", "zst", "lz4", "bz2":
		return compression(name), nil
	}
	return "", sqlstate.Errorf(sqlstate.FeatureNotSupported, "pgBackRest's compression %.20q is not supported", name).
		WithHint("pgsift reads gz, zst, lz4, bz2 and none. Use a newer pgsift, or restore the backup with pgBackRest.")
}

func (c compression) extension() string {
	if c == "" {
		return ""
	}
	return "." + string(c)
}

// framing says how bytes were stored: compressed first, and then encrypted.
type framing struct {
	compression compression
	// passphrase is "" without encryption.
	passphrase string
	// raw leaves out the cipher's magic, and makes gz a zlib stream.
	raw bool
}

// zstdDecoders spares each super block the allocation of a window. They start no goroutines, and so need no closing.
var zstdDecoders sync.Pool

// unpacker reads the original bytes. Whatever it cannot decode is reported as damage.
type unpacker struct {
	plain io.Reader
	err   error
}

// open returns a reader whose Close lets its decoder be used again, and leaves stored open.
func (f framing) open(stored io.Reader) io.ReadCloser {
	u := &unpacker{plain: stored}
	if f.passphrase != "" {
		u.plain, u.err = f.decrypt(stored)
	}
	if u.err == nil {
		u.plain, u.err = f.decompress(u.plain)
	}
	return u
}

func (f framing) decompress(packed io.Reader) (io.Reader, error) {
	switch f.compression {
	case "gz":
		if f.raw {
			return zlib.NewReader(packed)
		}
		return gzip.NewReader(packed)
	case "lz4":
		return lz4.NewReader(packed), nil
	case "bz2":
		return bzip2.NewReader(packed), nil
	case "zst":
		if decoder, ok := zstdDecoders.Get().(*zstd.Decoder); ok {
			return decoder, decoder.Reset(packed)
		}
		// No level keeps more history.
		const maxWindow = 1 << 27
		return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}
	return packed, nil
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.err != nil {
		return 0, damage(u.err)
	}
	n, err := u.plain.Read(p)
	if err == nil || err == io.EOF {
		return n, err
	}
	return n, damage(err)
}

func (u *unpacker) Close() error {
	if decoder, ok := u.plain.(*zstd.Decoder); ok && u.err == nil && decoder.Reset(nil) == nil {
		zstdDecoders.Put(decoder)
	}
	u.err = io.ErrClosedPipe
	return nil
}

// damage reports a decoder's error. What the store reported beneath the decoder passes through.
func damage(err error) error {
	_, reported := errors.AsType[*sqlstate.Error](err)
	switch {
	case reported, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return sqlstate.Corrupt("it is cut short")
	}
	return sqlstate.Corrupt("it cannot be unpacked: %v", err)
}

// checked is a reader that ends with an error, in place of io.EOF, unless its bytes have the given SHA-1.
type checked struct {
	plain io.Reader
	hash  hash.Hash
	want  string
}

// checkSHA1 reads at most limit bytes. What has more fails the checksum.
func checkSHA1(plain io.Reader, want string, limit int64) io.Reader {
	return &checked{io.LimitReader(plain, limit+1), sha1.New(), want}
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.plain.Read(p)
	c.hash.Write(p[:n])
	if err == io.EOF && hex.EncodeToString(c.hash.Sum(nil)) != c.want {
		return 0, sqlstate.Corrupt("it fails its checksum")
	}
	return n, err
}
