package conn

import (
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// storedRows is the result of a FETCH or an EXECUTE that is read a few rows at a time. As in
// PostgreSQL, such a statement runs to its end at once, so later ones cannot change what it gives.
type storedRows struct {
	*rowstore.Reader
	mem   *memctx.Context
	store *rowstore.Store
}

func (*storedRows) Suspend() {}

func (r *storedRows) Close() {
	r.store.Close()
	r.mem.Delete()
}

// executeAhead runs an EXECUTE to its end, and sends the first of its rows.
func (s statement) executeAhead(p *Portal, limit int64) (int64, error) {
	whole := Portal{Statement: p.Statement, Columns: p.Columns}
	defer whole.release()
	if err := s.store(p, s.rowsOf(&whole, allRows)); err != nil {
		return 0, err
	}
	return s.send(p, p.Columns, limit)
}

// rowsOf returns what gives the next rows of a portal, up to most.
func (s statement) rowsOf(p *Portal, most int64) func(visitor) (int64, error) {
	return func(visit visitor) (int64, error) { return s.read(p, most, visit) }
}

func (c *Conn) storeFor(p *Portal) rowstore.Config {
	columns := make([]*types.Type, len(p.Columns))
	for i, column := range p.Columns {
		columns[i] = column.Type
	}
	return rowstore.Config{Columns: columns, WorkMem: c.settings.Planning.WorkMem, Temp: c.engine.temp}
}

// store keeps some rows as those of a portal.
func (s statement) store(p *Portal, give func(visitor) (int64, error)) (err error) {
	rows := &storedRows{mem: s.engine.pool.NewContext("portal", memctx.Bump)}
	rows.store = rowstore.New(rows.mem, s.storeFor(p))
	p.rows, p.stored = rows, true
	rows.Reader, err = rows.store.NewReader(rows.mem)
	if err != nil {
		return err
	}
	p.out.Columns = rows.Columns()
	_, err = give(rows.store.Add)
	if err != nil {
		p.abandon()
	}
	return withoutPosition(err)
}
