package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

func isString(v jsonb.Value) bool { return v.Kind() == jsonb.String && v.Mark == 0 }

func (p *Path) typeOf(v jsonb.Value) string {
	if v.Mark != 0 {
		return p.MomentOf(v).Kind.String()
	}
	return v.Kind().String()
}

func (p *Path) unfit(o op, v jsonb.Value) (jsonb.Value, error) {
	return v, mismatchf(sqlstate.NonNumericSQLJSONItem, "jsonpath item method %s%s cannot be applied to this %s", itemTypes[o].text, itemTypes[o].end, p.typeOf(v))
}

// numberIn returns the stored form of the number that a method finds in an item, or nil.
func numberIn(o op, v jsonb.Value) ([]byte, error) {
	if v.Kind() == jsonb.Number {
		return v.Bytes(), nil
	}
	if !isString(v) || o == opAbs || o == opFloor || o == opCeiling {
		return nil, nil
	}
	text := string(v.Bytes())
	if o == opDouble && strings.HasPrefix(strings.ToLower(strings.TrimLeft(text, blanks+"\v+-")), "0x") {
		return nil, sqlstate.Unsupported("a hexadecimal string in .double()")
	}
	stored, _ := numeric.Parse(text, -1) // Any failure is the same mismatch.
	switch {
	case stored == nil || !numeric.Load(stored).IsFinite(),
		o == opDouble && strings.ContainsAny(text, "_oObB"),
		(o == opBigint || o == opInteger) && !isInteger(text):
		return nil, nil
	}
	return stored, nil
}

func (p *Path) numericMethod(n *node, v jsonb.Value) (jsonb.Value, error) {
	stored, err := numberIn(n.op, v)
	if err != nil {
		return v, err
	}
	if stored == nil {
		return p.unfit(n.op, v)
	}
	number := numeric.Load(stored)
	switch n.op {
	case opAbs:
		return numberValue(number.Abs(), nil)
	case opFloor:
		return numberValue(number.Floor(), nil)
	case opCeiling:
		return numberValue(number.Ceil(), nil)
	case opBigint, opInteger:
		whole, fits := number.Round(0).Int64()
		if !fits || n.op == opInteger && whole != int64(int32(whole)) {
			return p.unfit(n.op, v)
		}
		return numberValue(numeric.Int(whole), nil)
	case opDouble:
		f, err := numeric.Float(stored, 64)
		if err != nil {
			return p.unfit(n.op, v)
		}
		if isString(v) {
			return numberValue(numeric.FromFloat(f, 64))
		}
	case opDecimal:
		if n.args[0] != nil {
			return p.decimal(n, v, number)
		}
	}
	return jsonb.NumberValue(stored), nil
}

// integerArguments returns those that a method was given, or false if one has more than 32 bits.
func integerArguments(n *node) (values []int32, fit bool) {
	for _, arg := range n.args {
		if arg == nil {
			break
		}
		value, fits := numeric.Load(arg.data).Int64()
		if !fits || value < math.MinInt32 || value > math.MaxInt32 {
			return nil, false
		}
		values = append(values, int32(value))
	}
	return values, true
}

func (p *Path) decimal(n *node, v jsonb.Value, number numeric.Number) (jsonb.Value, error) {
	args, fit := integerArguments(n)
	if !fit {
		return p.unfit(n.op, v)
	}
	modifier, err := numeric.Modifier(args)
	if err != nil {
		return v, err
	}
	if number, err = number.Fit(modifier); err != nil {
		return p.unfit(n.op, v)
	}
	return numberValue(number, nil)
}

func (p *Path) toBoolean(v jsonb.Value) (jsonb.Value, error) {
	switch {
	case v.Kind() == jsonb.True || v.Kind() == jsonb.False:
		return v, nil
	case v.Kind() == jsonb.Number:
		if whole, err := strconv.ParseInt(string(numeric.AppendText(nil, v.Bytes())), 10, 32); err == nil {
			return jsonb.BoolValue(whole != 0), nil
		}
	case isString(v):
		text := string(v.Bytes())
		if value, valid := conffile.ParseBool(text); valid && text == strings.TrimSpace(text) {
			return jsonb.BoolValue(value), nil
		}
	}
	return p.unfit(opBoolean, v)
}

func (p *Path) toString(v jsonb.Value) (jsonb.Value, error) {
	switch v.Kind() {
	case jsonb.String:
		return jsonb.StringValue(v.Bytes()), nil
	case jsonb.Number:
		return p.own(jsonb.StringValue(numeric.AppendText(nil, v.Bytes())), nil)
	case jsonb.True, jsonb.False:
		return jsonb.StringValue(strconv.AppendBool(nil, v.Kind() == jsonb.True)), nil
	default:
		return p.unfit(opToString, v)
	}
}

// keyValues makes an object of each member. Their id tells the object that they came from: its document, and its offset there.
func (p *Path) keyValues(n *node, v jsonb.Value, g goal) error {
	const idsPerBase = 10_000_000_000
	if v.Kind() != jsonb.Object {
		return mismatchf(sqlstate.SQLJSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id, err := numberValue(numeric.Int(p.base.id*idsPerBase+int64(v.OffsetIn(p.base.Value))), nil)
	members := v.Children()
	for err == nil && members.Next() {
		var pair jsonb.Value
		if pair, err = p.pair(id, members.Key, members.Value); err == nil {
			p.lastBase++
			err = p.proceedIn(base{pair, p.lastBase}, n, pair, g)
		}
	}
	if err != nil {
		return err
	}
	return members.Err()
}

func (p *Path) pair(id jsonb.Value, key []byte, value jsonb.Value) (jsonb.Value, error) {
	stored, err := p.builder.AppendObject(nil, []string{"id", "key", "value"}, id, jsonb.StringValue(key), value)
	if err != nil {
		return value, err
	}
	return p.own(jsonb.Root(stored))
}
