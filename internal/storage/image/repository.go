package image

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// Repository is a backup tool's, or a folder of PostgreSQL's own backups, with the store that it lies in.
type Repository struct {
	repository.Repository
	// Label is that of the backup that the place or the options name, or "".
	Label string
	// isStandIn says that Label is only that of a broken backup in the place, so that no older one answers for it.
	isStandIn bool

	store   *store
	options Options
	// path is the place as a local path or a URL.
	path string
}

// store is an open blob.Store, with the key that the user named in it.
type store struct {
	blob.Store
	key string
	// traffic is nil for this host's files.
	traffic *blob.Traffic
}

func (o Options) openStore(location string, settings blob.Settings) (*store, error) {
	opened, key, err := blob.Open(o.Context, location, settings)
	if err != nil {
		return nil, err
	}
	s := &store{Store: opened, key: key}
	if opened != blob.Local {
		s.Store, s.traffic = blob.Count(opened)
	}
	if opened != blob.Local && !o.Uncached {
		s.Store = cache.Wrap(s.Store, o.cache(location))
	}
	return s, nil
}

// cache returns the cache's options for reading a path.
func (o Options) cache(path string) cache.Options {
	veto := func(dir string) error { return checkOutside(dir, "cache", optionname.CacheDir, path, o.Archives) }
	return cache.Options{Dir: o.CacheDir, Limit: o.CacheSize, Veto: veto}
}

// place returns what a format needs to read a path in a store.
func (o Options) place(store blob.Store, path string) repository.Place {
	place := repository.Place{Store: store, TempFile: TempFolder(path, o).Create, Notice: o.Notice, Progress: o.Progress}
	if !o.Uncached {
		place.Cache = new(o.cache(path))
	}
	return place
}

// close says what was fetched.
func (s *store) close(notice func(string)) error {
	if s.traffic != nil {
		notice(fmt.Sprintf("fetched %.1f MB from %s in %d requests", float64(s.traffic.Bytes.Load())/(1<<20), s.URL(s.key), s.traffic.Requests.Load()))
	}
	return s.Close()
}

func (s *store) fetching(path string, options Options) fetched.Options {
	return fetched.Options{Temp: TempFolder(path, options), Distant: s.traffic != nil, Progress: options.Progress}
}

// errNoRepository is for a local path, of which the caller can say more.
var errNoRepository = errors.New("it is no repository")

func notRecognised(place string) error {
	return sqlstate.Errorf(sqlstate.UndefinedFile, "there is no backup in %q", place).
		WithHint("Give the root of a pgBackRest, WAL-G or Barman repository, a stanza or server in it, or a base backup or the folder that holds several.")
}

// findRepository returns the one that a path or URL is, or lies in. With "" it
// is the one that the options' stanza or configuration file leads to.
func findRepository(path string, options Options) (*Repository, error) {
	configured, err := options.configured(path)
	if err != nil {
		return nil, err
	}
	r := &Repository{options: options, path: cmp.Or(path, configured.Location)}
	if r.store, err = options.openStore(r.path, configured.Settings); err != nil {
		return nil, err
	}
	if err := r.recognise(configured); err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	return r, nil
}

// configured returns what a tool's own configuration says, if the options ask for that.
func (o Options) configured(path string) (*repository.Configured, error) {
	if path != "" && o.RepositoryConfig == "" {
		return &repository.Configured{}, nil
	}
	for _, read := range configurations {
		configured, err := read(o.RepositoryConfig, o.Stanza, os.Getenv)
		if err != nil || configured != nil && cmp.Or(path, configured.Location) != "" {
			return configured, err
		}
	}
	const hint = "Give the repository with " + optionname.Source + ", or the tool's configuration file with " + optionname.RepoConfig + "."
	if o.RepositoryConfig != "" {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q names no repository of pgBackRest, WAL-G or Barman", o.RepositoryConfig).WithHint(hint)
	}
	return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "no configuration of pgBackRest, WAL-G or Barman on this host has the stanza %q", o.Stanza).WithHint(hint)
}

func (r *Repository) recognise(configured *repository.Configured) error {
	place := r.options.place(r.store.Store, r.path)
	place.Stanza = cmp.Or(r.options.Stanza, configured.Stanza)
	place.Variable = func(name string) string { return cmp.Or(os.Getenv(name), configured.Variables[name]) }
	place, err := place.At(r.options.Context, r.store.key)
	if err != nil {
		return err
	}
	for _, format := range formats {
		found, label, err := format(r.options.Context, place)
		if found != nil || err != nil {
			r.Repository, r.Label = found, cmp.Or(strings.TrimSpace(r.options.Backup), label)
			r.isStandIn = label != "" && r.options.Backup == "" && place.Has(label)
			return err
		}
	}
	if r.store.traffic == nil {
		return errNoRepository
	}
	return notRecognised(r.store.URL(r.store.key))
}

// Close closes the store.
func (r *Repository) Close() error { return r.store.close(r.options.Notice) }
