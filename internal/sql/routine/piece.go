package routine

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// piece is a statement or an expression of the body. As in PostgreSQL, it is bound when it first runs.
type piece struct {
	frame *frame
	scope *plpgsql.Scope
	bind  binding
	// versions has one for each way in which the loose variables have been typed.
	versions []*version
}

// version is a piece, bound.
type version struct {
	prepared
	reads []*variable
	// assumed has the type that each of reads had, or is nil if none is loose.
	assumed []typed
	// expression is nil unless the statement needs no plan. It then gives the one value, from the frame's inputs.
	expression *expr.Expr
	program    eval.Program
	result     typed
	// word is nil, or is tried before the program.
	word *eval.Word
	// fields and wholes are what the expression reads of records.
	fields []*fieldRead
	wholes []*variable
}

func (f *frame) piece(sql *plpgsql.SQL) *piece {
	if sql == nil {
		return nil
	}
	return &piece{frame: f, scope: sql.Scope, bind: func(names bind.Env) (*bind.Statement, error) {
		node, err := f.parsed(f.machine.host, f.env, sql)
		if err != nil {
			return nil, err
		}
		return bindingOf(f.machine.host, node)(names)
	}}
}

func (f *frame) pieces(list []*plpgsql.SQL) []*piece {
	all := make([]*piece, len(list))
	for i, sql := range list {
		all[i] = f.piece(sql)
	}
	return all
}

// current returns the version for the variables as they are.
func (p *piece) current() (*version, error) {
	for _, v := range p.versions {
		if v.holds() {
			return v, p.frame.checkDoubts(v.reads)
		}
	}
	v, err := p.newVersion()
	if err != nil {
		return nil, err
	}
	p.versions = append(p.versions, v)
	return v, p.frame.checkDoubts(v.reads)
}

func (v *version) holds() bool {
	for i, assumed := range v.assumed {
		if v.reads[i].typed != assumed {
			return false
		}
	}
	return true
}

func (p *piece) newVersion() (*version, error) {
	f := p.frame
	seen := &names{frame: f, scope: p.scope}
	env := f.env.Bind
	env.Variables = seen
	bound, err := p.bind(env)
	if err != nil {
		return nil, err
	}
	v := &version{reads: seen.reads}
	for _, read := range v.reads {
		bound.Params = append(bound.Params, read.t)
		v.assumed = append(v.assumed, read.typed)
	}
	if !slices.ContainsFunc(v.reads, func(read *variable) bool { return read.loose }) {
		v.assumed = nil
	}
	v.prepared = f.prepare(bound)
	if needsPlan(bound.Query) {
		return v, nil
	}
	return v, f.compileExpression(v, bound)
}

func needsPlan(q *logical.Select) bool {
	if len(q.From) > 0 || len(q.Targets) != 1 || q.Where != nil || q.Grouped || q.Limit != nil || q.Offset != nil {
		return true
	}
	return slices.ContainsFunc([]expr.Op{expr.Subquery, expr.Windowed, expr.SetCall, expr.Failure}, q.Targets[0].Has)
}

func (f *frame) compileExpression(v *version, bound *bind.Statement) (err error) {
	for _, c := range bound.Ordered {
		if warning := c.Mismatch(); warning != nil {
			f.env.Warn(warning)
		}
	}
	e := bound.Query.Targets[0].Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.Argument {
			return nil
		}
		return n.AsColumn(v.reads[n.Slot].Number)
	})
	v.expression, err = plan.Fold(f.ctx, plan.Env{Style: f.env.Bind.Style, Mem: f.mem}, e)
	if err != nil {
		return err
	}
	e = f.readFields(v, v.expression)
	v.word, v.result = f.compiler.CompileWord(e), typeOf(v.row.Fields[0])
	v.program, err = f.compiler.Compile(e)
	return err
}

// prepare also notes how deep a statement may go.
func (f *frame) prepare(bound *bind.Statement) prepared {
	const levelsPerItem = 20
	levels := levelsPerItem * len(bound.Items)
	for _, target := range bound.Query.Targets {
		levels = max(levels, depth(target))
	}
	if bound.Query.Where != nil {
		levels += depth(bound.Query.Where)
	}
	f.nesting = max(f.nesting, f.blockNesting+levels)
	row := bound.RowType()
	repeater := query.Repeater{Statement: query.Of(f.env, bound), Mem: f.mem, Blind: f.tree == nil}
	return prepared{Repeater: repeater, row: row, values: make([]types.Element, len(row.Fields))}
}

func depth(e *expr.Expr) (below int) {
	for _, arg := range e.Args {
		below = max(below, depth(arg))
	}
	return below + 1
}

// arguments returns the values of the statement's parameters, which last until a variable changes.
func (v *version) arguments() []types.Element {
	v.args = v.args[:0]
	for _, read := range v.reads {
		v.args = append(v.args, read.get())
	}
	return v.args
}

// compute gives the value of a version that has an expression. It is too large to be returned in registers.
func (v *version) compute(result *value) error {
	if err := v.loadFields(); err != nil {
		return err
	}
	result.typed = v.result
	if v.word != nil {
		if n, known := v.word.Compute(); known {
			result.Word, result.Bytes, result.Null = n, nil, false
			return nil
		}
	}
	err := v.program.Run(batch.First(1))
	v.program.Out.Load(0, &result.Element)
	return err
}

// quickly computes a piece of some type that has run before, if an eval.Word serves. Else value must.
func (p *piece) quickly(t typed) (n int64, known bool) {
	if len(p.versions) == 0 || p.frame.inDoubt {
		return 0, false
	}
	v := p.versions[0]
	if v.word == nil || !v.holds() || !v.result.fits(t) || v.fields != nil && v.loadFields() != nil {
		return 0, false
	}
	return v.word.Compute()
}

// value computes a piece as an expression. The result lasts until the next statement, or until a variable changes.
func (p *piece) value() (result value, err error) {
	err = p.load(&result)
	return result, err
}

// load is value for the statements that run most.
func (p *piece) load(result *value) error {
	v, err := p.current()
	switch {
	case err != nil:
		return err
	case v.expression != nil:
		return v.compute(result)
	case len(v.row.Fields) != 1:
		return sqlstate.Errorf(sqlstate.SyntaxError, "query returned %d columns", len(v.row.Fields))
	}
	count, err := p.frame.firstRow(&v.prepared, v.arguments(), 2)
	if err == nil && count > 1 {
		err = sqlstate.Errorf(sqlstate.CardinalityViolation, "query returned more than one row")
	}
	*result = value{v.values[0], typeOf(v.row.Fields[0])}
	return err
}

// as computes a piece, and converts its value.
func (p *piece) as(t *types.Type) (types.Element, error) {
	v, err := p.value()
	if err != nil || v.t == t {
		return v.Element, err
	}
	return p.frame.convert(v, bare(t))
}

// isTrue computes a condition.
func (p *piece) isTrue() (bool, error) {
	if n, known := p.quickly(bare(p.frame.boolType)); known {
		return n != 0, nil
	}
	e, err := p.as(p.frame.boolType)
	return err == nil && !e.Null && e.Word != 0, err
}

// text computes a piece, and prints its value.
func (p *piece) text() (text string, isNull bool, err error) {
	v, err := p.value()
	if err != nil || v.Null {
		return "", true, err
	}
	printer, err := v.t.Printer(p.frame.env.Bind.Style)
	if err != nil {
		return "", true, err
	}
	printed, err := printer(nil, v.Datum)
	return string(printed), false, err
}
