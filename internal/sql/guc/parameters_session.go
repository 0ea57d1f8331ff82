package guc

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

func sessionParameters() []Parameter {
	return []Parameter{
		{
			Name: "client_encoding", Description: "The encoding of the client's text.",
			Get: func(s *Settings) string { return s.Style.Client.Name() },
			Set: func(s *Settings, text string) (err error) {
				if s.Style.Client, err = EncodingNamed(text); err == nil && !s.host.IsClient() && !s.Style.Client.IsUTF8() {
					return sqlstate.Unsupported("client_encoding = %q", text).WithHint("Only the clients of \"pgsift serve\" can leave UTF8.")
				}
				return err
			},
		}, {
			Name: "transaction_isolation", Description: "Every level sees the same data.", Kind: "enum", PerTransaction: true,
			Get: (*Settings).IsolationLevel, Set: setIsolation,
		}, {
			Name: "default_transaction_isolation", Description: "Every level sees the same data.", Kind: "enum",
			Get: func(s *Settings) string { return s.defaultIsolation },
			Set: func(s *Settings, text string) (err error) {
				s.Isolation = s.IsolationLevel()
				s.defaultIsolation, err = parseIsolation("default_transaction_isolation", text)
				return err
			},
		}, {
			Name: "default_transaction_read_only", Description: "Accepted, and always on.", Kind: "bool",
			Get: func(*Settings) string { return "on" },
			Set: func(_ *Settings, text string) error {
				_, err := parseSwitch("default_transaction_read_only", text)
				return err
			},
		}, {
			Name: "session_authorization", Description: "The role that logged in.",
			Get: func(s *Settings) string { return s.host.User() }, Set: checkSameRole,
		}, {
			Name: "role", Description: "Always the role that logged in.",
			Get: func(*Settings) string { return "none" },
			Set: func(s *Settings, text string) error {
				if text == "none" {
					return nil
				}
				return checkSameRole(s, text)
			},
		},
		pinned("transaction_read_only", "on"),
	}
}

func checkSameRole(s *Settings, name string) error {
	if name != s.host.User() {
		return sqlstate.Unsupported("acting as another role than %q", s.host.User()).WithHint("Every role can read everything here.")
	}
	return nil
}

// EncodingNamed returns an encoding that a client may choose.
func EncodingNamed(name string) (*encoding.Encoding, error) {
	number := encoding.NumberOf(name)
	if number < 0 {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q is not the name of an encoding", name)
	}
	found, convertible := encoding.ByNumber(number)
	if !convertible {
		return nil, sqlstate.Unsupported("the client encoding %s", encoding.NameOf(number)).WithHint("Use UTF8.")
	}
	return found, nil
}

func parseIsolation(name, text string) (string, error) {
	return parseChoice(name, text, "serializable", "repeatable read", "read committed", "read uncommitted")
}

func setIsolation(s *Settings, text string) error {
	level, err := parseIsolation("transaction_isolation", text)
	if err == nil && level != s.IsolationLevel() && s.host.HasQueried() {
		return sqlstate.Errorf(sqlstate.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	s.Isolation = level
	return err
}

// serverFacts returns the parameters that describe the server, and cannot be set.
func serverFacts() []Parameter {
	of := func(name, kind string, get func(*catalog.Database) string) Parameter {
		return Parameter{Name: name, Kind: kind, Description: "A fact of the cluster.", Get: func(s *Settings) string { return get(s.DB) }}
	}
	fixed := func(name, kind, value string) Parameter {
		return of(name, kind, func(*catalog.Database) string { return value })
	}
	// The files tell only the major version.
	major := func(db *catalog.Database) string { return strconv.Itoa(db.Cluster().Source.Control().Release.Major) }
	return []Parameter{
		of("server_version", "string", func(db *catalog.Database) string { return major(db) + ".0 (pgsift)" }),
		of("server_version_num", "integer", func(db *catalog.Database) string { return major(db) + "0000" }),
		of("server_encoding", "string", func(db *catalog.Database) string { return db.Encoding() }),
		of("lc_collate", "string", func(db *catalog.Database) string { return db.Locale.Collate }),
		of("lc_ctype", "string", func(db *catalog.Database) string { return db.Locale.Ctype }),
		of("data_checksums", "bool", func(db *catalog.Database) string { return onOrOff(db.Cluster().Source.Control().Checksums) }),
		fixed("block_size", "integer", "8192"),
		fixed("max_function_args", "integer", "100"),
		fixed("max_identifier_length", "integer", "63"),
		fixed("max_index_keys", "integer", "32"),
		fixed("max_prepared_transactions", "integer", "0"),
		fixed("integer_datetimes", "bool", "on"),
		fixed("in_hot_standby", "bool", "off"),
		fixed("is_superuser", "bool", "on"),
	}
}
