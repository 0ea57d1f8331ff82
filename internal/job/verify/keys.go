package verify

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// keyColumn says how one of an index's values comes from a row, and how the two are hashed alike.
type keyColumn struct {
	layout attr.Layout
	// number is the table's column, or 0 for an expression.
	number     int
	expression *expr.Expr
	// typ is nil if the stored bytes are hashed as they are. Otherwise values of typ are.
	typ   *types.Type
	keyer types.Keyer
	// isOwnHash says that equal values have equal words.
	isOwnHash bool
	// isUnknown leaves the column's values out of the comparison.
	isUnknown bool
}

func (x *index) bind(tree nodetree.Node) (*expr.Expr, error) {
	if x.table.refusal != nil {
		return nil, x.table.refusal
	}
	return bind.StoredExpression(x.table.env, x.Table, tree)
}

func (x *index) planKeys() error {
	t := x.table
	trees, err := x.Trees()
	if err != nil {
		return err
	}
	stored, err := x.Columns()
	if err != nil {
		return err
	}
	if x.Partial {
		if x.predicate, err = x.bind(trees.Predicate); err != nil {
			x.giveUp(err)
		}
	}
	for i, s := range stored {
		c := keyColumn{layout: s.Layout}
		var obstacle error
		if i >= len(x.Keys) {
			c.number = x.Included[i-len(x.Keys)]
		} else if c.number = x.Keys[i].Column; c.number == 0 {
			c.expression, obstacle = x.bind(trees.Expressions[i])
		}
		if obstacle == nil {
			obstacle = x.chooseHash(&c, i)
		}
		c.isUnknown = obstacle != nil
		if c.isUnknown {
			t.omit(x.subject, fmt.Sprintf("the values of its column %d", i+1), messageOf(obstacle))
		}
		x.columns = append(x.columns, c)
	}
	if x.btree != nil && x.btree.Ordered < len(x.Keys) {
		t.omit(x.subject, fmt.Sprintf("its order from column %d on", x.btree.Ordered+1), "pgsift or this host cannot reproduce that operator class or collation")
	}
	return nil
}

func (x *index) chooseHash(c *keyColumn, i int) (err error) {
	switch {
	case x.gin != nil && !x.gin.Columns[i].HasKnownKeys():
		return sqlstate.Unsupported("making the keys of the operator class %s", x.Keys[i].Class.Name)
	case x.gin != nil:
		c.typ = x.gin.Columns[i].Type
	case c.expression != nil:
		c.typ = c.expression.Type
	case c.number > 0 && x.table.heap.Columns[c.number-1].Missing != nil:
		// Older rows have no bytes for it.
		c.typ = x.table.heap.Columns[c.number-1].Type
	default:
		return nil
	}
	c.isOwnHash = c.typ.Kind.OrderedByWord()
	c.keyer, err = c.typ.Keyer(nil)
	return err
}

// ownLines is the room that keeps what a worker writes for each row out of the cache lines of another.
const ownLines = 256

// keyHasher hashes keys for one goroutine. No hash of a known key is 0.
type keyHasher struct {
	*index
	buffer []byte
}

// ofNull is a word that no common value has.
const ofNull = 0xD1B54A32D192ED03

func (h *keyHasher) ofValue(c *keyColumn, value *types.Datum) uint64 {
	if c.isOwnHash {
		return uint64(value.Word)
	}
	h.buffer = c.keyer(h.buffer[:0], *value)
	return h.table.seed.Bytes(h.buffer)
}

func (h *keyHasher) ofStored(c *keyColumn, stored []byte) uint64 {
	switch {
	case stored == nil:
		return ofNull
	case c.typ != nil:
		// What does not load differs from any value that does.
		if value, err := c.typ.Load(stored); err == nil {
			return h.ofValue(c, &value)
		}
	case c.layout.Length == 4:
		return uint64(binary.LittleEndian.Uint32(stored))
	case c.layout.Length == 8:
		return binary.LittleEndian.Uint64(stored)
	case c.layout.Length == attr.CString:
		// An index has a name without its padding.
		stored, _, _ = bytes.Cut(stored, []byte{0})
	}
	return h.table.seed.Bytes(stored)
}

// mix adds a column to a key. Only pairHash has to scatter the bits.
func mix(key, column uint64) uint64 { return max(key*0x9E3779B97F4A7C15+column, 1) }

func (h *keyHasher) ofEntry(values [][]byte) uint64 {
	key := mix(0, 0)
	for i := range h.columns {
		if c := &h.columns[i]; !c.isUnknown {
			key = mix(key, h.ofStored(c, values[i]))
		}
	}
	return key
}

func ginKind(column int, category ginpage.Category) uint64 {
	return uint64(column+1)<<8 | uint64(category)
}

func (h *keyHasher) ofGINKey(k *gin.Key) uint64 {
	c := &h.columns[k.Column]
	kind := ginKind(k.Column, k.Category)
	switch {
	case c.isUnknown:
		return 0
	case k.Category != ginpage.Value:
		return mix(kind, ofNull)
	}
	return mix(kind, h.ofValue(c, &k.Value))
}

// rowKeyer works out an index's entries from the rows that one scanner reads.
type rowKeyer struct {
	keyHasher
	row *rowReader
	// compiler is nil unless the index has expressions or a predicate. inputs has the columns that those read, by their numbers.
	compiler *eval.Compiler
	inputs   map[int]*batch.Vector
	filter   eval.Filter
	programs []eval.Program

	// wordsOnly is set if addWords may serve.
	wordsOnly bool
	words     []int64
	current   types.Element
	ginKeys   gin.KeyMaker
	keys      []uint64
	sum       uint64
	// collect, unless it is nil, is given each entry in place of the sums.
	collect func(key uint64, row tid.TID)
	_       [ownLines]byte
}

func (x *index) newRowKeyer(row *rowReader) (*rowKeyer, error) {
	k := &rowKeyer{keyHasher: keyHasher{index: x}, row: row, ginKeys: gin.KeyMaker{Index: x.gin}, programs: make([]eval.Program, len(x.columns))}
	k.keys, k.buffer = make([]uint64, 0, ownLines), make([]byte, 0, ownLines)
	expressions := []*expr.Expr{x.predicate}
	for _, c := range x.columns {
		expressions = append(expressions, c.expression)
	}
	expressions = slices.DeleteFunc(expressions, func(e *expr.Expr) bool { return e == nil })
	if len(expressions) == 0 {
		k.wordsOnly, k.words = slice.All(x.columns, x.hasWordKeys), make([]int64, 0, ownLines)
		return k, nil
	}
	if err := k.compile(expressions); sqlstate.Is(err, sqlstate.OutOfMemory) {
		return nil, err
	} else if err != nil {
		x.giveUp(err)
	}
	return k, nil
}

func (k *rowKeyer) compile(expressions []*expr.Expr) (err error) {
	mem := k.table.newContext("index expressions", memctx.Bump)
	vectors := make([]*batch.Vector, len(k.table.heap.Columns))
	k.inputs = map[int]*batch.Vector{}
	for _, e := range expressions {
		e.Walk(func(n *expr.Expr) {
			if n.Op == expr.Column && vectors[n.Slot] == nil && err == nil {
				vectors[n.Slot], err = batch.NewShortVector(mem, n.Type.Kind, 1)
				k.inputs[n.Slot+1] = vectors[n.Slot]
			}
		})
	}
	if err != nil {
		return err
	}
	k.compiler = eval.NewCompiler(k.table.ctx, mem.NewChild("index values", memctx.Bump), vectors, k.table.env.Style, nil)
	k.compiler.OneRow()
	if k.predicate != nil {
		k.filter, err = k.compiler.CompileFilter(k.predicate)
	}
	for i, c := range k.columns {
		if c.expression != nil && !c.isUnknown && err == nil {
			k.programs[i], err = k.compiler.Compile(c.expression)
		}
	}
	return err
}

// add takes the row that the reader is on.
func (k *rowKeyer) add(row tid.TID) {
	if k.isUnmatched.Load() || k.wordsOnly && k.collect == nil && k.addWords(row) {
		return
	}
	k.keys = k.keys[:0]
	isIndexed, err := true, error(nil)
	if k.compiler != nil {
		isIndexed, err = k.compute()
	}
	switch {
	case err != nil || !isIndexed:
	case k.gin != nil:
		err = k.makeGINKeys()
	default:
		err = k.makeBTreeKey()
	}
	if err != nil {
		k.giveUp(err)
	}
	if k.collect != nil {
		for _, key := range k.keys {
			k.collect(key, row)
		}
		return
	}
	sum := k.sum
	for _, key := range k.keys {
		sum += pairHash(key, row)
	}
	k.sum = sum
	if isIndexed && k.unseen != nil {
		word, bit := k.unseenBit(row)
		*word |= bit
	}
}

func (k *rowKeyer) endChunk(first uint32) {
	atomic.AddUint64(&k.sums[k.chunkOf(first)], k.sum)
	k.sum = 0
}

// compute runs the expressions, if the row passes the predicate.
func (k *rowKeyer) compute() (passes bool, _ error) {
	k.compiler.NextBatch()
	for number, vector := range k.inputs {
		if err := k.row.load(number, &k.current); err != nil {
			return false, err
		}
		vector.Reset()
		vector.Store(0, k.current)
	}
	if k.filter != nil {
		if rows, err := k.filter(batch.First(1)); len(rows) == 0 || err != nil {
			return false, err
		}
	}
	for i := range k.programs {
		if p := &k.programs[i]; p.Out != nil {
			if err := p.Run(batch.First(1)); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// load puts the row's value for one of the index's columns into current.
func (k *rowKeyer) load(i int) error {
	if c := &k.columns[i]; c.expression == nil {
		return k.row.load(c.number, &k.current)
	}
	k.programs[i].Out.Load(0, &k.current)
	return nil
}

func (k *rowKeyer) makeBTreeKey() error {
	key := mix(0, 0)
	for i := range k.columns {
		hash := uint64(ofNull)
		switch c := &k.columns[i]; {
		case c.isUnknown:
			continue
		case c.typ != nil:
			if err := k.load(i); err != nil {
				return err
			} else if !k.current.Null {
				hash = k.ofValue(c, &k.current.Datum)
			}
		case c.number == heap.OIDColumn:
			hash = k.ofStored(c, k.row.tuple.OID())
		case c.number <= len(k.row.stored):
			hash = k.ofStored(c, k.row.stored[c.number-1])
		}
		key = mix(key, hash)
	}
	k.keys = append(k.keys, key)
	return nil
}

func (k *rowKeyer) makeGINKeys() error {
	for i := range k.columns {
		if k.columns[i].isUnknown {
			continue
		}
		if err := k.load(i); err != nil {
			return err
		}
		keys, err := k.ginKeys.Of(i, &k.current)
		if err != nil {
			return err
		}
		for j := range keys {
			k.keys = append(k.keys, k.ofGINKey(&keys[j]))
		}
	}
	if len(k.keys) > 1 {
		slices.Sort(k.keys)
		k.keys = slices.Compact(k.keys)
	}
	return nil
}
