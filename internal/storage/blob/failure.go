package blob

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// kind is what a failure means, whichever vendor reports it.
type kind int

const (
	refused     kind = iota // for a reason that asking again will not change
	unreachable             // no answer, or a broken one
	busy                    // throttled, or a fault of the server's
	denied
	noBucket
	missing
	archived
	changed
	tooShort
	rangeIgnored
)

// failure is why one attempt failed.
type failure struct {
	kind   kind
	reason string
	// status is that of an HTTP answer.
	status int
	// retryAfter is how long the server asks to be left alone.
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.reason }

func (f *failure) isTransient() bool { return f.kind == unreachable || f.kind == busy }

func is(err error, k kind) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.kind == k
}

// explain words a failure at a URL. accessHint is the next step when access is denied.
func (f *failure) explain(url, accessHint string) *sqlstate.Error {
	switch f.kind {
	case unreachable, busy:
		return sqlstate.Errorf(sqlstate.IOError, "could not read %q, though pgsift tried again: %s", url, f.reason).
			WithHint("Check the endpoint and the network, or try again later.")
	case denied:
		return sqlstate.Errorf(sqlstate.InsufficientPrivilege, "permission denied for %q: %s", url, f.reason).WithHint("%s", accessHint)
	case noBucket:
		return sqlstate.Errorf(sqlstate.UndefinedObject, "the bucket or container of %q does not exist", url).
			WithHint("Check its name, and the endpoint or account.")
	case missing:
		return sqlstate.Errorf(sqlstate.UndefinedFile, "file %q is missing", url).WithHint("Check the path. Letter case counts.")
	case archived:
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "%q is in an archive tier, where it cannot be read", url).
			WithHint("Restore or rehydrate the backup's objects with the vendor's tools, or choose a newer backup with " + optionname.Backup + ".")
	case changed:
		return sqlstate.Errorf(sqlstate.ObjectInUse, "%q changed while pgsift was reading it", url).
			WithHint("Wait for whatever is writing there to finish, and run the command again.")
	case tooShort:
		return sqlstate.Errorf(sqlstate.IOError, "%q is cut short: %s", url, f.reason).
			WithHint("Copy it again from the original, or choose another backup with " + optionname.Backup + ".")
	case rangeIgnored:
		return sqlstate.Errorf(sqlstate.IOError, "the server of %q did not send the range of bytes that was asked for", url).
			WithHint("Use an endpoint that honors Range headers, with no proxy that drops them.")
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not read %q: %s", url, f.reason).
		WithHint("Check the URL, and the settings for reaching it.")
}

// checkExtent returns where a read ends, if the object as it is now is the one wanted and reaches so far.
func checkExtent(wanted, now Object, offset, length int64) (end int64, f *failure) {
	end = offset + length
	if length == ToEnd {
		end = max(now.Size, offset)
	}
	switch {
	case wanted.Version != "" && now.Version != "" && wanted.Version != now.Version:
		return 0, &failure{kind: changed}
	case offset < 0 || end < offset:
		return 0, &failure{kind: tooShort, reason: fmt.Sprintf("it cannot have %d bytes at offset %d", length, offset)}
	case end > now.Size:
		return 0, &failure{kind: tooShort, reason: fmt.Sprintf("it has %d bytes, and %d are needed", now.Size, end)}
	}
	return end, nil
}

// statusFailure is for an answer whose vendor's code says no more than its status. A 404 alone
// does not mean that an object is missing: a proxy or a wrong endpoint says the same.
func statusFailure(response *http.Response, code, message string) *failure {
	status := response.StatusCode
	f := &failure{status: status, reason: "HTTP status " + strconv.Itoa(status)}
	if said := strings.TrimSpace(code + " " + message); said != "" {
		f.reason += fmt.Sprintf(", %q", said)
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.kind = denied
	case status == http.StatusPreconditionFailed:
		f.kind = changed
	case status == http.StatusRequestedRangeNotSatisfiable:
		f.kind = tooShort
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		f.kind = busy
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		f.retryAfter = time.Duration(seconds) * time.Second
	}
	return f
}

// networkFailure is for a request that got no whole answer.
func networkFailure(err error) *failure {
	// The request's URL may hold a signature.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	if untrusted || isLookup && lookup.IsNotFound || errors.Is(err, http.ErrSchemeMismatch) {
		return &failure{kind: refused, reason: err.Error()}
	}
	return &failure{kind: unreachable, reason: err.Error()}
}

// notAListing keeps an empty or foreign answer from passing for an empty folder.
func notAListing() error { return &failure{kind: busy, reason: "the answer is not a whole listing"} }

func noSize() error { return &failure{reason: "the server does not give its size"} }

func badSetting(hint, format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, format, args...).WithHint("%s", hint)
}

func noCredentials(vendor, reason, hint string) error {
	return sqlstate.Errorf(sqlstate.InvalidAuthorizationSpecification, "could not get credentials for %s", vendor).
		WithDetail("%s", reason).WithHint("%s", hint)
}
