package conn

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/types"
)

// host implements routine.Host. Workers call it, so it reads only what never changes in the connection.
type host struct{ conn *Conn }

// functionSession is the connection as the statements within a user's function see it.
type functionSession struct {
	session
	user string
}

func (s functionSession) User() string { return s.user }

// SetSetting refuses, since the rest of the statement would have to follow the new value.
func (functionSession) SetSetting(string, string, bool) (string, error) {
	return "", sqlstate.Unsupported("set_config within a function").WithHint("SET the parameter before the query.")
}

func sessionOf(env *query.Env) functionSession {
	if inner, within := env.Bind.Session.(functionSession); within {
		return inner
	}
	outer := env.Bind.Session.(session)
	return functionSession{outer, outer.User()}
}

func (h host) Enter(caller *query.Env, def *catalog.Definition) (*query.Env, error) {
	_, within := caller.Bind.Session.(functionSession)
	if within && len(def.Config) == 0 && !def.SecurityDefiner {
		return caller, nil
	}
	s, env := sessionOf(caller), *caller
	if def.SecurityDefiner {
		roles, err := caller.Bind.DB.Roles()
		if err != nil {
			return nil, err
		}
		s.user, env.Bind.Role = roles[def.Owner], def.Owner
	}
	if len(def.Config) > 0 || def.SecurityDefiner {
		s.settings = new(*s.settings)
		for _, clause := range def.Config {
			if err := s.settings.ApplyClause(clause); err != nil {
				return nil, err
			}
		}
		asUser := *s.settings
		asUser.SearchPath = strings.ReplaceAll(asUser.SearchPath, `"$user"`, types.QuoteIdentifier(s.user))
		own, err := h.conn.newEnvironment(&asUser, caller.Bind.Style.Datetime.Now)
		if err != nil {
			return nil, err
		}
		env.Bind.Path, env.Bind.Style, env.Settings = own.Bind.Path, own.Bind.Style, own.Settings
	}
	env.Bind.Session, env.Bind.Lookup, env.MayStop = s, nil, true
	return &env, nil
}

func (h host) Parse(env *query.Env, sql string) ([]*pg.Node, error) {
	return h.conn.parseUnder(sessionOf(env).settings, sql)
}

func (host) Refuse(node *pg.Node) error {
	switch node.GetNode().(type) {
	case *pg.Node_VariableSetStmt:
		return sqlstate.Unsupported("the statement SET within a function")
	case *pg.Node_VariableShowStmt:
		return sqlstate.Unsupported("SHOW within a function")
	}
	return refuse(node)
}

// messageLevels has the values of client_min_messages in order. The client always gets INFO.
var messageLevels = []string{"debug", "log", "notice", "warning", "error", "info"}

func (h host) Notify(env *query.Env, notice *sqlstate.Error) {
	least := "notice"
	if set := sessionOf(env).settings.MessageLevel(); set != "" && set != "info" {
		least = strings.TrimRight(set, "12345")
	}
	if slices.Index(messageLevels, strings.ToLower(notice.Raised.Severity)) >= slices.Index(messageLevels, least) {
		h.conn.inbox.queueNotice(notice)
	}
}

// queueNotice drops what comes faster than a query's batches can carry it away.
func (in *inbox) queueNotice(notice *sqlstate.Error) {
	const mostWaiting, longest = 10_000, 8 << 10
	for _, text := range []*string{&notice.Message, &notice.Detail, &notice.Hint} {
		if len(*text) > longest {
			*text = strings.Clone((*text)[:longest]) + "..."
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case len(in.warnings) < mostWaiting:
		in.warnings = append(in.warnings, notice)
	case in.warnings[len(in.warnings)-1] != errNoticesDropped:
		in.warnings = append(in.warnings, errNoticesDropped)
	}
	in.hasWarnings.Store(true)
}

var errNoticesDropped = sqlstate.Errorf(sqlstate.Warning, "more of the functions' messages are not listed")
