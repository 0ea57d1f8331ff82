package export

import (
	"context"
	"slices"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
)

// target is a file to write.
type target struct {
	path  string
	scans []scan
	// forms has the typed columns that an earlier attempt found unfit for their types.
	forms map[int]tabular.Form

	// Only the piece whose turn it is changes these.
	rows      int64
	committed bool
}

// attempt is one writing of a target.
type attempt struct {
	*target
	file *outfile.File

	mu    sync.Mutex
	typed tabular.File
	// unfit has the columns that need another form. If there are any, the file must be written again.
	unfit map[int]tabular.Form
}

func (a *attempt) isSpoiled() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.unfit) > 0
}

// finish gives the file its name, unless it must be written again.
func (a *attempt) finish() (err error) {
	defer a.file.Discard()
	typed := a.typed
	a.typed = nil
	if a.isSpoiled() {
		return nil
	}
	if typed != nil {
		err = typed.Close()
	}
	if err == nil {
		err = a.file.Commit()
	}
	a.committed = err == nil
	return err
}

// piece is one worker's share of a file.
type piece struct {
	*attempt
	// relation and query are nil if there is only text.
	relation        *catalog.Relation
	query           *pg.Node
	head, tail      string
	bytes           int64
	isFirst, isLast bool
	// turn is closed once all the file's earlier pieces are in, and done once this one is.
	turn, done chan struct{}
}

// write writes some targets, and returns those that are not yet whole.
func (j *job) write(parent context.Context, targets []*target) (_ []*target, err error) {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	for _, t := range targets {
		for _, s := range t.scans {
			j.tally.expect(s.bytes)
		}
	}
	pieces := make(chan piece)
	var workers sync.WaitGroup
	for range j.Workers {
		workers.Go(func() {
			if err := j.work(ctx, pieces); err != nil {
				fail(err)
			}
		})
	}
	var attempts []*attempt
	for i := 0; i < len(targets) && ctx.Err() == nil; i++ {
		a := &attempt{target: targets[i], unfit: map[int]tabular.Form{}}
		if a.file, err = j.Rules.Create(a.path); err != nil {
			fail(err)
			break
		}
		a.rows, attempts = 0, append(attempts, a)
		j.handOut(ctx, a, pieces)
	}
	close(pieces)
	workers.Wait()
	j.tally.finish()
	for _, a := range attempts {
		a.file.Discard()
		if !a.committed {
			for column, form := range a.forms {
				a.unfit[column] = max(form, a.unfit[column])
			}
			a.forms = a.unfit
		}
	}
	if parent.Err() != nil {
		return nil, sqlstate.Errorf(sqlstate.QueryCanceled, "canceling the export due to user request")
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return t.committed }), context.Cause(ctx)
}

// handOut gives workers a file's pieces in order, so that the one whose turn it is always has a worker.
func (j *job) handOut(ctx context.Context, a *attempt, pieces chan<- piece) {
	turn := make(chan struct{})
	close(turn)
	for n, s := range a.scans {
		count := s.pieceCount(j.Format)
		for i := range count {
			p := piece{attempt: a, relation: s.relation, bytes: s.bytes / count, turn: turn, done: make(chan struct{})}
			if s.relation != nil {
				p.query = s.query(i, count)
			}
			if i == 0 {
				p.head, p.isFirst = s.head, n == 0
			}
			if i == count-1 {
				p.tail, p.isLast = s.tail, n == len(a.scans)-1
			}
			select {
			case pieces <- p:
				turn = p.done
			case <-ctx.Done():
				return
			}
		}
	}
}
