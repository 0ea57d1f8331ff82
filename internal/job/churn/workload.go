// Package churn measures how much memory a live PostgreSQL backend returns to
// the kernel and faults in again on every query, and sizes the glibc setting that stops it.
package churn

import (
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxSteps keeps the requests of one run, which are all sent before any answer is read, small.
const maxSteps = 1000

// Workload is what is repeated. One run through it counts as one query.
type Workload struct {
	simple bool
	// settings are SET statements, which run once.
	settings []string
	steps    []step
	// functions has the name of everything that looks like a call.
	functions []string
	// trial checks each \set as it is added.
	trial *variables
}

// step is a \set if value is not nil, and otherwise a query.
type step struct {
	name  string
	value ast.Expr
	// text has one more piece than there are names: each name's value goes between two.
	text, names []string
}

// NewWorkload returns an empty workload, for the simple protocol or for prepared statements.
func NewWorkload(simple bool) *Workload { return &Workload{simple: simple, trial: newVariables()} }

var (
	variableName   = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	variableOrCast = regexp.MustCompile(`::?[\pL_][\pL\d_]*`)
	plainSet       = regexp.MustCompile(`(?is)^SET\s+(?:(?:LOCAL|SESSION)\s+)?(([a-z0-9_.]+)(?:\s*=|\s+TO\b).*)$`)
	guardedSetting = regexp.MustCompile(`(?i)transaction_read_only|standard_conforming_strings|client_encoding`)
	transactionEnd = regexp.MustCompile(`(?i)^(BEGIN|START|COMMIT|END|ROLLBACK)(\s+(WORK|TRANSACTION))?(\s+READ\s+ONLY)?\s*;?\s*$`)
)

const readOnlyHint = "pgsift churn changes nothing on the server. Give it the part of the work that only reads."

// AddCommand appends a backslash command of a pgbench script.
func (w *Workload) AddCommand(command string, args []string) error {
	if command != `\set` {
		return sqlstate.Unsupported("the command %s", command).WithHint(`Remove it: only \set is understood.`)
	}
	if len(args) < 2 || !variableName.MatchString(args[0]) {
		return sqlstate.Errorf(sqlstate.SyntaxError, `\set needs a name and an expression`).WithHint(`For example: \set id random(1, 1000)`)
	}
	value, err := parseExpression(strings.Join(args[1:], " "))
	if err != nil {
		return err
	}
	if err := w.trial.assign(args[0], value); err != nil {
		return err
	}
	return w.add(step{name: args[0], value: value})
}

// AddSQL appends one statement. It admits nothing that could end the read-only transaction that it will run in.
func (w *Workload) AddSQL(sql string) error {
	scanned, err := pg.Scan(sql)
	if err != nil {
		return sqlstate.Errorf(sqlstate.SyntaxError, "%v", err)
	}
	tokens := slices.DeleteFunc(slices.Clone(scanned.Tokens), isComment)
	if last := len(tokens) - 1; last >= 0 && tokens[last].Token == pg.Token_ASCII_59 {
		tokens = tokens[:last]
	}
	if len(tokens) == 0 || transactionEnd.MatchString(sql[tokens[0].Start:tokens[len(tokens)-1].End]) {
		return nil
	}
	text := func(t *pg.ScanToken) string { return sql[t.Start:t.End] }
	for i, t := range tokens {
		if t.Token == pg.Token_ASCII_59 {
			return sqlstate.Unsupported("a semicolon inside a statement").WithHint("End each statement with a plain semicolon.")
		} else if t.Token == pg.Token_ASCII_40 && i > 0 {
			w.functions = append(w.functions, strings.ToLower(strings.Trim(text(tokens[i-1]), `"`)))
		}
	}
	if set := plainSet.FindStringSubmatch(sql); set != nil && !guardedSetting.MatchString(set[2]) {
		w.settings = append(w.settings, "SET "+set[1])
		return nil
	}
	if tokens[0].Token == pg.Token_SET {
		return sqlstate.Errorf(sqlstate.ReadOnlySQLTransaction, "cannot run this SET statement").
			WithHint("Write it as SET name = value. The transaction's mode, the encoding and the reading of strings cannot be changed.")
	}
	if first := strings.ToUpper(text(tokens[0])); !slices.Contains([]string{"SELECT", "WITH", "VALUES", "TABLE", "("}, first) {
		return sqlstate.Errorf(sqlstate.ReadOnlySQLTransaction, "cannot repeat this %.40s statement: only read-only queries are run", first).WithHint(readOnlyHint)
	}
	return w.addQuery(sql[:tokens[len(tokens)-1].End], scanned.Tokens)
}

func isComment(t *pg.ScanToken) bool {
	return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
}

// addQuery cuts a query at its variables. As in pgbench, a name that is not set is left alone.
func (w *Workload) addQuery(sql string, tokens []*pg.ScanToken) error {
	var query step
	done := 0
	for _, match := range variableOrCast.FindAllStringIndex(sql, -1) {
		start, name := match[0], sql[match[0]+1:match[1]]
		for len(tokens) > 1 && int(tokens[0].End) <= start {
			tokens = tokens[1:]
		}
		if _, isSet := w.trial.values[name]; !isSet || isComment(tokens[0]) {
			continue
		}
		before := sql[done:start]
		if int(tokens[0].Start) == start {
			before += " " // A negative value must not join an operator or start a comment.
		} else if !w.simple {
			return sqlstate.Errorf(sqlstate.SyntaxError, "variable :%s is inside quotes, where a prepared statement can have no parameter", name).
				WithHint("Move it out of the quotes, or use --protocol simple.")
		}
		query.text, query.names, done = append(query.text, before), append(query.names, name), match[1]
	}
	query.text = append(query.text, sql[done:])
	return w.add(query)
}

func (w *Workload) add(s step) error {
	if len(w.steps) == maxSteps {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "the script has more than %d statements and commands", maxSteps).
			WithHint(`Give each query once, and vary it with \set and random().`)
	}
	w.steps = append(w.steps, s)
	return nil
}

// Check reports a workload that has nothing to measure.
func (w *Workload) Check() error {
	if slices.ContainsFunc(w.steps, func(s step) bool { return s.value == nil }) {
		return nil
	}
	return sqlstate.Errorf(sqlstate.SyntaxError, "there is no query to repeat").WithHint("Give a SELECT to -c, or a script with one to -f.")
}

// sql returns a query with its variables' values or, if v is nil, with parameters.
func (s step) sql(v *variables) string {
	sql := []byte(s.text[0])
	for i, name := range s.names {
		if v == nil {
			sql = strconv.AppendInt(append(sql, '$'), int64(i+1), 10)
		} else {
			sql = strconv.AppendInt(sql, v.values[name], 10)
		}
		sql = append(sql, s.text[i+1]...)
	}
	return string(sql)
}
