package conn

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

// DatabaseAt implements guc.Host.
func (h settingsHost) DatabaseAt(db *catalog.Database, at moment.Moment) (*catalog.Database, error) {
	engine := h.engine
	cluster, err := engine.ClusterAt(at)
	if err != nil {
		return nil, err
	}
	if salvage := cluster.Source.Salvage(); salvage != nil && cluster != engine.cluster && cluster != db.Cluster() {
		losses := engine.losses.ForStatement(h.warnOnce)
		for _, loss := range salvage.Losses {
			losses.Add(loss)
		}
	}
	return db.In(cluster)
}

// beside implements bind.Env's At for a statement under some settings.
func (c *Conn) beside(s *guc.Settings, text string, now int64) (*catalog.Database, catalog.Path, error) {
	at, err := s.FixMoment(text, now)
	if err != nil {
		return nil, nil, err
	}
	db, err := settingsHost{c}.DatabaseAt(s.DB, at)
	if err != nil {
		return nil, nil, err
	}
	if db != s.DB {
		db, _ = c.engine.moments.pairs.get(pair{db, s.DB}, func() (*catalog.Database, error) { return db.Beside(s.DB), nil })
	}
	path, err := s.PathIn(db)
	return db, path, err
}

// findDatabase also finds one that has been dropped since the moment that a connection starts at.
func (e *Engine) findDatabase(name string, options []guc.Assignment) (*catalog.Database, error) {
	db, err := e.cluster.Database(name)
	i := slices.IndexFunc(options, func(a guc.Assignment) bool { return strings.EqualFold(a.Name, guc.UntilName) })
	if err == nil || i < 0 {
		return db, err
	}
	at, err := moment.Parse(options[i].Value)
	if err != nil {
		return nil, err
	}
	cluster, err := e.ClusterAt(at)
	if err != nil {
		return nil, err
	}
	return cluster.Database(name)
}
