package fetched

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// Options adjusts Backup and Archive.
type Options struct {
	Temp *spill.Folder
	// Distant says that a request takes long, so that what nearly any command needs is best fetched together.
	Distant bool
}

// smallFile is fetched whole when it is first touched: it takes little longer than one page does.
const smallFile = 256 << 10

// The catalogs are named by the files that initdb gives them. One that has moved since is only fetched later.
var (
	// Beside the small files: pg_authid, pg_database, pg_db_role_setting, and their keys.
	clusterFiles = []string{
		"PG_VERSION", control.Path, backup.LabelFile, backup.ManifestFile, "postgresql.conf", "postgresql.auto.conf", "postmaster.opts",
		"global/" + relmap.FileName, "global/1260", "global/2677", "global/1262", "global/2672", "global/2964", "global/2965",
	}
	// From pg_type to pg_collation, each that binding and planning scan, and then their keys.
	databaseFiles = []int{
		1247, 1249, 1255, 1259, 2601, 2602, 2605, 2606, 2610, 2611, 2615, 2616, 2617, 2619, 3456,
		2703, 2659, 2690, 2662, 2660, 2667, 2679, 2680, 2685, 2688, 3085,
	}
)

// backupFiles implements source.Files.
type backupFiles struct {
	*scratch
	tree    repository.Tree
	distant bool
	files   memo[*file]
	// entered has the folders whose catalogs have been asked for.
	entered sync.Map
}

// Backup returns the files of a tree, which it then owns. Fetches stop when ctx ends.
func Backup(ctx context.Context, tree repository.Tree, options Options) source.Files {
	b := &backupFiles{scratch: newScratch(ctx, options.Temp), tree: tree, distant: options.Distant}
	for _, name := range clusterFiles {
		b.foresee(name)
	}
	return b
}

// foresee starts to fetch a file that will be read whole, if it exists.
func (b *backupFiles) foresee(name string) {
	if !b.distant {
		return
	}
	b.running.Go(func() {
		if f, err := b.open(name); err == nil { // Whoever needs it reports why not.
			f.ReadAhead(0, f.blocks())
		}
		// Its visibility map is asked whether the file has lost its end.
		if _, err := strconv.Atoi(path.Base(name)); err == nil {
			b.foresee(name + string(source.VisibilityFork))
		}
	})
}

// enter foresees a database's catalogs when its relation map is asked for, which is the first step towards them.
func (b *backupFiles) enter(name string) {
	folder, base := path.Split(name)
	if base != relmap.FileName || folder == "global/" {
		return
	}
	if _, again := b.entered.LoadOrStore(folder, struct{}{}); again {
		return
	}
	for _, number := range databaseFiles {
		b.foresee(folder + strconv.Itoa(number))
	}
}

func (b *backupFiles) open(name string) (*file, error) {
	return b.files.get(name, func(name string) (*file, error) {
		opened, err := b.tree.Open(b.ctx, name)
		if err != nil {
			return nil, err
		}
		return b.newFile(b.Path(name), opened)
	})
}

func (b *backupFiles) Path(name string) string { return b.tree.Path(name) }

func (b *backupFiles) ReadDir(name string) ([]string, error) { return b.tree.List(b.ctx, name) }

func (b *backupFiles) TablespaceLocation(oid uint32) (string, error) {
	return b.tree.TablespaceLocation(oid), nil
}

func (b *backupFiles) Size(name string) (int64, error) {
	f, err := b.open(name)
	if err != nil {
		return 0, err
	}
	return f.source.Size(), nil
}

func (b *backupFiles) whole(name string) ([]byte, error) {
	b.enter(name)
	f, err := b.open(name)
	if err != nil {
		return nil, err
	}
	if err := f.awaitAll(); err != nil {
		return nil, err
	}
	return f.region.Bytes, nil
}

func (b *backupFiles) ReadFile(name string) ([]byte, error) {
	mapped, err := b.whole(name)
	return bytes.Clone(mapped), err
}

func (b *backupFiles) Open(name string) (source.File, error) {
	b.enter(name)
	f, err := b.open(name)
	if err != nil {
		return source.File{}, err
	}
	if b.distant && f.source.Size() <= smallFile {
		f.ReadAhead(0, f.blocks())
	}
	return source.File{Bytes: f.region.Bytes, Check: f.check, Pager: f}, nil
}

func (b *backupFiles) Close() error { return errors.Join(b.scratch.Close(), b.tree.Close()) }
