package image

import (
	"errors"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/infer"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// TableFile is the pages of one relation's file, and of its later segments, without a cluster.
type TableFile struct {
	Pages *source.Relation
	files source.Files
}

// OpenTableFile maps them. They are held to their checksums if the first page has one.
func OpenTableFile(path string) (*TableFile, error) {
	files, name := datadir.Folder(filepath.Dir(path)), filepath.Base(path)
	segments, err := source.SurveyFiles(files, name, source.SegmentsCheckedPastEnd)
	if source.IsMissing(err) {
		return nil, sqlstate.From(err).WithHint("Give the table's first file, such as base/16384/16385.")
	} else if err != nil {
		return nil, err
	}
	if size, _ := files.Size(name); size > 0 && size < page.Size { // The survey has reported any error.
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%q is not a table's file: it is shorter than a page", path)
	}
	pages, err := segments.Open(files, source.Rules{Checksums: infer.HasChecksums(files, name)})
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return &TableFile{pages, files}, nil
}

// Close unmaps the pages.
func (f *TableFile) Close() error { return f.files.Close() }
