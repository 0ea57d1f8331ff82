package builtin

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// JSONOp is one of the SQL standard's query functions.
type JSONOp uint8

// The query functions, as stored trees number them.
const (
	JSONExistsOp JSONOp = iota
	JSONQueryOp
	JSONValueOp
)

// JSONWrapper says when JSON_QUERY puts its items into an array.
type JSONWrapper uint8

// The wrappers.
const (
	NoWrapper JSONWrapper = iota
	ConditionalWrapper
	UnconditionalWrapper
)

// JSONQuery is a call of a query function, or a column of JSON_TABLE. The call's first argument is the document,
// and the values of PASSING follow.
type JSONQuery struct {
	Op         JSONOp
	Type       *types.Type
	Modifier   int32
	Wrapper    JSONWrapper
	OmitQuotes bool
	// Path, OnEmpty and OnError are positions among the arguments. The last two are 0 for ERROR.
	Path, OnEmpty, OnError int
}

// Function takes the names of PASSING.
func (q JSONQuery) Function(passing []string) Function {
	return Function{scratch: scratchOf("jsonb_path_"), Prepare: func(site *Site) (Kernel, error) {
		passed := newPassedValues(site, passing)
		query := q.prepare(site, passed)
		return byElements(site, func(dst []byte, args []types.Element) (types.Datum, error) {
			if args[0].Null {
				return types.Datum{}, errNull
			}
			document, err := jsonb.Root(args[0].Bytes)
			if err != nil {
				return types.Datum{}, err
			}
			passed.load(args)
			value, err := query.run(document, args)
			if err == nil && value.Null {
				err = errNull
			}
			if err != nil {
				return types.Datum{}, err
			}
			value.Bytes, err = site.Style.Append(dst, value.Bytes)
			return value.Datum, err
		}), nil
	}}
}

// passedValues turns the arguments of PASSING into a path's variables.
type passedValues struct {
	jsonpath.Variables
	site  *Site
	maker *jsonbMaker
	// made has each one's buffer.
	made [][]byte
}

func newPassedValues(site *Site, names []string) *passedValues {
	p := &passedValues{site: site, maker: newJSONBMaker(site), made: make([][]byte, len(names))}
	for _, name := range names {
		p.Passed = append(p.Passed, jsonpath.Variable{Name: name})
	}
	return p
}

var momentTypes = map[jsonpath.MomentKind]types.OID{
	jsonpath.Date: types.DateOID, jsonpath.Time: types.TimeOID, jsonpath.TimeTZ: types.TimeTZOID,
	jsonpath.Timestamp: types.TimestampOID, jsonpath.TimestampTZ: types.TimestampTZOID,
}

func (p *passedValues) load(args []types.Element) {
	for i := range p.Passed {
		v := &p.Passed[i]
		*v = jsonpath.Variable{Name: v.Name}
		if arg := args[1+i]; !arg.Null {
			v.Err = p.convert(v, p.site.Args[1+i], arg.Datum, &p.made[i])
		}
	}
}

func (p *passedValues) convert(v *jsonpath.Variable, t *types.Type, d types.Datum, buffer *[]byte) (err error) {
	var number numeric.Number
	switch t.OID {
	case types.BoolOID:
		v.Value = jsonb.BoolValue(d.Word != 0)
		return nil
	case types.TextOID, types.VarcharOID:
		v.Value = jsonb.StringValue(d.Bytes)
		return nil
	case types.JSONBOID:
		v.Value, err = jsonb.Root(d.Bytes)
		return err
	case types.JSONOID:
		if *buffer, err = p.maker.appendParsed((*buffer)[:0], d.Bytes); err == nil {
			v.Value, err = jsonb.Root(*buffer)
		}
		return err
	case types.TimeTZOID:
		clock := datetime.LoadTimeTZ(d.Bytes)
		v.Moment = jsonpath.Moment{Kind: jsonpath.TimeTZ, Value: clock.Clock, East: clock.East}
		return nil
	case types.Int2OID, types.Int4OID, types.Int8OID:
		number = numeric.Int(d.Word)
	case types.NumericOID:
		number = numeric.Load(d.Bytes)
	case types.Float4OID, types.Float8OID:
		number, err = numeric.FromFloat(d.Float(), 8*t.Length)
	default:
		for kind, oid := range momentTypes {
			if oid == t.OID {
				v.Moment = jsonpath.Moment{Kind: kind, Value: d.Word}
				return nil
			}
		}
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "could not convert value of type %s to jsonpath", t.SQLName(types.NoModifier))
	}
	if err != nil || !number.IsFinite() {
		return cmp.Or(err, error(sqlstate.Unsupported("NaN or an infinity in PASSING")))
	}
	*buffer, err = number.AppendStored((*buffer)[:0])
	v.Value = jsonb.NumberValue(*buffer)
	return err
}

// jsonQuerier runs one JSONQuery. A result lives until its next one.
type jsonQuerier struct {
	JSONQuery
	site    *Site
	passed  *passedValues
	compile func([]byte) (*jsonpath.Path, error)
	filler  *recordFiller
	maker   *jsonbMaker
	// stored and text are buffers.
	stored, text []byte
}

func (q JSONQuery) prepare(site *Site, passed *passedValues) *jsonQuerier {
	filler := &recordFiller{site: site, reader: newTextReader(site)}
	return &jsonQuerier{JSONQuery: q, site: site, passed: passed, compile: pathCompiler(site, true), filler: filler, maker: newJSONBMaker(site)}
}

// softError is one that ON ERROR answers.
type softError struct{ error }

func (e softError) Unwrap() error { return e.error }

func softened(value types.Element, err error) (types.Element, error) {
	if sqlstate.IsDataException(err) {
		return value, softError{err}
	}
	return value, err
}

var errNoItem = sqlstate.Errorf(sqlstate.NoSQLJSONItem, "no SQL/JSON item found for specified path")

func (q *jsonQuerier) run(document jsonb.Value, args []types.Element) (types.Element, error) {
	if args[q.Path].Null {
		return types.Element{Null: true}, nil
	}
	path, err := q.compile(args[q.Path].Bytes)
	if err != nil {
		return types.Element{}, err
	}
	value, err := q.find(path, document)
	_, isSoft := errors.AsType[softError](err)
	switch {
	case errors.Is(err, errNoItem) && q.OnEmpty != 0:
		return q.fallback(q.OnEmpty, args)
	case (isSoft || jsonpath.IsMismatch(err)) && q.OnError != 0:
		return q.fallback(q.OnError, args)
	}
	return value, err
}

// fallback gives the value of ON EMPTY or ON ERROR. A boolean or a document gets its type only when it is needed.
func (q *jsonQuerier) fallback(position int, args []types.Element) (value types.Element, err error) {
	value = args[position]
	switch kind := q.site.Args[position].Kind; {
	case value.Null || kind == q.Type.Kind:
	case kind == types.Bool && q.Op != JSONExistsOp && q.Type.Kind != types.Int4:
		// A server takes true for false there.
		return value, sqlstate.Unsupported("a boolean DEFAULT for a result of type %s", q.Type).WithHint("Cast it to that type.")
	case kind == types.Bool:
		value, err = q.fromBool(value.Word != 0)
	default:
		var document jsonb.Value
		if document, err = jsonb.Root(value.Bytes); err == nil {
			value, err = q.fromDocument(document, q.OmitQuotes || q.Op == JSONValueOp)
		}
	}
	if sqlstate.IsDataException(err) {
		err = sqlstate.Errorf(sqlstate.DatatypeMismatch, "could not coerce the ON EMPTY or ON ERROR expression to the RETURNING type").WithDetail("%v", err)
	}
	return value, err
}

func (q *jsonQuerier) find(path *jsonpath.Path, document jsonb.Value) (none types.Element, _ error) {
	isSilent := q.OnError != 0
	if q.Op == JSONExistsOp {
		found, err := path.Exists(document, q.passed.Variables, isSilent)
		if err != nil {
			return none, err
		}
		return softened(q.fromBool(found))
	}
	items, err := path.Query(document, q.passed.Variables, isSilent)
	switch {
	case err != nil:
		return none, err
	case len(items) == 0:
		return none, errNoItem
	case q.Wrapper == UnconditionalWrapper || q.Wrapper == ConditionalWrapper && len(items) > 1:
		return q.wrapped(items)
	case len(items) > 1:
		return softened(none, sqlstate.Errorf(sqlstate.MoreThanOneSQLJSONItem, "JSON path expression must return a single item").
			WithHint("JSON_QUERY can put the items into an array, with the WITH WRAPPER clause."))
	case q.Op == JSONQueryOp:
		return softened(q.fromDocument(items[0], q.OmitQuotes))
	}
	return softened(q.fromScalar(items[0], path.MomentOf(items[0])))
}

func (q *jsonQuerier) wrapped(items []jsonb.Value) (none types.Element, err error) {
	if q.stored, err = q.maker.AppendArray(q.stored[:0], items); err != nil {
		return none, err
	}
	if q.Type.Kind == types.JSONB {
		return types.Element{Datum: types.Datum{Bytes: q.stored}}, nil
	}
	array, err := jsonb.Root(q.stored)
	if err != nil {
		return none, err
	}
	return softened(q.fromDocument(array, false))
}

func (q *jsonQuerier) parse(text []byte) (value types.Element, err error) {
	if q.Type.Kind == types.Text && q.Modifier < 0 {
		value.Bytes = text
		return value, nil
	}
	value.Datum, err = q.Type.Parse(string(text), q.Modifier, q.site.Style)
	return value, err
}

func (q *jsonQuerier) fromBool(b bool) (types.Element, error) {
	if q.Type.Kind == types.Bool || q.Type.Kind == types.Int4 {
		return types.Element{Datum: types.BoolDatum(b)}, nil
	}
	return q.fromDocument(jsonb.BoolValue(b), false)
}

func (q *jsonQuerier) fromDocument(v jsonb.Value, omitQuotes bool) (value types.Element, err error) {
	pool, kind := q.site.Style.Pool, q.Type.Kind
	switch {
	case omitQuotes && v.Kind() == jsonb.String:
		return q.parse(v.Bytes())
	case kind == types.JSONB:
		q.text, err = v.AppendStored(q.text[:0], pool)
		value.Bytes = q.text
		return value, err
	}
	if q.text, err = v.AppendText(q.text[:0], pool); err != nil {
		return value, err
	}
	switch {
	case omitQuotes || kind != types.Array && kind != types.Composite:
		return q.parse(q.text)
	case v.Kind().IsContainer():
		return q.filler.convert(q.Type, q.Modifier, q.text, types.Element{Null: true})
	case kind == types.Array:
		return value, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "expected JSON array")
	}
	return value, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot fill a record from a scalar")
}

func (q *jsonQuerier) fromScalar(v jsonb.Value, moment jsonpath.Moment) (value types.Element, err error) {
	style := &q.site.Style.Datetime
	text := q.text[:0]
	switch {
	case v.Kind().IsContainer():
		return value, sqlstate.Errorf(sqlstate.SQLJSONScalarRequired, "JSON path expression in JSON_VALUE must return single scalar item")
	case v.Kind() == jsonb.Null:
		return types.Element{Null: true}, nil
	case q.Type.Kind == types.JSON || q.Type.Kind == types.JSONB:
		return q.fromDocument(v, false)
	case moment.Kind == jsonpath.Date:
		text, err = datetime.AppendDate(text, moment.Value, style)
	case moment.Kind == jsonpath.Timestamp:
		text, err = datetime.AppendTimestamp(text, moment.Value, style)
	case moment.Kind == jsonpath.TimestampTZ:
		text, err = datetime.AppendTimestampTZ(text, moment.Value, style)
	case moment.Kind == jsonpath.TimeTZ:
		text = moment.TimeTZ().AppendText(text)
	case v.Kind() == jsonb.String:
		return q.parse(v.Bytes())
	case v.Kind() == jsonb.Number:
		text = numeric.AppendText(text, v.Bytes())
	default:
		text = append(text, strconv.FormatBool(v.Kind() == jsonb.True)[0])
	}
	q.text = text
	if err != nil {
		return value, err
	}
	return q.parse(text)
}
