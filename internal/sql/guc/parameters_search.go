package guc

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/value/types"
)

// searchParameters returns those of text search and pg_trgm, which their functions read by name.
func searchParameters() []Parameter {
	config := inertText("default_text_search_config", "pg_catalog.simple")
	config.Description = "The configuration of to_tsvector and its kin, where none is named."
	keep := config.Set
	config.Set = func(s *Settings, text string) (err error) {
		// As on a server, a value that a connection starts with is checked only when it is used.
		if s.host.HasStarted() {
			if text, err = s.qualifiedSearchConfig(text); err != nil {
				return err
			}
		}
		return keep(s, text)
	}
	return []Parameter{
		perSite(doubtable(config, func(s *Settings) *error { return &s.searchConfigDoubt })),
		threshold("pg_trgm.similarity_threshold", "0.3", "%"),
		threshold("pg_trgm.word_similarity_threshold", "0.6", "<%"),
		threshold("pg_trgm.strict_word_similarity_threshold", "0.5", "<<%"),
	}
}

// qualifiedSearchConfig returns a configuration's name with its schema, so that a later search path does not change it.
func (s *Settings) qualifiedSearchConfig(name string) (string, error) {
	path, err := s.PathIn(s.DB)
	if err != nil {
		return "", err
	}
	oid, err := bind.ObjectNames{DB: s.DB, Path: path}.Resolve(types.RegConfigOID, name)
	if sqlstate.Is(err, sqlstate.UndefinedObject) || sqlstate.Is(err, sqlstate.InvalidSchemaName) {
		return "", invalidValue("default_text_search_config", name).WithHint("SELECT cfgname FROM pg_ts_config lists the configurations.")
	}
	if err != nil {
		return "", err
	}
	return bind.ObjectNames{DB: s.DB}.NameOf(types.RegConfigOID, oid)
}

func threshold(name, initial, operator string) Parameter {
	p := inert(name, "real", initial, func(text string) (string, error) {
		value, err := parseCost(name, text)
		if err != nil || value > 1 {
			return "", invalidValue(name, text).WithHint("Give a number from 0 to 1.")
		}
		// Only what SHOW prints is kept.
		if formatCost(value) != strconv.FormatFloat(value, 'g', -1, 64) {
			return "", sqlstate.Unsupported("more than six digits in %s", name)
		}
		return formatCost(value), nil
	})
	p.Description = "The least similarity for which " + operator + " is true."
	return p
}
