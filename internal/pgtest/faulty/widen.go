package faulty

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// widen makes the answer for a range look like one for the whole object. The request's Range is signed, and cannot
// be dropped, so filler stands for the other bytes: a client that takes it for the object's gets a wrong result.
func widen(header http.Header, body io.Reader) (whole io.Reader, size int64) {
	var first, last int64
	if _, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		panic(http.ErrAbortHandler)
	}
	header.Del("Content-Range")
	header.Set("Content-Length", strconv.FormatInt(size, 10))
	return io.MultiReader(io.LimitReader(filler{}, first), body, io.LimitReader(filler{}, size-last-1)), size
}

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = '?'
	}
	return len(p), nil
}
