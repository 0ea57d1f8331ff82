// Package compressed reads the streams that pg_basebackup, pg_receivewal and
// archive commands write. It goes by their first bytes, since names vary.
package compressed

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxWindow is the most history that zstd's long mode keeps, which bounds a decoder's memory.
const maxWindow = 1 << 27

var formats = []struct {
	magic string
	open  func(io.Reader) (io.Reader, error)
}{
	{"\x1f\x8b\x08", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"\x04\x22\x4d\x18", func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
	{"\x28\xb5\x2f\xfd", openZstd},
	// pzstd starts with a frame that decoders skip.
	{"\x50\x2a\x4d\x18", openZstd},
}

// openZstd starts no goroutine, so its reader needs no closing and may be given mapped bytes.
func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

// Detect returns the function that decodes a file which starts with the given
// bytes, or nil if they are not those of gzip, lz4 or zstd.
func Detect(start []byte) func(io.Reader) (io.Reader, error) {
	for _, format := range formats {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return format.open
		}
	}
	return nil
}
