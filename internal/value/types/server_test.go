package types

import (
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// oracle is a database with an enum and some domains, and its types by pg_type.typname.
type oracle struct {
	*testing.T
	conn  *pgtest.Conn
	types map[string]*Type
	style Style
}

const oracleSchema = `
	create extension pageinspect;
	create type mood as enum ('sad', 'a b', 'NULL');
	alter type mood add value 'first' before 'sad';
	create domain "Short" as varchar(3);
	create domain ints as int8[];
	create domain feeling as mood;
	create function attempt(queries text[]) returns setof text language plpgsql as $$
	declare query text; result text;
	begin
		foreach query in array queries loop
			begin
				execute 'select case when v is null then ''NULL'' else concat(''='', v) end from (select ' || query || ' v offset 0) s' into result;
				return next result;
			exception when others then return next '!' || sqlstate;
			end;
		end loop;
	end $$`

func newOracle(t *testing.T, options ...pgtest.Option) *oracle {
	t.Parallel()
	o := &oracle{T: t, conn: pgtest.Start(t, options...).Connect(t, "postgres"), types: map[string]*Type{}}
	o.query(oracleSchema)
	o.style = Style{ExtraFloatDigits: 1}
	o.style.Encoding, _ = encoding.ByNumber(encoding.NumberOf(o.query("show server_encoding")[0][0]))
	var labels []Label
	for _, row := range o.query("select oid, enumlabel from pg_enum order by enumsortorder") {
		labels = append(labels, Label{OID: OID(o.number(row[0])), Text: row[1]})
	}
	byOID := map[int]*Type{}
	for _, row := range o.query(`select typname, oid, typlen, 2 ^ (strpos('csid', typalign::text) - 1), typelem, typbasetype, typtypmod
			from pg_type where typnamespace <> 'information_schema'::regnamespace order by case when typlen < 0 or typbasetype > 0 then greatest(typelem, typbasetype) else 0 end`) {
		typ := &Type{Name: row[0], OID: OID(o.number(row[1])), Length: o.number(row[2]), Align: o.number(row[3])}
		typ.Kind = BuiltinKind(typ.OID)
		if base := byOID[o.number(row[5])]; base != nil {
			typ.Kind, typ.Element, typ.Labels = base.Kind, base.Element, base.Labels
			typ.Underlying, typ.UnderlyingModifier = base, int32(o.number(row[6]))
		} else if typ.Name == "mood" {
			typ.Kind, typ.Labels = Enum, NewLabels(labels)
		} else if typ.Length == VarlenaLength {
			typ.Element = byOID[o.number(row[4])]
			if typ.Element != nil && typ.Element.Kind != Unsupported {
				typ.Kind = Array
			}
		}
		o.types[typ.Name], byOID[int(typ.OID)] = typ, typ
	}
	return o
}

func (o *oracle) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *oracle) number(text string) int {
	n, err := strconv.Atoi(text)
	o.must(err)
	return n
}

func (o *oracle) query(sql string) (rows [][]string) {
	o.Helper()
	result, err := o.conn.Query(sql)
	if err != nil {
		o.Fatalf("%v in %.500s", err, sql)
	}
	for _, values := range result.Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = *value
		}
		rows = append(rows, row)
	}
	return rows
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func textArray(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = literal(text)
	}
	return "array[" + strings.Join(literals, ",") + "]::text[]"
}

// outcome writes a result as the function attempt does: "=text", "NULL" or "!SQLSTATE".
func (o *oracle) outcome(t *Type, value Element, err error) string {
	if err != nil {
		return "!" + string(sqlstate.From(err).Code)
	}
	if value.Null {
		return "NULL"
	}
	printer, err := t.Printer(&o.style)
	o.must(err)
	text, err := printer([]byte("="), value.Datum)
	o.must(err)
	return string(text)
}

func (o *oracle) parse(t *Type, text string) Datum {
	o.Helper()
	d, err := t.Parse(text, NoModifier, &o.style)
	o.must(err)
	return d
}

// claims collects SQL expressions with the outcomes that they ought to have.
type claims struct{ expressions, outcomes []string }

func (c *claims) add(expression, outcome string) {
	c.expressions, c.outcomes = append(c.expressions, expression), append(c.outcomes, outcome)
}

func (o *oracle) verify(c *claims) {
	o.Helper()
	const maxReported = 40
	failures := 0
	for i, row := range o.query("select attempt(" + textArray(c.expressions) + ")") {
		if row[0] != c.outcomes[i] {
			o.Errorf("%.200q: got %.200q, want %.200q", c.expressions[i], c.outcomes[i], row[0])
			failures++
			if failures == maxReported {
				o.FailNow()
			}
		}
	}
}
