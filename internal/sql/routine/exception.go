package routine

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// A handler turns an error into an answer. So it may see only those errors that PostgreSQL would have had too:
// never a refusal, damage, or a limit of pgsift's.

// sharedClasses has the classes of the errors that follow from a statement and its data alone.
var sharedClasses = []string{"20", "21", "22", "23", "24", "2D", "2F", "34", "3F", "42", "P0"}

func isCatchable(e *sqlstate.Error) bool {
	if e.Raised != nil {
		return e.Raised.Origin != sqlstate.Misread
	}
	// pgsift knows only some of PostgreSQL's settings. None of those has a dot in its name.
	if name, isSetting := strings.CutPrefix(e.Message, "unrecognized configuration parameter "); isSetting {
		return strings.Contains(name, ".")
	}
	return e.Code != sqlstate.InsufficientPrivilege && slices.Contains(sharedClasses, string(e.Code[:2]))
}

// failure returns one of PL/pgSQL's own errors, in PostgreSQL's words.
func failure(code sqlstate.Code, format string, args ...any) *sqlstate.Error {
	e := sqlstate.Errorf(code, format, args...)
	e.Raised = &sqlstate.Raised{Severity: "ERROR"}
	return e
}

// misread marks an error in reading a text. The cluster's own server may have read it.
func misread(err error) error {
	found, isOurs := errors.AsType[*sqlstate.Error](err)
	if !isOurs || !isCatchable(found) {
		return err
	}
	marked := *found
	marked.Raised = &sqlstate.Raised{Severity: "ERROR", Origin: sqlstate.Misread}
	return &marked
}

// within adds a line to an error's context. Its position, which is in no text that the client has, goes.
func within(err error, where string) error {
	const mostLines = 20
	found, isOurs := errors.AsType[*sqlstate.Error](err)
	if !isOurs || errors.Is(err, memctx.ErrLimit) {
		return err
	}
	placed := *found
	placed.Position = 0
	switch {
	case placed.Where == "":
		placed.Where = where
	case strings.Count(placed.Where, "\n") < mostLines:
		placed.Where += "\n" + where
	}
	return &placed
}

// guarded runs a block's body under its handlers.
func (f *frame) guarded(b *plpgsql.Block, body step) step {
	bodies := make([]step, len(b.Handlers))
	for i, h := range b.Handlers {
		bodies[i] = f.sequence(h.Body)
	}
	return func() (flow, error) {
		earlier := f.opened
		how, err := body()
		if err == nil {
			return how, nil
		}
		caught, isOurs := errors.AsType[*sqlstate.Error](err)
		if !isOurs || !isCatchable(caught) {
			return goOn, err
		}
		i := slices.IndexFunc(b.Handlers, func(h plpgsql.Handler) bool {
			return slices.ContainsFunc(h.Conditions, func(c plpgsql.Condition) bool { return c.Matches(caught.Code) })
		})
		if i < 0 {
			return goOn, err
		}
		f.closeCursors(earlier)
		defer func(outer *sqlstate.Error) { f.handled = outer }(f.handled)
		f.handled, f.failedAt = caught, plpgsql.Place{}
		f.vars[b.State.Number].show(text(string(caught.Code)))
		f.vars[b.Message.Number].show(text(caught.Message))
		if !isWordedAlike(caught) {
			f.doubt(&f.vars[b.Message.Number])
		}
		return bodies[i]()
	}
}

func text(s string) types.Element { return types.Element{Datum: types.Datum{Bytes: []byte(s)}} }

// wordedAlike finds the common errors whose messages are PostgreSQL's, letter for letter.
var wordedAlike = regexp.MustCompile(`^(division by zero|(smallint|integer|bigint) out of range|numeric field overflow` +
	`|invalid input syntax for type (smallint|integer|bigint|numeric|real|double precision|boolean|uuid): "[ !#-\[\]-~]{0,100}"` +
	`|value too long for type character( varying)?\(\d+\)|more than one row returned by a subquery used as an expression` +
	`|value for domain \w+ violates check constraint "\w+"|domain \w+ does not allow null values|relation "\w+" does not exist)$`)

func isWordedAlike(e *sqlstate.Error) bool {
	if e.Raised != nil {
		return e.Raised.Origin == sqlstate.Exact
	}
	return wordedAlike.MatchString(e.Message)
}

// doubts follows the text of errors through a frame's variables. Where pgsift may word one in its own way, that text may go
// into a notice or another error, but not into an answer or a decision.
type doubts struct {
	// inDoubt is set once any variable has been.
	inDoubt bool
	// While tolerant is set, reading such a variable only sets doubted.
	tolerant, doubted bool
}

func (f *frame) doubt(v *variable) { v.doubt, f.inDoubt = true, true }

func (f *frame) checkDoubts(reads []*variable) error {
	if !f.inDoubt {
		return nil
	}
	i := slices.IndexFunc(reads, func(v *variable) bool { return v.doubt })
	switch {
	case i < 0:
		return nil
	case f.tolerant:
		f.doubted = true
		return nil
	}
	return sqlstate.Unsupported("a result that depends on the wording of an error").
		WithDetail("PostgreSQL may have other text in the variable %s than %q.", reads[i].Name, reads[i].get().Bytes).
		WithHint("SQLSTATE is the same in both.")
}

// tolerating runs work, and reports whether it has read a variable that is in doubt.
func (f *frame) tolerating(work func() error) (doubted bool, err error) {
	f.tolerant, f.doubted = true, false
	err = work()
	f.tolerant = false
	return f.doubted, err
}

func (f *frame) diagnostics(s *plpgsql.Diagnostics) step {
	targets := f.targets(s.Targets)
	return plain(func() error {
		if s.Stacked && f.handled == nil {
			return failure(sqlstate.NoActiveHandler, "GET STACKED DIAGNOSTICS cannot be used outside an exception handler")
		}
		for i, to := range targets {
			v, exact := f.diagnostic(s.Items[i])
			if !exact && to.path != nil {
				return sqlstate.Unsupported("%s in a part of a variable", strings.ToUpper(s.Items[i]))
			}
			if err := f.assign(to, v); err != nil {
				return err
			}
			if !exact {
				f.doubt(to.variable)
			}
		}
		return nil
	})
}

// diagnostic returns an item of GET DIAGNOSTICS, and whether it is sure to be PostgreSQL's.
func (f *frame) diagnostic(item string) (v value, exact bool) {
	switch item {
	case "row_count":
		return value{word(f.rowCount), bare(f.int8Type)}, true
	case "pg_routine_oid":
		return value{word(int64(f.function.OID)), bare(f.int8Type)}, true
	case "pg_context", "pg_exception_context":
		return value{text(f.where()), bare(f.textType)}, false
	case "returned_sqlstate":
		return value{text(string(f.handled.Code)), bare(f.textType)}, true
	case "message_text":
		return value{text(f.handled.Message), bare(f.textType)}, isWordedAlike(f.handled)
	}
	e := *f.handled
	// PostgreSQL has more to say of some errors whose message is the same.
	exact = isWordedAlike(&e) && (e.Raised != nil || e.Code == sqlstate.DivisionByZero || e.Code == sqlstate.InvalidTextRepresentation && e.Detail+e.Hint == "")
	if e.Raised == nil {
		e.Raised = &sqlstate.Raised{}
	}
	option := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(item, "pg_"), "exception_"), "_name")
	return value{text(*optionOf(&e, option)), bare(f.textType)}, exact
}
