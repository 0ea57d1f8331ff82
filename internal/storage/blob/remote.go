package blob

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	defaultTimeout = 20 * time.Second
	maxAttempts    = 8
	// A store that has never answered is more likely misspelled than down.
	maxFirstAttempts = 3
	// The first pause before a retry is at most this part of the time-out.
	pausesPerTimeout = 100
)

// service is one vendor's protocol. Each call is one attempt, which ends when its context does. An error is
// a *failure, a *sqlstate.Error that is ready to show, or else the network's.
type service interface {
	// list returns a page of the keys that start with a prefix and have no further slash. It may leave out those up to after.
	list(ctx context.Context, prefix, after, token string) (page, error)
	stat(ctx context.Context, key string) (Object, error)
	// get asks for a range that is not empty. The caller checks what came.
	get(ctx context.Context, object Object, offset, length int64) (part, error)
	close()
}

// remote is the Store over every service. It does the waiting, retrying and checking.
type remote struct {
	service service
	// root is the URL that keys follow.
	root       string
	accessHint string
	// secrets are struck from messages, in case a server repeats one.
	secrets []string
	timeout time.Duration
	// received grows while a service is at work on calls that may take longer than the time-out.
	received atomic.Int64
	answered atomic.Bool
}

func (r *remote) URL(key string) string { return r.root + "/" + key }

func (r *remote) Close() error {
	r.service.close()
	return nil
}

func (r *remote) Stat(ctx context.Context, key string) (Object, error) {
	if key == "" {
		return Object{}, r.explain(key, &failure{kind: missing})
	}
	return retry(ctx, r, key, func(ctx context.Context) (Object, error) { return r.service.stat(ctx, key) })
}

// retry makes a call until it succeeds, or is not worth making again.
func retry[T any](ctx context.Context, r *remote, key string, call func(context.Context) (T, error)) (result T, err error) {
	for failures := 1; ctx.Err() == nil; failures++ {
		a := r.newAttempt(ctx)
		err = a.watch(func() (err error) {
			result, err = call(a.ctx)
			return err
		})
		a.cancel(nil)
		if err == nil {
			return result, nil
		}
		if err = r.pause(ctx, key, err, failures); err != nil {
			return result, err
		}
	}
	return result, context.Cause(ctx)
}

// pause waits before another attempt, with the exponential backoff and jitter that
// all three vendors ask for. If there is to be none, it returns the error to show.
func (r *remote) pause(ctx context.Context, key string, err error, failures int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if ready, ok := errors.AsType[*sqlstate.Error](err); ok {
		return ready
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = networkFailure(err)
	}
	if f.kind != unreachable {
		r.answered.Store(true)
	}
	if !f.isTransient() || failures >= maxAttempts || !r.answered.Load() && failures >= maxFirstAttempts {
		return r.explain(key, f)
	}
	backoff := rand.N(1 + r.timeout/pausesPerTimeout<<(failures-1))
	select {
	case <-time.After(max(backoff, min(f.retryAfter, r.timeout))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *remote) explain(key string, f *failure) error {
	shown := *f
	for _, secret := range r.secrets {
		if secret != "" {
			shown.reason = strings.ReplaceAll(shown.reason, secret, "***")
		}
	}
	return shown.explain(r.URL(key), r.accessHint)
}

// attempt is the lifetime of one request and its body.
type attempt struct {
	remote *remote
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (r *remote) newAttempt(ctx context.Context) attempt {
	ctx, cancel := context.WithCancelCause(ctx)
	return attempt{r, ctx, cancel}
}

// watch runs a step, and ends the attempt with an unreachable failure if the server stalls in it.
// Time between steps does not count: a reader may be slow.
func (a attempt) watch(step func() error) error {
	var done atomic.Bool
	received := a.remote.received.Load()
	timer := time.AfterFunc(a.remote.timeout, func() {
		for !done.Load() && received != a.remote.received.Load() {
			received = a.remote.received.Load()
			time.Sleep(a.remote.timeout)
		}
		if !done.Load() {
			a.cancel(&failure{kind: unreachable, reason: "no answer in " + a.remote.timeout.String()})
		}
	})
	err := step()
	done.Store(true)
	timer.Stop()
	if err == nil {
		a.remote.answered.Store(true)
		return nil
	}
	return cmp.Or(context.Cause(a.ctx), err)
}

// await is for a library's call that takes no context. The call may outlive it.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
