package conn

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/query"
)

// PostgreSQL plans a portal's query once, and computes each row under the settings of the moment at which it is
// fetched. A run here has its settings built in and works ahead, so it follows a change by starting again.

// styleNames has the settings that decide how values are read, printed and searched.
var styleNames = []string{
	"timezone", "datestyle", "intervalstyle", "extra_float_digits", "bytea_output", "lc_monetary", "lc_numeric", "lc_time", "search_path",
	"default_text_search_config", "pg_trgm.similarity_threshold", "pg_trgm.word_similarity_threshold", "pg_trgm.strict_word_similarity_threshold",
}

// pin is what a portal that outlasts a statement keeps of the one that opened it.
type pin struct {
	// settings is nil until then. It is what the portal's rows are being computed under.
	settings *guc.Settings
	// path gave the query's names their meaning, and now is its transaction's start.
	path catalog.Path
	now  int64
	// held is nil, or the settings at the commit, when PostgreSQL computes the rest of a cursor WITH HOLD.
	held *guc.Settings
	// begun is set once a row has been asked for. A rewind leaves it, as it leaves a sort's rows in PostgreSQL.
	begun bool
}

// environmentOf returns what a portal's query runs in. If it is to last, that is settled at the first call.
func (s statement) environmentOf(p *Portal, lasting bool) (*query.Env, error) {
	env, err := s.environment()
	if err != nil || !lasting {
		return env, err
	}
	if p.pin.settings == nil {
		p.pin = pin{settings: s.settings, path: env.Bind.Path, now: s.transaction.now}
	}
	own, err := s.newEnvironment(p.pin.settings, p.pin.now)
	own.Bind.Lookup, own.MayStop, own.Losses = p.pin.path, true, s.lossesUnder(p.pin.settings)
	return &own, err
}

// follow brings a portal up to date with the settings. It stops the run if that must start again.
func (s statement) follow(p *Portal) error {
	was, wanted := p.pin.settings, s.settings
	if p.pin.held != nil {
		wanted = p.pin.held
	}
	if was == nil || was == wanted || wanted == p.followed {
		return nil
	}
	stable := p.Statement.query.Stable()
	changed := slices.IndexFunc(styleNames, func(name string) bool {
		return guc.Parameters()[name].Get(was) != guc.Parameters()[name].Get(wanted)
	})
	if changed < 0 && !stable.AnySetting || !stable.InList && !stable.Elsewhere {
		p.followed = wanted
		return nil
	}
	if stable.Elsewhere && p.pin.begun {
		return errChangedSetting(changed)
	}
	// The planner's settings stay, so that the rows come in the same order.
	p.pin.settings, p.followed = wanted.Copy(), wanted
	p.pin.settings.Planning = was.Planning
	p.pin.settings.DB, p.pin.settings.Until = was.DB, was.Until
	p.release()
	return nil
}

func errChangedSetting(index int) error {
	name := "a setting"
	if index >= 0 {
		name = guc.Parameters()[styleNames[index]].Name
	}
	return sqlstate.Unsupported("going on with this cursor after a change of %s", name).
		WithDetail("PostgreSQL's plan would decide which of its rows follow the old value.").
		WithHint("Change the setting before the first FETCH, or after the last.")
}
