package blob

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/semaphore"
)

const (
	// sftpChunk is asked for at once, in packets side by side. It is as much as SSH's window lets be in flight.
	sftpChunk      = 2 << 20
	sftpAccessHint = "Check the user's name, the keys in ~/.ssh or the agent, and that the user may read the files."
)

// sftpService shares one connection among all calls, and makes another when it is lost.
type sftpService struct {
	login    sshLogin
	received *atomic.Int64
	// dialing lets one call connect, while the others wait in a way that can be cancelled.
	dialing *semaphore.Weighted
	session atomic.Pointer[sftpSession]
}

type sftpSession struct {
	conn   *ssh.Client
	client *sftp.Client
}

func (r *remote) openSFTP(authority string, settings SFTPSettings) error {
	login, err := newSSHLogin(authority, settings)
	r.service = &sftpService{login: login, received: &r.received, dialing: semaphore.NewWeighted(1)}
	r.accessHint, r.secrets = sftpAccessHint, []string{login.password}
	return err
}

func (s *sftpService) close() { s.drop(s.session.Load()) }

func (s *sftpService) drop(session *sftpSession) {
	if session != nil && s.session.CompareAndSwap(session, nil) {
		_ = session.conn.Close() // It may be broken already.
	}
}

func (s *sftpService) connect(ctx context.Context) (*sftpSession, error) {
	if err := s.dialing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.dialing.Release(1)
	if session := s.session.Load(); session != nil {
		return session, nil
	}
	conn, err := s.login.dial(ctx, s.received)
	if err != nil {
		return nil, err
	}
	client, err := await(ctx, func() (*sftp.Client, error) { return sftp.NewClient(conn) })
	if err != nil {
		_ = conn.Close() // Nothing was written.
		return nil, err
	}
	session := &sftpSession{conn, client}
	s.session.Store(session)
	return session, nil
}

// onSession runs a call that cannot be interrupted, and drops the connection if that is what failed.
func onSession[T any](ctx context.Context, s *sftpService, session *sftpSession, call func() (T, error)) (T, error) {
	result, err := await(ctx, call)
	status, isStatus := errors.AsType[*sftp.StatusError](err)
	_, isFailure := errors.AsType[*failure](err)
	switch {
	case err == nil:
	case errors.Is(err, fs.ErrNotExist):
		err = &failure{kind: missing}
	case errors.Is(err, fs.ErrPermission):
		err = &failure{kind: denied, reason: "the user may not read it"}
	case isStatus:
		err = &failure{reason: status.Error()}
	case is(err, unreachable) || !isFailure && ctx.Err() == nil:
		s.drop(session)
	}
	return result, err
}

// list gives the whole folder as one page, since SFTP has no order.
func (s *sftpService) list(ctx context.Context, prefix, after, _ string) (page, error) {
	session, err := s.connect(ctx)
	if err != nil {
		return page{}, err
	}
	folder := "/" + strings.TrimSuffix(prefix, "/")
	p, err := onSession(ctx, s, session, func() (p page, err error) {
		entries, err := session.client.ReadDirContext(ctx, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && session.has(folder, fs.FileMode.IsRegular) {
			return p, fs.ErrNotExist
		}
		if err != nil {
			return p, err
		}
		for _, info := range entries {
			key := prefix + info.Name()
			if info.Mode()&fs.ModeSymlink == 0 || key <= after {
				p.objects = append(p.objects, objectOf(key, info))
				continue
			}
			target, err := session.client.Stat("/" + key)
			switch {
			case err == nil:
				p.objects = append(p.objects, objectOf(key, target))
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
				// It is still listed, and fails when it is read.
				p.objects = append(p.objects, Object{Key: key})
			default:
				return p, err
			}
		}
		return p, nil
	})
	if is(err, missing) {
		return page{}, nil
	}
	return p, err
}

// has reports whether a name is of some kind. Servers differ in their errors for opening the wrong one.
func (s *sftpSession) has(name string, isKind func(fs.FileMode) bool) bool {
	info, err := s.client.Stat(name)
	return err == nil && isKind(info.Mode())
}

func (s *sftpService) stat(ctx context.Context, key string) (Object, error) {
	session, err := s.connect(ctx)
	if err != nil {
		return Object{}, err
	}
	return onSession(ctx, s, session, func() (Object, error) {
		info, err := session.client.Stat("/" + key)
		return regularFile(key, info, err)
	})
}

func (s *sftpService) get(ctx context.Context, object Object, offset, length int64) (part, error) {
	session, err := s.connect(ctx)
	if err != nil {
		return part{}, err
	}
	return onSession(ctx, s, session, func() (part, error) {
		file, err := session.client.Open("/" + object.Key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && session.has("/"+object.Key, fs.FileMode.IsDir) {
			return part{}, fs.ErrNotExist
		}
		if err != nil {
			return part{}, err
		}
		closeWhenDone(ctx, file)
		b := &sftpBody{ctx: ctx, service: s, session: session, file: file, object: object, offset: offset}
		now, err := b.measure(length)
		return part{body: io.NopCloser(b), offset: offset, size: now.Size, version: now.Version}, err
	})
}

// sftpBody is a range of a file, which may be cut or overwritten while it is open.
type sftpBody struct {
	ctx     context.Context
	service *sftpService
	session *sftpSession
	file    *sftp.File
	object  Object
	// offset is that of the next chunk.
	offset, end    int64
	buffer, unread []byte
}

// measure checks that the file has the next length bytes, and sets end.
func (b *sftpBody) measure(length int64) (Object, error) {
	info, err := b.file.Stat()
	now, err := regularFile(b.object.Key, info, err)
	if err != nil {
		return now, err
	}
	end, f := checkExtent(b.object, now, b.offset, length)
	if f != nil {
		return now, f
	}
	b.end = end
	return now, nil
}

// Read is not called again after an error, when a call may still be filling the buffer.
func (b *sftpBody) Read(p []byte) (n int, err error) {
	if len(b.unread) == 0 {
		b.unread, err = onSession(b.ctx, b.service, b.session, b.nextChunk)
	}
	n = copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, err
}

func (b *sftpBody) nextChunk() ([]byte, error) {
	left := b.end - b.offset
	if b.buffer == nil {
		b.buffer = make([]byte, min(left, sftpChunk))
	}
	n, err := b.file.ReadAt(b.buffer[:min(left, sftpChunk)], b.offset)
	// A server may answer with less than was asked for, which the library takes for the end.
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	if err != nil || int64(n) == left && b.object.Version != "" {
		_, stale := b.measure(left)
		err = cmp.Or(stale, err)
	}
	if err != nil {
		return nil, err
	}
	b.offset += int64(n)
	return b.buffer[:n], nil
}
