package blob

import (
	"context"
	"io"
	"iter"
	"sync/atomic"
)

// Traffic is what has been asked of a store so far.
type Traffic struct {
	// Requests counts listings, Stats and Reads. Bytes counts what the Reads have given.
	Requests, Bytes atomic.Int64
}

// Count returns a store that counts what it passes on to another.
func Count(store Store) (Store, *Traffic) {
	traffic := new(Traffic)
	return counted{store, traffic}, traffic
}

type counted struct {
	Store
	traffic *Traffic
}

func (c counted) List(ctx context.Context, folder, after string) iter.Seq2[Object, error] {
	c.traffic.Requests.Add(1)
	return c.Store.List(ctx, folder, after)
}

func (c counted) Stat(ctx context.Context, key string) (Object, error) {
	c.traffic.Requests.Add(1)
	return c.Store.Stat(ctx, key)
}

func (c counted) Read(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error) {
	c.traffic.Requests.Add(1)
	body, err := c.Store.Read(ctx, object, offset, length)
	if err != nil {
		return nil, err
	}
	return countedBody{body, c.traffic}, nil
}

type countedBody struct {
	io.ReadCloser
	traffic *Traffic
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.traffic.Bytes.Add(int64(n))
	return n, err
}
