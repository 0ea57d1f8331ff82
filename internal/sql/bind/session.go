package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *binder) builtinConstant(oid types.OID, value types.Datum) (*expr.Expr, error) {
	t, err := b.DB.Type(oid)
	if err != nil {
		return nil, err
	}
	return b.constant(t, types.Element{Datum: value})
}

// builtinCall binds a call of one of PostgreSQL's own functions.
func (b *binder) builtinCall(name string, args ...*pg.Node) (*expr.Expr, error) {
	return b.functionCall(&pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode(name)}, Args: args})
}

// knownAtOnce returns the value of a function that reports on the statement or
// the connection, or nil for any other.
func (b *binder) knownAtOnce(f *catalog.Function, args []*expr.Expr) (*expr.Expr, error) {
	if !catalog.IsBuiltin(f.OID) {
		return nil, nil
	}
	switch f.Signature {
	case "current_database()":
		return b.builtinConstant(types.NameOID, types.Datum{Bytes: []byte(b.DB.Name)})
	case "pg_column_size(any)", "pg_column_compression(any)":
		return b.asStored(f, args[0])
	case "pg_typeof(any)":
		t, err := b.builtinConstant(types.RegTypeOID, types.Datum{Word: int64(args[0].Type.OID)})
		if err != nil {
			return nil, err
		}
		// The argument is still computed, and may fail.
		return b.node(expr.Case, t.Type, b.condition(expr.IsNull, args[0]), t, t)
	}
	return nil, nil
}

// keywordValue binds CURRENT_DATE and its kin.
func (b *binder) keywordValue(n *pg.SQLValueFunction) (*expr.Expr, error) {
	e, err := b.valueOfKeyword(n)
	if err == nil && e.Op == expr.Const {
		const mostDigits = 6
		e.Modifier = min(n.GetTypmod(), mostDigits)
	}
	return e, err
}

func (b *binder) valueOfKeyword(n *pg.SQLValueFunction) (*expr.Expr, error) {
	clock := &b.Style.Datetime
	b.moment = clock.Now
	round := func(oid types.OID, micros int64) (*expr.Expr, error) {
		return b.builtinConstant(oid, types.Datum{Word: datetime.Round(micros, n.GetTypmod())})
	}
	name := keywordName(n)
	if name == "current_date" || name == "current_time" || strings.HasPrefix(name, "local") {
		if err := clock.Zone().Check(); err != nil {
			return nil, err
		}
		b.zoned = append(b.zoned, positionOf(n.GetLocation()))
	}
	switch name {
	case "current_date":
		return b.builtinConstant(types.DateOID, types.Datum{Word: clock.Today()})
	case "current_timestamp":
		return round(types.TimestampTZOID, clock.Now)
	case "current_time":
		now := clock.Zone().TimeTZOf(clock.Now)
		now.Clock = datetime.Round(now.Clock, n.GetTypmod())
		return b.builtinConstant(types.TimeTZOID, types.Datum{Bytes: now.AppendStored(nil)})
	case "localtime":
		return round(types.TimeOID, clock.Zone().TimeOf(clock.Now))
	case "localtimestamp":
		local, err := clock.Zone().ToTimestamp(clock.Now)
		if err != nil {
			return nil, err
		}
		return round(types.TimestampOID, local)
	case "current_schema":
		return b.builtinCall(name)
	case "current_catalog":
		return b.builtinConstant(types.NameOID, types.Datum{Bytes: []byte(b.DB.Name)})
	case "current_user", "current_role", "session_user", "user":
		user, err := b.DB.Superuser()
		if b.Session != nil {
			user, err = b.Session.User(), nil
		}
		if b.Session != nil && name == "session_user" {
			user = b.Session.SessionUser()
		}
		if err != nil {
			return nil, err
		}
		return b.builtinConstant(types.NameOID, types.Datum{Bytes: []byte(user)})
	default:
		return nil, sqlstate.Unsupported("%s", strings.ToUpper(name))
	}
}

func keywordName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.GetOp().String(), "SVFOP_"), "_N"))
}
