package export

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is a method for the text formats, or "" for none.
type Compression string

// The methods.
const (
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
)

func (c Compression) extension() string { return map[Compression]string{Gzip: ".gz", Zstd: ".zst"}[c] }

// compressor makes each part of a file a stream of its own, so that workers compress side by side. Such streams read as one.
type compressor struct {
	stream interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	packed bytes.Buffer
}

// newCompressor returns nil for no method.
func newCompressor(method Compression) (*compressor, error) {
	switch method {
	case Gzip:
		return &compressor{stream: gzip.NewWriter(nil)}, nil
	case Zstd:
		stream, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		return &compressor{stream: stream}, err
	}
	return nil, nil
}

// pack returns bytes that live until the next call.
func (c *compressor) pack(text []byte) ([]byte, error) {
	if c == nil {
		return text, nil
	}
	c.packed.Reset()
	c.stream.Reset(&c.packed)
	if _, err := c.stream.Write(text); err != nil {
		return nil, err
	}
	err := c.stream.Close()
	return c.packed.Bytes(), err
}
