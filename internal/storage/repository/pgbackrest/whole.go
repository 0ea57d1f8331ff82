package pgbackrest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	// maxInMemory is the size of the largest file that waits for its checksum in memory.
	maxInMemory = 16 << 20
	// pieceSize is how much is handed on at a time.
	pieceSize = 1 << 20
)

// wholeFile is stored as one stream, with one checksum.
type wholeFile struct {
	storedFile

	mu sync.Mutex
	// current is nil unless a Fetch is under way.
	current *unpacking
}

func (f *wholeFile) framing() framing {
	return framing{f.tree.compression, f.tree.cipher.Pass, f.entry.Bundle != 0 && f.tree.backup.BundleRaw}
}

// Fetch implements repository.File.
func (f *wholeFile) Fetch(ctx context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	var err error
	switch {
	case len(spans) == 0:
	case f.tree.compression == "" && f.Size() > maxInMemory && spans[0].Length < f.Size():
		err = f.fetchRanges(ctx, spans, put)
	default:
		err = f.fetchAll(ctx, spans, put)
	}
	return f.damaged(f.stored().Object, err)
}

// unpack writes the file, and succeeds only if it has passed its checksum.
func (f *wholeFile) unpack(ctx context.Context, to io.Writer) error {
	stored := f.stored()
	body, err := f.tree.stanza.store.Read(ctx, stored.Object, stored.Offset, stored.Length)
	if err != nil {
		return err
	}
	defer body.Close() //nolint:errcheck // Nothing was written.
	plain := f.framing().open(interruptible{ctx, body})
	defer plain.Close() //nolint:errcheck // It cannot fail.
	n, err := io.Copy(to, checkSHA1(plain, f.entry.Checksum, f.Size()))
	if err == nil && n != f.Size() {
		return sqlstate.Corrupt("it has %d bytes, not %d", n, f.Size())
	}
	return err
}

// interruptible ends a long read of a store that does not watch the context itself.
type interruptible struct {
	ctx    context.Context
	stored io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.stored.Read(p)
}

// unpacking is a file's bytes, for all the calls of Fetch that overlap in time. It waits for its checksum in memory or on disk.
type unpacking struct {
	// users is under the file's lock.
	users int
	once  sync.Once
	plain io.ReaderAt
	err   error
}

func (f *wholeFile) join() *unpacking {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current == nil {
		f.current = new(unpacking)
	}
	f.current.users++
	return f.current
}

func (f *wholeFile) leave(u *unpacking) {
	f.mu.Lock()
	defer f.mu.Unlock()
	u.users--
	if u.users > 0 {
		return
	}
	f.current = nil
	if file, ok := u.plain.(*os.File); ok {
		_ = file.Close() // It has no name, and is gone with this.
	}
}

// fetchAll gives all of the file to the caller that unpacks it, and their spans to those who come meanwhile.
func (f *wholeFile) fetchAll(ctx context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	u := f.join()
	defer f.leave(u)
	u.once.Do(func() {
		spans = []repository.Span{{Length: f.Size()}}
		u.plain, u.err = f.hold(ctx)
	})
	if u.err != nil {
		return u.err
	}
	buffer := make([]byte, min(f.Size(), pieceSize))
	for _, piece := range pieces(spans) {
		data := buffer[:piece.Length]
		if _, err := u.plain.ReadAt(data, piece.Offset); err != nil {
			return err
		}
		if err := cmp.Or(put(piece.Offset, data), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// hold may return a file that is to be closed along with an error.
func (f *wholeFile) hold(ctx context.Context) (io.ReaderAt, error) {
	if f.Size() <= maxInMemory {
		plain := bytes.NewBuffer(make([]byte, 0, f.Size()+bytes.MinRead))
		err := f.unpack(ctx, plain)
		return bytes.NewReader(plain.Bytes()), err
	}
	plain, err := f.tree.stanza.tempFile()
	if err != nil {
		return nil, err
	}
	err = f.unpack(ctx, plain)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = sqlstate.Errorf(sqlstate.DiskFull, "could not unpack %q to a temporary file: %v", f.name, cause.Err).
			WithHint("Make room, or choose another disk with " + optionname.TempDir + ".")
	}
	return plain, err
}

func pieces(spans []repository.Span) (cut []repository.Span) {
	for _, span := range spans {
		for at := span.Offset; at < span.End(); at += pieceSize {
			cut = append(cut, repository.Span{Offset: at, Length: min(span.End()-at, pieceSize)})
		}
	}
	return cut
}

// fetchRanges reads parts of a file that is not compressed. Its one checksum cannot vouch for them.
func (f *wholeFile) fetchRanges(ctx context.Context, spans []repository.Span, put func(int64, []byte) error) error {
	store, stored, framing := f.tree.stanza.store, f.stored(), f.framing()
	if framing.passphrase == "" {
		return repository.Stored{Store: store, Extent: stored}.Fetch(ctx, spans, put)
	}
	header, err := blob.ReadAll(ctx, store, stored.Object, stored.Offset, int64(framing.headerSize()))
	if err != nil {
		return err
	}
	key, firstIV, err := framing.readKey(bytes.NewReader(header))
	if err != nil {
		return err
	}
	// In CBC, the block before any other serves as its IV.
	spans = pieces(spans)
	extents := make([]repository.Extent, len(spans))
	for i, span := range spans {
		lead := min(span.Offset, aes.BlockSize)
		padded := (span.Length + aes.BlockSize - 1) &^ (aes.BlockSize - 1)
		start := stored.Offset + int64(len(header)) + span.Offset
		extents[i] = repository.Extent{Object: stored.Object, Span: repository.Span{Offset: start - lead, Length: lead + padded}}
	}
	return repository.ReadExtents(ctx, store, extents, func(i int, data []byte) error {
		iv := firstIV
		if spans[i].Offset > 0 {
			iv, data = data[:aes.BlockSize], data[aes.BlockSize:]
		}
		plain := make([]byte, len(data))
		cipher.NewCBCDecrypter(key, iv).CryptBlocks(plain, data)
		return put(spans[i].Offset, plain[:spans[i].Length])
	})
}
