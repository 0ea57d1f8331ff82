// Package compressed reads the streams that pg_basebackup, pg_receivewal and
// archive commands write. It goes by their first bytes, since names vary.
package compressed

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// Suffixes is a pattern for the endings that such files' names have, if they have any.
const Suffixes = `\.(?:gz|gzip|lz4|zst|zstd|bz2|bzip2|xz|lzma|snappy|sz|br|brotli)`

// maxWindow is the most history that zstd's long mode keeps, which bounds a decoder's memory.
const maxWindow = 1 << 27

// Decoder opens a stream. None starts a goroutine, so its reader needs no closing and may be given mapped bytes.
type Decoder func(io.Reader) (io.Reader, error)

var formats = []struct {
	magic string
	open  Decoder
}{
	{"\x1f\x8b\x08", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"\x04\x22\x4d\x18", func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
	{"\x28\xb5\x2f\xfd", openZstd},
	// pzstd starts with a frame that decoders skip.
	{"\x50\x2a\x4d\x18", openZstd},
	{"BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{"\xfd7zXZ\x00", func(r io.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(r)) }},
	// lzma has no magic number. These are the usual properties, and the low bytes of any usual dictionary size.
	{"\x5d\x00\x00", openLZMA},
	{"\xff\x06\x00\x00sNaPpY", func(r io.Reader) (io.Reader, error) { return snappy.NewReader(r), nil }},
}

func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

func openLZMA(r io.Reader) (io.Reader, error) {
	return lzma.ReaderConfig{DictCap: maxWindow}.NewReader(bufio.NewReader(r))
}

// Detect returns the Decoder of a file that starts with the given bytes, or nil
// if they are not those of gzip, lz4, zstd, bzip2, xz, lzma or framed snappy.
func Detect(start []byte) Decoder {
	for _, format := range formats {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return format.open
		}
	}
	return nil
}

// ForFile is Detect for a file whose name says if it is brotli's.
func ForFile(name string, start []byte) Decoder {
	if strings.HasSuffix(name, ".br") || strings.HasSuffix(name, ".brotli") {
		return Brotli
	}
	return Detect(start)
}

// Brotli is a Decoder that Detect never returns. The format has no magic number, so only what comes out can show it.
func Brotli(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }
