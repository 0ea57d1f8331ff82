package walg

import (
	"context"
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/tarparts"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	tablespaceMap = "tablespace_map"
	// labelPart and controlPart start the names of the parts that are written last, and override the others.
	labelPart, controlPart = "backup_label.tar", "pg_control.tar"
	otherBackupHint        = "Copy the backup again from the original, or choose another with " + optionname.Backup + "."
)

// description is what a backup's list says of a file.
type description struct{ IsIncremented, IsSkipped bool }

// filesMetadata is files_metadata.json, or part of an old sentinel.
type filesMetadata struct {
	Files       map[string]description
	TarFileSets map[string][]string
}

// layer is one backup of a chain, without the others.
type layer struct {
	*entry
	url string
	// files is nil if the backup has no list. It has folders too.
	files map[string]description
	// holders has the name of the part that holds a file, if that is known, and indexes each part's place in tars.
	holders map[string]string
	indexes map[string]int
	tars    *tarparts.Tree
}

func (p *prefix) openLayer(ctx context.Context, e *entry) (*layer, error) {
	var metadata filesMetadata
	var objects []blob.Object
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.readFilesMetadata(ctx, e, &metadata) })
	group.Go(func() (err error) {
		objects, err = blob.ListAll(ctx, p.place.Store, path.Join(p.backups, e.label, partsFolder))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	l := &layer{entry: e, url: p.place.Store.URL(path.Join(p.backups, e.label)), holders: map[string]string{}, indexes: map[string]int{}}
	l.addList(metadata)
	parts, err := l.addParts(p, objects)
	if err != nil {
		return nil, err
	}
	if l.files == nil && e.sentinel.DeltaFrom != "" {
		return nil, l.damaged("it is a delta with no list of files")
	}
	l.tars = tarparts.NewTree(p.place, parts)
	return l, nil
}

func (p *prefix) readFilesMetadata(ctx context.Context, e *entry, metadata *filesMetadata) error {
	if e.sentinel.FilesMetadataDisabled {
		return nil
	}
	object := blob.Object{Key: path.Join(p.backups, e.label, "files_metadata.json")}
	text, err := blob.ReadAll(ctx, p.place.Store, object, 0, blob.ToEnd)
	if blob.IsMissing(err) && e.sentinel.Version < sentinelVersion {
		object = e.object
		text, err = blob.ReadAll(ctx, p.place.Store, object, 0, object.Size)
	}
	if err != nil {
		return repository.Lost(err)
	}
	if err := json.Unmarshal(text, metadata); err != nil {
		return sqlstate.Corrupt("damaged file %q: %v", p.place.Store.URL(object.Key), err).WithHint(otherBackupHint)
	}
	return nil
}

func (l *layer) addList(metadata filesMetadata) {
	if len(metadata.Files) == 0 {
		return
	}
	l.files = make(map[string]description, len(metadata.Files))
	for name, d := range metadata.Files {
		l.files[tarscan.CleanName(name)] = d
	}
	l.files[backup.LabelFile], l.files[control.Path] = description{}, description{}
	for part, names := range metadata.TarFileSets {
		for _, name := range names {
			l.holders[tarscan.CleanName(name)] = part
		}
	}
}

func (l *layer) addParts(p *prefix, objects []blob.Object) (parts []tarparts.Part, _ error) {
	var stored int64
	// One that was taken over the replication protocol has no part for its label, and leaves some unclosed.
	isStreamed := true
	for _, object := range objects {
		name, url := object.Name(), p.place.Store.URL(object.Key)
		if path.Ext(name) != ".tar" && path.Ext(stem(name)) != ".tar" || strings.HasPrefix(name, ".") {
			continue
		}
		if err := checkCompression(url); err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, controlPart) {
			l.holders[control.Path] = name
		}
		if strings.HasPrefix(name, labelPart) {
			l.holders[backup.LabelFile], l.holders[tablespaceMap], isStreamed = name, name, false
		}
		l.indexes[name] = len(parts)
		parts = append(parts, tarparts.Part{Object: object, Decrypt: p.keys.decrypter(url)})
		stored += object.Size
	}
	for i := range parts {
		parts[i].MayBeUnclosed = isStreamed
	}
	if l.files != nil && !isStreamed {
		l.files[tablespaceMap] = description{}
	}
	// Without a list, nothing else would tell a lost part from files that never were.
	if l.files == nil && stored < l.sentinel.CompressedSize {
		return nil, l.damaged("its parts have %d bytes of the %d that were written", stored, l.sentinel.CompressedSize)
	}
	return parts, nil
}

// stem is a name without its last suffix.
func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func (l *layer) damaged(format string, args ...any) error {
	return sqlstate.Corrupt("the backup in %q is not whole: "+format, append([]any{l.url}, args...)...).WithHint(otherBackupHint)
}

// open returns a file's member. It is missing only if the backup need not have it.
func (l *layer) open(ctx context.Context, name string) (*tarparts.File, error) {
	file, err := l.find(ctx, name)
	if source.IsMissing(err) && (l.files != nil || name == backup.LabelFile || name == control.Path) {
		return nil, l.damaged("its parts lack %q", name)
	}
	if source.IsMissing(err) {
		return nil, l.missing(name)
	}
	return file, err
}

func (l *layer) missing(name string) error { return source.FileError(l.url+"/"+name, fs.ErrNotExist) }

func (l *layer) find(ctx context.Context, name string) (*tarparts.File, error) {
	holder := l.holders[name]
	if holder == "" {
		return l.tars.OpenMember(ctx, name)
	}
	index, found := l.indexes[holder]
	if !found {
		return nil, repository.Lost(l.missing(path.Join(partsFolder, holder)))
	}
	return l.tars.OpenIn(ctx, index, name)
}
