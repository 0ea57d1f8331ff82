package conn

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// producer is where a portal's rows come from: a query.Run, or textRows.
type producer interface {
	Columns() []*batch.Vector
	Next() (batch.Rows, error)
	Suspend()
	Close()
}

// reader is a portal's place in its rows.
type reader struct {
	// rows is nil before the first row is asked for, and after the last.
	rows producer
	// cancel is set if the producer outlasts statements, and so has a context of its own.
	cancel context.CancelCauseFunc
	// kept is nil unless the portal is a cursor that may go backward. Its rows then come through that, whose memory is keptMem.
	kept    *rowstore.Scroll
	keptMem *memctx.Context
	// pending is what is left of the producer's latest batch.
	pending batch.Rows
	out     batch.Batch
	// newEncoder is set while all rows are being read by one who lets the workers print them. If they do, isEncoded is too.
	newEncoder query.NewEncoder
	isEncoded  bool
	// position counts the rows given so far, and toSkip those of them that a producer which has started again must pass over.
	position, toSkip int64
	atEnd            bool
}

// release stops the producer and returns its memory.
func (r *reader) release() {
	if r.rows != nil {
		r.rows.Close()
	}
	if r.keptMem != nil {
		r.keptMem.Delete()
	}
	if r.cancel != nil {
		r.cancel(nil)
	}
	*r = reader{position: r.position, atEnd: r.atEnd}
}

// visitor takes some of a portal's rows.
type visitor = func(*batch.Batch) error

// read passes up to most of a portal's next rows to visit, and returns their count.
func (s statement) read(p *Portal, most int64, visit visitor) (count int64, err error) {
	if p.atEnd {
		return 0, nil
	}
	return s.running(p, most, func() (int64, error) { return s.advance(p, most, visit) })
}

// running calls work, which takes up to most rows, while a portal's producer is open and right for the settings.
func (s statement) running(p *Portal, most int64, work func() (int64, error)) (int64, error) {
	sound := false
	// A fault in a mapped page unwinds through here too.
	defer func() {
		s.Yield()
		if !sound {
			p.abandon()
		}
		s.reading = nil
	}()
	if err := s.follow(p); err != nil {
		return 0, err
	}
	ctx, lasting := s.ctx, most != allRows || p.pin.settings != nil
	if p.rows == nil && lasting {
		ctx, p.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	}
	if cancel, outer := p.cancel, s.ctx; cancel != nil {
		defer context.AfterFunc(outer, func() { cancel(outer.Err()) })()
	}
	if p.rows == nil {
		if err := s.open(ctx, p, lasting); err != nil {
			return 0, err
		}
		if err := s.keepRows(p); err != nil {
			return 0, err
		}
	}
	p.pin.begun = p.pin.begun || most > 0
	s.reading = p
	count, err := work()
	sound = err == nil
	return count, err
}

func (s statement) advance(p *Portal, most int64, visit visitor) (count int64, err error) {
	for count < most {
		if len(p.pending) == 0 {
			if p.pending, err = p.nextBatch(); err != nil {
				return 0, err
			}
		}
		s.deliverWarnings(s.sink)
		p.atEnd = p.pending == nil
		if p.atEnd {
			p.finish()
			break
		}
		if p.toSkip > 0 {
			skipped := min(p.toSkip, int64(len(p.pending)))
			p.pending, p.toSkip = p.pending[skipped:], p.toSkip-skipped
			continue
		}
		taken := min(most-count, int64(len(p.pending)))
		p.out.Rows, p.pending = p.pending[:taken], p.pending[taken:]
		count, p.position = count+taken, p.position+taken
		if err := visit(&p.out); err != nil {
			return 0, err
		}
	}
	return count, nil
}

// open starts a portal's producer, which lasts as long as ctx.
func (s statement) open(ctx context.Context, p *Portal, lasting bool) error {
	env, err := s.environmentOf(p, lasting && p.Statement.node.GetSelectStmt() != nil)
	if err != nil {
		return err
	}
	switch n := p.Statement.node.GetNode().(type) {
	case *pg.Node_VariableShowStmt:
		p.rows, err = s.show(n.VariableShowStmt.GetName())
	case *pg.Node_ExplainStmt:
		p.rows, err = s.explain(ctx, env, p, n.ExplainStmt)
	case *pg.Node_ExecuteStmt:
		err = s.startPrepared(ctx, env, p, n.ExecuteStmt)
	default:
		err = s.start(ctx, env, p, p.Statement.query, p.args)
	}
	if err == nil {
		p.out.Columns = p.rows.Columns()
	}
	return err
}

func (c *Conn) start(ctx context.Context, env *query.Env, p *Portal, q *query.Statement, args []types.Element) error {
	c.transaction.queried = true
	run, err := q.StartEncoding(ctx, env, args, p.newEncoder)
	if err == nil {
		p.rows, p.isEncoded = run, run.IsEncoded
	}
	return err
}

// readPrinting is read for a visitor that prints the rows. If it wants all from the start, the workers may do that with encoders of
// their own. The visitor then finds isEncoded set, and each row's bytes in the only column.
func (s statement) readPrinting(p *Portal, most int64, newEncoder query.NewEncoder, visit visitor) (int64, error) {
	if most == allRows && p.rows == nil && p.pin.settings == nil && p.position == 0 && p.scrolling < scrollsIfSmall {
		p.newEncoder = newEncoder
	}
	return s.read(p, most, visit)
}

// eachEncoded visits the rows of such a batch.
func eachEncoded(b *batch.Batch, visit func(row []byte) error) error {
	for _, row := range b.Rows {
		if err := visit(b.Columns[0].Bytes[row]); err != nil {
			return err
		}
	}
	return nil
}

// checkSameTypes guards a portal whose rows come from another object, which may have been replaced since Bind.
func checkSameTypes(bound, actual []Column) error {
	// A user's type may differ between moments.
	isSame := func(a, b Column) bool {
		return a.Type == b.Type || a.Type.OID == b.Type.OID && catalog.IsBuiltin(a.Type.OID)
	}
	if !slices.EqualFunc(bound, actual, isSame) {
		return query.ErrResultChanged
	}
	return nil
}

// textRows is a result whose values are all kept as text.
type textRows struct {
	left    [][]string
	vectors []*batch.Vector
}

func newTextRows(width int, rows [][]string) *textRows {
	t := &textRows{left: rows}
	for range width {
		t.vectors = append(t.vectors, &batch.Vector{Bytes: make([][]byte, min(len(rows), batch.Capacity))})
	}
	return t
}

func (t *textRows) Columns() []*batch.Vector { return t.vectors }

func (t *textRows) Next() (batch.Rows, error) {
	count := min(len(t.left), batch.Capacity)
	if count == 0 {
		return nil, nil
	}
	for i, row := range t.left[:count] {
		for column, text := range row {
			t.vectors[column].Bytes[i] = []byte(text)
		}
	}
	t.left = t.left[count:]
	return batch.First(count), nil
}

func (*textRows) Suspend() {}

func (*textRows) Close() {}

func (c *Conn) textColumns(oid types.OID, names ...string) ([]Column, error) {
	t, err := c.db.Type(oid)
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Type: t, Modifier: types.NoModifier}
	}
	return columns, err
}
