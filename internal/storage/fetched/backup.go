package fetched

import (
	"bytes"
	"errors"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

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
	options Options
	stored  memo[repository.File]
	files   memo[openFile]
	meters  memo[*meter]
	// entered has the folders whose catalogs have been asked for.
	entered sync.Map
}

// openFile is fetched or mapped.
type openFile struct {
	source.File
	// awaitAll returns once all of its bytes may be read.
	awaitAll func() error
}

// Backup returns the files of a tree, which it then owns.
func Backup(demand *Demand, tree repository.Tree, options Options) source.Files {
	b := &backupFiles{scratch: newScratch(demand, options.Temp), tree: tree, options: options}
	for _, name := range clusterFiles {
		b.foresee(name)
	}
	return b
}

// foresee starts to fetch a file that will be read whole, if it exists.
func (b *backupFiles) foresee(name string) {
	if !b.options.Distant {
		return
	}
	b.running.Go(func() {
		if f, err := b.open(name); err == nil { // Whoever needs it reports why not.
			f.ReadAhead()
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

func (b *backupFiles) find(name string) (repository.File, error) {
	return b.stored.get(name, func(name string) (repository.File, error) { return b.tree.Open(b.context(), name) })
}

func (b *backupFiles) open(name string) (openFile, error) {
	return b.files.get(name, func(name string) (openFile, error) {
		stored, err := b.find(name)
		if err != nil {
			return openFile{}, err
		}
		mapping, err := b.mappingOf(stored)
		if err != nil {
			return openFile{}, err
		}
		if mapping == nil {
			return b.openFetched(name, stored)
		}
		placed, err := b.place(mapping, stored.Size())
		return openFile{placed, placed.CheckAll}, err
	})
}

func (b *backupFiles) mappingOf(stored repository.File) (*repository.Mapping, error) {
	mappable, mayBeMapped := stored.(repository.Mappable)
	if !mayBeMapped || stored.Size() == 0 {
		return nil, nil
	}
	return mappable.Mapping(b.context())
}

func (b *backupFiles) openFetched(name string, stored repository.File) (openFile, error) {
	f, err := b.newFile(b.Path(name), stored)
	if err != nil {
		return openFile{}, err
	}
	if b.options.Progress != nil && stored.Size() > smallFile {
		fork := strings.TrimSuffix(name, path.Ext(name))
		f.meter, _ = b.meters.get(fork, func(fork string) (*meter, error) {
			return &meter{task: "fetching " + fork, report: b.options.Progress}, nil
		})
		f.offset = f.meter.addSegment(stored.Size())
	}
	return openFile{source.File{Bytes: f.region.Bytes, Check: f.check, Pager: f}, f.awaitAll}, nil
}

func (b *backupFiles) Path(name string) string { return b.tree.Path(name) }

func (b *backupFiles) ReadDir(name string) ([]string, error) { return b.tree.List(b.context(), name) }

func (b *backupFiles) TablespaceLocation(oid uint32) (string, error) {
	return b.tree.TablespaceLocation(oid), nil
}

func (b *backupFiles) Size(name string) (int64, error) {
	stored, err := b.find(name)
	if err != nil {
		return 0, err
	}
	return stored.Size(), nil
}

func (b *backupFiles) ReadFile(name string) (data []byte, _ error) {
	b.enter(name)
	f, err := b.open(name)
	if err != nil {
		return nil, err
	}
	err = source.Guard(func() error {
		if err := f.awaitAll(); err != nil {
			return err
		}
		data = bytes.Clone(f.Bytes)
		return nil
	})
	return data, err
}

func (b *backupFiles) Open(name string) (source.File, error) {
	b.enter(name)
	f, err := b.open(name)
	if err == nil && b.options.Distant && len(f.Bytes) <= smallFile {
		f.ReadAhead()
	}
	return f.File, err
}

func (b *backupFiles) Close() error { return errors.Join(b.scratch.Close(), b.tree.Close()) }
