package conn

import (
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

const untilName = "pgsift.until"

func untilParameter() parameter {
	return parameter{
		name: untilName, description: "The moment that the connection reads. Empty is the one that pgsift was started at.",
		get: func(s *settings) string { return s.until.String() },
		set: func(s *settings, text string) (err error) {
			s.until = moment.Moment{}
			if strings.TrimSpace(text) != "" {
				s.until, err = s.fixMoment(text, datetime.FromTime(time.Now()))
			}
			if err == nil {
				s.db, err = s.databaseAt(s.until)
			}
			return err
		},
	}
}

// fixMoment reads a moment, and spells any time so that it means the same later and under other settings.
func (s *settings) fixMoment(text string, now int64) (moment.Moment, error) {
	decoded, err := s.db.Codec().ToUTF8(nil, []byte(text))
	if err != nil {
		return moment.Moment{}, err
	}
	at, err := moment.Parse(string(decoded))
	if err != nil || at.Time == "" {
		return at, err
	}
	style := s.style.Datetime
	style.Now = now
	instant, err := image.ParseTime(at.Time, &style)
	return moment.Moment{Time: instant.Format("2006-01-02 15:04:05.999999-07")}, err
}

func (s *settings) databaseAt(at moment.Moment) (*catalog.Database, error) {
	engine := s.conn.engine
	cluster, err := engine.ClusterAt(at)
	if err != nil {
		return nil, err
	}
	if salvage := cluster.Source.Salvage(); salvage != nil && cluster != engine.cluster && cluster != s.db.Cluster() {
		losses := engine.losses.ForStatement(s.conn.warnOnce)
		for _, loss := range salvage.Losses {
			losses.Add(loss)
		}
	}
	return s.db.In(cluster)
}

// beside implements bind.Env's At for a statement under these settings.
func (s *settings) beside(text string, now int64) (*catalog.Database, catalog.Path, error) {
	at, err := s.fixMoment(text, now)
	if err != nil {
		return nil, nil, err
	}
	db, err := s.databaseAt(at)
	if err != nil {
		return nil, nil, err
	}
	if db != s.db {
		db, _ = s.conn.engine.moments.pairs.get(pair{db, s.db}, func() (*catalog.Database, error) { return db.Beside(s.db), nil })
	}
	path, err := s.conn.searchPathIn(db, s)
	return db, path, err
}

// findDatabase also finds one that has been dropped since the moment that a connection starts at.
func (e *Engine) findDatabase(name string, options []Assignment) (*catalog.Database, error) {
	db, err := e.cluster.Database(name)
	i := slices.IndexFunc(options, func(a Assignment) bool { return strings.EqualFold(a.Name, untilName) })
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
