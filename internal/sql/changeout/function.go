package changeout

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Column is one of those that Function returns.
type Column struct {
	Name string
	Type types.OID
}

// pgLSN is the OID of pg_lsn.
const pgLSN types.OID = 3220

// Columns has the members of JSON's objects, in their order. An xid is a bigint, so that it sorts.
var Columns = []Column{
	{"xid", types.Int8OID}, {"time", types.TimestampTZOID}, {"lsn", pgLSN},
	{"database", types.TextOID}, {"schema", types.TextOID}, {"table", types.TextOID}, {"operation", types.TextOID},
	{"old", types.JSONBOID}, {"new", types.JSONBOID},
}

// lsnSortBit is flipped in a pg_lsn's word, so that words sort as values do.
const lsnSortBit = 1 << 63

// wordColumns is how many of Columns come before those that have bytes.
const wordColumns = 3

// Function is the SQL function that returns changes as rows.
type Function struct {
	// Open returns the changes that a call's arguments ask for.
	Open func(ctx context.Context, args []types.Element) (*changes.Log, error)
	// Report takes what a call found besides, once it has given all its rows.
	Report func(*changes.Report)
}

// Implementation returns the function for a statement.
func (f Function) Implementation() builtin.SetFunction {
	return builtin.SetFunction{Prepare: func(site *builtin.Site) (builtin.Generator, error) {
		return &generator{Function: f, site: site}, nil
	}}
}

// generator gives what a Printer packs on goroutines of its own, so a LIMIT reads little of the WAL.
type generator struct {
	Function
	site *builtin.Site
	call *call
	// unread is the rest of the rows that the call has handed over, and waits for.
	unread  []byte
	isOwing bool
}

// call is a Printer at work. It is an io.Writer.
type call struct {
	ctx    context.Context
	cancel context.CancelFunc
	// packed is closed once report and err are set. Each that it sends must be answered on read.
	packed chan []byte
	read   chan struct{}
	report *changes.Report
	err    error
}

func (c *call) Write(rows []byte) (int, error) {
	select {
	case c.packed <- rows:
	case <-c.ctx.Done():
		return 0, c.ctx.Err()
	}
	// The statement may be reading them even if it has been cancelled.
	<-c.read
	return len(rows), nil
}

func (g *generator) Start(args []types.Element) error {
	g.stop()
	ctx, cancel := context.WithCancel(g.site.Context)
	log, err := g.Open(ctx, args)
	if err != nil {
		cancel()
		return err
	}
	g.call = &call{ctx: ctx, cancel: cancel, packed: make(chan []byte), read: make(chan struct{})}
	style := g.site.Style
	printer := Printer{Format: newPacker, Styles: func(*catalog.Database) (*types.Style, error) { return style, nil }}
	go func(c *call) {
		defer close(c.packed)
		c.report, c.err = printer.Print(ctx, log, style.Pool, c)
		c.err = cmp.Or(c.err, log.Close())
	}(g.call)
	return nil
}

// stop ends the call, if there is one, and waits until it has let go of the cluster.
func (g *generator) stop() {
	if g.call == nil {
		return
	}
	g.call.cancel()
	for g.refill() {
	}
	g.call, g.unread = nil, nil
}

// refill reports whether the call had more.
func (g *generator) refill() bool {
	if g.isOwing {
		g.call.read <- struct{}{}
	}
	g.unread, g.isOwing = <-g.call.packed
	return g.isOwing
}

func (g *generator) Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (count int, err error) {
	// mem outlives the statement's context only when the statement ends.
	mem.OnReset(func() {
		if g.site.Context.Err() != nil {
			g.stop()
		}
	})
	for g.call != nil && count < limit {
		if len(g.unread) > 0 {
			if err := g.unpack(out, uint16(first+count), mem); err != nil {
				return 0, err
			}
			count++
		} else if !g.refill() {
			return count, g.finish()
		}
	}
	return count, nil
}

func (g *generator) finish() error {
	ended := g.call
	g.stop()
	if ended.err == nil {
		g.Report(ended.report)
	}
	return ended.err
}

// A packed row has eight bytes for each word, and each other value after its length. No jsonb is empty, so that is NULL.

func (g *generator) unpack(out []*batch.Vector, row uint16, mem *memctx.Context) (err error) {
	for i, v := range out {
		word := int64(binary.LittleEndian.Uint64(g.unread))
		g.unread = g.unread[8:]
		switch {
		case i < wordColumns:
			v.Words[row] = word
		case word == 0:
			v.SetNull(row)
		default:
			if v.Bytes[row], err = mem.Clone(g.unread[:word]); err != nil {
				return err
			}
			g.unread = g.unread[word:]
		}
	}
	return nil
}

// packer is the Lines of packed rows.
type packer struct {
	jsonRows
	style   *types.Style
	builder jsonb.Builder
	names   []byte
	// text is a row in UTF-8, and converted the same in the database's encoding.
	text, converted []byte
}

func newPacker(table *changes.Table, style *types.Style) (Lines, error) {
	rows, err := newJSONRows(table, style)
	p, relation := &packer{jsonRows: rows, style: style, builder: jsonb.Builder{Pool: style.Pool}}, table.Relation
	for _, name := range [...]string{relation.Database().Name, relation.Schema(), relation.Name} {
		p.names = appendText(p.names, name)
	}
	return p, err
}

func appendText(dst []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(len(text))), text...)
}

func (p *packer) Append(dst []byte, row uint16) (_ []byte, err error) {
	c := &p.batch.Changes[row]
	for _, word := range [wordColumns]uint64{uint64(c.XID), uint64(datetime.FromTime(c.Time)), uint64(c.LSN) ^ lsnSortBit} {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	dst = appendText(append(dst, p.names...), c.Operation.String())
	if dst, err = p.appendJSONB(dst, p.old, row, c.Operation != changes.Insert); err != nil {
		return nil, err
	}
	return p.appendJSONB(dst, p.new, row, c.Operation != changes.Delete)
}

func (p *packer) appendJSONB(dst []byte, side []*batch.Vector, row uint16, exists bool) (_ []byte, err error) {
	dst = binary.LittleEndian.AppendUint64(dst, 0)
	if !exists {
		return dst, nil
	}
	if p.text, err = p.appendRow(p.text[:0], side, row, true); err != nil {
		return nil, err
	}
	if p.converted, err = p.style.Encoding.FromUTF8(p.converted[:0], p.text); err != nil {
		return nil, err
	}
	start := len(dst)
	if dst, err = p.builder.AppendParsed(dst, p.converted, p.style.Encoding); err != nil {
		return nil, err
	}
	binary.LittleEndian.PutUint64(dst[start-8:], uint64(len(dst)-start))
	return dst, nil
}
