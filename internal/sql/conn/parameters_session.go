package conn

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

func sessionParameters() []parameter {
	return []parameter{
		{
			name: "client_encoding", description: "The encoding of the client's text.",
			get: func(s *settings) string { return s.style.Client.Name() },
			set: func(s *settings, text string) (err error) {
				if s.style.Client, err = encodingNamed(text); err == nil && !s.conn.choosesEncoding && !s.style.Client.IsUTF8() {
					return sqlstate.Unsupported("client_encoding = %q", text).WithHint("Only the clients of \"pgsift serve\" can leave UTF8.")
				}
				return err
			},
		}, {
			name: "transaction_isolation", description: "Every level sees the same data.", kind: "enum", perTransaction: true,
			get: (*settings).isolationLevel, set: setIsolation,
		}, {
			name: "default_transaction_isolation", description: "Every level sees the same data.", kind: "enum",
			get: func(s *settings) string { return s.defaultIsolation },
			set: func(s *settings, text string) (err error) {
				s.isolation = s.isolationLevel()
				s.defaultIsolation, err = parseIsolation("default_transaction_isolation", text)
				return err
			},
		}, {
			name: "default_transaction_read_only", description: "Accepted, and always on.", kind: "bool",
			get: func(*settings) string { return "on" },
			set: func(_ *settings, text string) error {
				_, err := parseSwitch("default_transaction_read_only", text)
				return err
			},
		}, {
			name: "session_authorization", description: "The role that logged in.",
			get: func(s *settings) string { return s.conn.user }, set: checkSameRole,
		}, {
			name: "role", description: "Always the role that logged in.",
			get: func(*settings) string { return "none" },
			set: func(s *settings, text string) error {
				if text == "none" {
					return nil
				}
				return checkSameRole(s, text)
			},
		},
		pinned("transaction_read_only", "on"),
	}
}

func checkSameRole(s *settings, name string) error {
	if name != s.conn.user {
		return sqlstate.Unsupported("acting as another role than %q", s.conn.user).WithHint("Every role can read everything here.")
	}
	return nil
}

func encodingNamed(name string) (*encoding.Encoding, error) {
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

func setIsolation(s *settings, text string) error {
	level, err := parseIsolation("transaction_isolation", text)
	if t := &s.conn.transaction; err == nil && level != s.isolationLevel() && (t.queried || len(t.savepoints) > 0) {
		return sqlstate.Errorf(sqlstate.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	s.isolation = level
	return err
}

// serverFacts returns the parameters that describe the server, and cannot be set.
func serverFacts() []parameter {
	of := func(name, kind string, get func(*Conn) string) parameter {
		return parameter{name: name, kind: kind, description: "A fact of the cluster.", get: func(s *settings) string { return get(s.conn) }}
	}
	fixed := func(name, kind, value string) parameter { return of(name, kind, func(*Conn) string { return value }) }
	// The files tell only the major version.
	major := func(c *Conn) string { return strconv.Itoa(c.engine.cluster.Source.Control().Release.Major) }
	return []parameter{
		of("server_version", "string", func(c *Conn) string { return major(c) + ".0 (pgsift)" }),
		of("server_version_num", "integer", func(c *Conn) string { return major(c) + "0000" }),
		of("server_encoding", "string", func(c *Conn) string { return c.db.Encoding() }),
		of("lc_collate", "string", func(c *Conn) string { return c.db.Locale.Collate }),
		of("lc_ctype", "string", func(c *Conn) string { return c.db.Locale.Ctype }),
		of("data_checksums", "bool", func(c *Conn) string { return onOrOff(c.engine.cluster.Source.Control().Checksums) }),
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
