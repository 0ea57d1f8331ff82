package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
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
	present          *keyTable
	sought, offered  *keyProgram
	hasRows, hasNull bool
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
	if some.rows = s.root; s.node.Nested.Correlated == 0 {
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
	*rowKeyer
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
	q.present = newKeyTable(mem)
	if q.sought, err = q.compileKey(0, c.newCompiler(mem, nil, inside)); err == nil {
		q.offered, err = q.compileKey(1, c.newCompiler(mem, s.root.columns(), inside))
	}
	return q, err
}

func (q *quantifier) compileKey(side int, compiler *eval.Compiler) (k *keyProgram, err error) {
	k = &keyProgram{compiler: compiler}
	var sides []*expr.Expr
	var keys []tuplesort.Key
	var vectors []*batch.Vector
	for i, key := range q.plan.Keys {
		program, err := compiler.Compile(key.Sides[side])
		if err != nil {
			return nil, err
		}
		k.programs, vectors = append(k.programs, program), append(vectors, program.Out)
		sides, keys = append(sides, key.Sides[side]), append(keys, tuplesort.Key{Column: i, Collation: key.Test.Call.Collation})
	}
	k.rowKeyer, err = q.cursor.newRowKeyer(expr.Types(sides), keys, vectors)
	return k, err
}

func (q *quantifier) forget() {
	q.filled, q.hasRows, q.hasNull = false, false, false
	for _, store := range []*rowstore.Store{q.all.store, q.withNulls.store} {
		if store != nil {
			store.Reset()
		}
	}
	if q.present != nil {
		q.present.reset()
	}
}

func (q *quantifier) fill() error {
	if q.filled || q.all.store == nil {
		return q.failure
	}
	q.failure = q.cursor.drain(q.root, func(b *batch.Batch) error {
		b = &batch.Batch{Columns: b.Columns[:len(q.plan.Types)], Rows: b.Rows}
		if q.hasRows = true; q.present != nil {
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
	var withNulls batch.Rows
	for _, row := range b.Rows {
		key, hasNull, err := q.offered.key(row)
		if err != nil {
			return err
		}
		if hasNull {
			q.hasNull, withNulls = true, append(withNulls, row)
		} else if _, err := q.present.add(key); err != nil {
			return err
		}
	}
	if withNulls == nil || q.withNulls.store == nil {
		return nil
	}
	return q.withNulls.store.Add(&batch.Batch{Columns: b.Columns, Rows: withNulls})
}

// keysOf returns a keyer of the sought values where they are, or nil if they must first be converted.
func (q *quantifier) keysOf(args []*batch.Vector) *rowKeyer {
	keys := &rowKeyer{keyers: q.sought.keyers, rooms: q.sought.rooms, pool: q.sought.pool}
	for _, key := range q.plan.Keys {
		if key.Sides[0].Op != expr.Param {
			return nil
		}
		keys.columns = append(keys.columns, args[slices.Index(q.node.Nested.Params, key.Sides[0].Slot)])
	}
	return keys
}

// find answers from the keys alone, which only a row of several values with a NULL on either side rules out.
func (q *quantifier) find(sought *rowKeyer, row uint16) (result types.Element, known bool, _ error) {
	key, hasNull, err := sought.key(row)
	switch {
	case err != nil:
		return result, false, err
	case !hasNull && q.present.find(key) >= 0:
		result.Word = 1
	case q.hasRows && (hasNull || q.hasNull):
		return types.Element{Null: true}, len(q.plan.Keys) == 1, nil
	}
	return result, true, nil
}

// lookUp is search for an equality, once the keys are filled in.
func (q *quantifier) lookUp() (result types.Element, err error) {
	if !q.hasRows {
		return result, nil
	}
	if err := q.sought.run(batch.First(1)); err != nil {
		return result, err
	}
	if result, known, err := q.find(q.sought.rowKeyer, 0); known || err != nil {
		return result, err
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
		if seen += len(rows); single && seen > 1 {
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
