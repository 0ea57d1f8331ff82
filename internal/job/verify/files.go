package verify

import (
	"context"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// eachChunk divides some of a relation's blocks among workers. newVisitor is called on each worker's goroutine.
func (c *cluster) eachChunk(pages *source.Relation, first, end uint32, newVisitor func() (visit func(first, end uint32) error, _ error)) error {
	s := sweep.New(pages, first, end)
	return sweep.Together(c.ctx, sweep.Workers(c.Workers, end-first), func(ctx context.Context, _ int) error {
		visit, err := newVisitor()
		for err == nil && !s.Done() {
			first, end := s.Claim()
			if first < end {
				pages.Populate(first, end)
				err = visit(first, end)
			}
			if err == nil {
				err = ctx.Err()
			}
		}
		return err
	})
}

// sweepPages checks each page's header and checksum.
func (c *cluster) sweepPages(pages *source.Relation, damaged func(block uint32, err error)) error {
	return c.eachChunk(pages, 0, pages.Blocks(), func() (func(first, end uint32) error, error) {
		return func(first, end uint32) error {
			for block := first; block < end; block++ {
				if _, err := pages.Page(block); err != nil {
					damaged(block, err)
				}
			}
			c.advance(end - first)
			return nil
		}, nil
	})
}

// sweepOtherFiles checks the pages of the forks that no table or index needs: free space maps, init forks, and what a crash has left behind.
func (c *cluster) sweepOtherFiles() {
	release := c.src.Control().Release
	for _, folder := range append(source.DatabaseFolders(c.src, release), source.Locator{Tablespace: source.GlobalTablespace}) {
		names, _ := c.src.ReadDir(folder.Folder(release)) // Its tables have said what is missing.
		for _, name := range names {
			number, fork, hasFork := strings.Cut(name, "_")
			file, err := strconv.ParseUint(number, 10, 32)
			at := source.Locator{Tablespace: folder.Tablespace, Database: folder.Database, File: uint32(file)}
			if hasFork {
				at.Fork = source.Fork("_" + fork)
			}
			if _, isSwept := c.swept.Load(at); err == nil && !isSwept && isFork(at.Fork) && c.ctx.Err() == nil {
				c.sweepFork(at)
			}
		}
	}
}

func isFork(fork source.Fork) bool {
	return fork == source.MainFork || fork == source.VisibilityFork || fork == source.FreeSpaceFork || fork == source.InitFork
}

func (c *cluster) sweepFork(at source.Locator) {
	subject := Subject{Backup: c.backup, Object: "file " + at.SegmentName(c.src.Control().Release, 0)}
	pages, err := c.src.Relation(at)
	if err == nil {
		err = c.sweepPages(pages, func(block uint32, err error) {
			c.find(&Finding{Subject: subject, Block: &block, Cause: messageOf(err), Readable: readableOrphan})
		})
	}
	c.note(subject, readableOrphan, err)
}
