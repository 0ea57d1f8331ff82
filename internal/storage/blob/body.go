package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
)

// unknownSize is that of an object whose server did not say.
const unknownSize = -1

// part is a service's answer to a get.
type part struct {
	body io.ReadCloser
	// offset is where the body starts in the object. The size and version are the whole object's.
	offset, size int64
	version      string
}

func (r *remote) Read(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error) {
	if _, f := checkExtent(Object{}, Object{Size: math.MaxInt64}, offset, length); f != nil {
		return nil, r.explain(object.Key, f)
	}
	b := &body{remote: r, ctx: ctx, object: object, offset: offset, left: length, size: unknownSize}
	if err := b.connect(); err != nil {
		return nil, err
	}
	return b, nil
}

// body is a range of an object. If an answer breaks or stalls, it asks for the rest of the same version.
type body struct {
	remote *remote
	ctx    context.Context
	// object has the version of the first answer, and size is that answer's.
	object Object
	size   int64
	// left is ToEnd only before the first answer.
	offset, left int64
	// failures counts those since the last byte.
	failures int
	// stream is nil between attempts.
	stream  io.ReadCloser
	attempt attempt
	err     error
}

func (b *body) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && b.err == nil {
		switch {
		case b.left == 0:
			b.err = io.EOF
		case b.ctx.Err() != nil:
			b.err = context.Cause(b.ctx)
		case b.stream == nil:
			b.err = b.connect()
		default:
			n, b.err = b.receive(p[:min(int64(len(p)), b.left)])
		}
	}
	return n, b.err
}

func (b *body) Close() error {
	b.disconnect()
	b.err = fs.ErrClosed
	return nil
}

// receive returns an error only if it is the last word.
func (b *body) receive(p []byte) (n int, err error) {
	err = b.attempt.watch(func() (err error) {
		n, err = b.stream.Read(p)
		return err
	})
	b.offset += int64(n)
	b.left -= int64(n)
	if n > 0 {
		b.failures = 0
	}
	if b.left == 0 {
		b.disconnect()
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return n, b.recover(err)
	}
	return n, nil
}

// recover ends a failed attempt, and returns nil when it is time for another.
func (b *body) recover(err error) error {
	b.disconnect()
	b.failures++
	if is(err, missing) && b.size != unknownSize {
		err = &failure{kind: changed}
	}
	return b.remote.pause(b.ctx, b.object.Key, err, b.failures)
}

func (b *body) disconnect() {
	if b.stream != nil {
		_ = b.stream.Close() // Nothing was written.
		b.stream = nil
	}
	b.attempt.cancel(nil)
}

func (b *body) connect() error {
	for {
		b.attempt = b.remote.newAttempt(b.ctx)
		err := b.attempt.watch(b.request)
		if err == nil {
			return nil
		}
		if err = b.recover(err); err != nil {
			return err
		}
	}
}

func (b *body) request() error {
	if b.object.Key == "" {
		return &failure{kind: missing}
	}
	if b.left == 0 {
		return b.measure()
	}
	answer, err := b.remote.service.get(b.attempt.ctx, b.object, b.offset, b.left)
	// HTTP has no empty range, so the rest of an object may be refused for being nothing.
	if is(err, tooShort) {
		err = b.measure()
		if err == nil && b.left > 0 {
			return &failure{kind: rangeIgnored}
		}
		return err
	}
	if err != nil {
		return err
	}
	b.stream = answer.body
	if answer.offset != b.offset {
		return &failure{kind: rangeIgnored}
	}
	if answer.size == unknownSize {
		now, err := b.remote.service.stat(b.attempt.ctx, b.object.Key)
		if err != nil {
			return err
		}
		if now.Version != answer.version && answer.version != "" {
			return &failure{kind: changed}
		}
		return b.accept(now)
	}
	return b.accept(Object{Size: answer.size, Version: answer.version})
}

func (b *body) measure() error {
	now, err := b.remote.service.stat(b.attempt.ctx, b.object.Key)
	if err != nil {
		return err
	}
	return b.accept(now)
}

// accept compares versions itself, since not every server honors a condition.
func (b *body) accept(now Object) error {
	if b.size != unknownSize && b.size != now.Size {
		return &failure{kind: changed}
	}
	end, f := checkExtent(b.object, now, b.offset, b.left)
	if f != nil {
		return f
	}
	if now.Version != "" {
		b.object.Version = now.Version
	}
	b.size, b.left = now.Size, end-b.offset
	return nil
}
