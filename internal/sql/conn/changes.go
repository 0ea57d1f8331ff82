package conn

import (
	"context"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Style returns a copy of the settings under which the connection reads and prints values.
func (c *Conn) Style() (style *types.Style, err error) {
	err = c.guard(func() error {
		env, err := c.newEnvironment(c.settings, datetime.FromTime(time.Now()))
		style = env.Bind.Style
		return err
	})
	return style, err
}

// Changes implements bind.ChangeReader.
func (s session) Changes(db *catalog.Database, path catalog.Path) (*expr.Set, error) {
	at, isImage := image.Of(db.Cluster().Source)
	if !isImage {
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "this cluster has no WAL to read changes from").
			WithHint("Give a backup or a data directory with " + optionname.Source + ".")
	}
	e := s.conn.engine
	function := changeout.Function{
		Open: func(ctx context.Context, args []types.Element) (*changes.Log, error) {
			filter, err := changesFilter(db, path, args)
			if err != nil {
				return nil, err
			}
			log, err := changes.Open(at.Place, filter, changes.Options{Context: ctx, Pool: e.pool, Temp: e.temp})
			if err == nil {
				log.StopAt(at.Reached)
			}
			return log, err
		},
		Report: s.conn.reportChanges,
	}
	set := &expr.Set{Implementation: function.Implementation()}
	for _, column := range changeout.Columns {
		t, err := db.Type(column.Type)
		if err != nil {
			return nil, err
		}
		set.Outputs = append(set.Outputs, catalog.Output{Name: column.Name, Type: t})
	}
	return set, nil
}

// changesFilter reads the table's name, if there is one. One that the search path lacks may be a dropped table's, in any schema.
func changesFilter(db *catalog.Database, path catalog.Path, args []types.Element) (changes.Filter, error) {
	filter := changes.Filter{Database: db.DisplayName()}
	if len(args) == 0 {
		return filter, nil
	}
	parts, valid := bind.SplitIdentifiers(string(args[0].Bytes), '.')
	if len(parts) == 3 && parts[0] == db.Name {
		parts = parts[1:]
	}
	if !valid || len(parts) == 0 || len(parts) > 2 {
		return filter, sqlstate.Errorf(sqlstate.InvalidName, "invalid name syntax").WithHint("Give a table of this database as NAME or SCHEMA.NAME.")
	}
	schema, name := "", parts[len(parts)-1]
	if len(parts) == 2 {
		schema = parts[0]
	} else if visible, err := db.VisibleRelation(path, name); err != nil {
		return filter, err
	} else if visible != nil {
		schema = visible.Schema()
	}
	filter.Tables = []changes.Name{{Schema: db.Codec().Display(schema), Table: db.Codec().Display(name)}}
	return filter, nil
}

func (c *Conn) reportChanges(report *changes.Report) {
	losses := c.engine.losses.ForStatement(c.warnOfLoss)
	for _, loss := range report.Losses {
		losses.Add(loss.Warning)
	}
	for _, emptied := range report.Emptied {
		c.warnOfLoss(sqlstate.Errorf(sqlstate.Warning, "%s", emptied.String()))
	}
}
