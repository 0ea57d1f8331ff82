package exec

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// quantifier finds whether a test holds for any row of a subquery: true if it does, else NULL if it was ever NULL.
type quantifier struct {
	*subquery
	// withNulls has those of all that have a NULL in one of several keys: only they can leave a failed lookup in doubt.
	all, withNulls candidates
	filled         bool
	// failure is why filling failed. The subquery cannot go on from there.
	failure error

	// If the test is an equality, present has the keys of the rows that have no NULL.
	present          *keytable.Table
	sought, offered  *keyProgram
	hasRows, hasNull bool
	// whole is scratch for a list of rows, and result for that of one look-up.
	whole  batch.Rows
	result *batch.Vector
}

// candidates are rows, and the test of them.
type candidates struct {
	// rows is the subquery itself if that is correlated, or else reads store, which is filled once.
	rows     operator
	store    *rowstore.Store
	compiler *eval.Compiler
	test     eval.Program
}

func (c *Cursor) newCandidates(s *subquery, mem *memctx.Context, inside participant) (some candidates, err error) {
	some.rows = s.root
	if s.node.Nested.Correlated == 0 {
		some.store = c.newStore(s.plan.Types)
		reader, err := c.newReader(some.store)
		if err != nil {
			return some, err
		}
		some.rows = storedRows{reader}
	}
	some.compiler = c.newCompiler(mem, some.rows.columns(), inside)
	some.test, err = some.compiler.Compile(s.node.Nested.Test)
	return some, err
}

// keyProgram computes one side of some equalities as a key.
type keyProgram struct {
	columns  []*batch.Vector
	compiler *eval.Compiler
	programs []eval.Program
}

func (k *keyProgram) run(rows batch.Rows) error {
	k.compiler.NextBatch()
	for i := range k.programs {
		if err := k.programs[i].Run(rows); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cursor) newQuantifier(s *subquery, inside participant) (q *quantifier, err error) {
	q = &quantifier{subquery: s}
	mem := c.Mem.NewChild("subquery test", memctx.Bump)
	if q.all, err = c.newCandidates(s, mem, inside); err != nil || s.plan.Keys == nil {
		return q, err
	}
	if len(s.plan.Keys) > 1 {
		if q.withNulls, err = c.newCandidates(s, mem, inside); err != nil {
			return nil, err
		}
	}
	var offered []*types.Type
	var keys []tuplesort.Key
	for i, key := range s.plan.Keys {
		offered, keys = append(offered, key.Sides[1].Type), append(keys, tuplesort.Key{Column: i, Collation: key.Test.Call.Collation})
	}
	var errs [4]error
	q.present, errs[0] = c.newKeyTable(offered, keys)
	q.sought, errs[1] = q.compileKey(0, c.newCompiler(mem, nil, inside))
	q.offered, errs[2] = q.compileKey(1, c.newCompiler(mem, s.root.columns(), inside))
	q.result, errs[3] = batch.NewShortVector(mem, types.Bool, 1)
	return q, cmp.Or(errs[:]...)
}

func (q *quantifier) compileKey(side int, compiler *eval.Compiler) (*keyProgram, error) {
	k := &keyProgram{compiler: compiler}
	for _, key := range q.plan.Keys {
		program, err := compiler.Compile(key.Sides[side])
		if err != nil {
			return nil, err
		}
		k.programs, k.columns = append(k.programs, program), append(k.columns, program.Out)
	}
	return k, nil
}

func (q *quantifier) forget() {
	q.filled, q.hasRows, q.hasNull = false, false, false
	for _, store := range []*rowstore.Store{q.all.store, q.withNulls.store} {
		if store != nil {
			store.Reset()
		}
	}
	if q.present != nil {
		q.present.Reset()
	}
}

func (q *quantifier) fill() error {
	if q.filled || q.all.store == nil {
		return q.failure
	}
	q.failure = q.cursor.drain(q.root, func(b *batch.Batch) error {
		b = &batch.Batch{Columns: b.Columns[:len(q.plan.Types)], Rows: b.Rows}
		q.hasRows = true
		if q.present != nil {
			if err := q.index(b); err != nil || len(q.plan.Keys) == 1 {
				return err
			}
		}
		return q.all.store.Add(b)
	})
	q.filled = true
	return q.failure
}

func (q *quantifier) index(b *batch.Batch) error {
	if err := q.offered.run(b.Rows); err != nil {
		return err
	}
	whole := q.withoutNulls(q.offered.columns, b.Rows)
	err := q.present.EachLoaded(q.offered.columns, whole, func(rows batch.Rows) error {
		_, err := q.present.Add(rows)
		return err
	})
	if err != nil || len(whole) == len(b.Rows) {
		return err
	}
	q.hasNull = true
	if q.withNulls.store == nil {
		return nil
	}
	return q.withNulls.store.Add(&batch.Batch{Columns: b.Columns, Rows: b.Rows.AppendExcept(nil, whole)})
}

// withoutNulls returns the rows that have a value in each column. They live until the next call.
func (q *quantifier) withoutNulls(columns []*batch.Vector, rows batch.Rows) batch.Rows {
	for _, v := range columns {
		if v.HasNulls() {
			q.whole = v.NotNull(rows, q.whole)
			rows = q.whole
		}
	}
	return rows
}

// keysOf returns the sought values where they are, or nil if they must first be converted.
func (q *quantifier) keysOf(args []*batch.Vector) (sought []*batch.Vector) {
	for _, key := range q.plan.Keys {
		if key.Sides[0].Op != expr.Param {
			return nil
		}
		sought = append(sought, args[slices.Index(q.node.Nested.Params, key.Sides[0].Slot)])
	}
	return sought
}

// find answers from the keys alone. It returns the rows for which that is not enough: those of several values, with a NULL on either side.
func (q *quantifier) find(sought []*batch.Vector, rows batch.Rows, out *batch.Vector) (open batch.Rows, _ error) {
	out.Fill(types.Element{}, rows)
	whole := q.withoutNulls(sought, rows)
	err := q.present.EachLoaded(sought, whole, func(loaded batch.Rows) error {
		err := q.present.Find(loaded)
		for _, row := range loaded {
			out.Words[row] = int64(batch.Bit(q.present.Numbers()[row] != keytable.Missing))
		}
		return err
	})
	if err != nil || !q.hasRows {
		return nil, err
	}
	if q.hasNull {
		open = slices.DeleteFunc(slices.Clone(rows), func(row uint16) bool { return out.Words[row] != 0 })
	} else if len(whole) < len(rows) {
		open = rows.AppendExcept(nil, whole)
	}
	if len(sought) > 1 {
		return open, nil
	}
	out.Fill(types.Element{Null: true}, open)
	return nil, nil
}

// lookUp is search for an equality, once the keys are filled in.
func (q *quantifier) lookUp() (result types.Element, err error) {
	if !q.hasRows {
		return result, nil
	}
	if err := q.sought.run(batch.First(1)); err != nil {
		return result, err
	}
	q.result.Reset()
	if open, err := q.find(q.sought.columns, batch.First(1), q.result); len(open) == 0 || err != nil {
		return q.result.Element(0), err
	}
	if !slices.ContainsFunc(q.sought.columns, func(v *batch.Vector) bool { return v.IsNull(0) }) {
		return q.search(&q.withNulls)
	}
	return q.search(&q.all)
}

func (q *quantifier) search(among *candidates) (result types.Element, err error) {
	if err := q.fill(); err != nil {
		return result, err
	}
	if among.store != nil {
		among.rows.rewind()
	}
	single := q.node.Nested.Single
	for seen := 0; ; {
		rows, err := q.cursor.pull(among.rows)
		if rows == nil || err != nil {
			result.Null = result.Null || single && seen == 0
			return result, err
		}
		seen += len(rows)
		if single && seen > 1 {
			return result, errSeveralRows
		}
		among.compiler.NextBatch()
		if err := among.test.Run(rows); err != nil {
			return result, err
		}
		for _, row := range rows {
			if among.test.Out.IsNull(row) {
				result.Null = true
			} else if among.test.Out.Words[row] != 0 {
				result = types.Element{Datum: types.BoolDatum(true)}
				break
			}
		}
		// With keys, the lookup has already ruled true out.
		if result.Word != 0 && !single || result.Null && q.present != nil {
			return result, nil
		}
	}
}

// storedRows is the operator that reads a store.
type storedRows struct{ reader *rowstore.Reader }

func (s storedRows) columns() []*batch.Vector  { return s.reader.Columns() }
func (s storedRows) next() (batch.Rows, error) { return s.reader.Next() }
func (s storedRows) rewind()                   { s.reader.Rewind() }
