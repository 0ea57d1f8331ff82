package jsonpath

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

// unwraps reports whether, in lax mode, an item applies to each element of an array.
func (o op) unwraps() bool {
	return o == opKey || o == opEveryMember || o == opFilter || o.isMethod() && o != opType && o != opSize
}

// apply runs the path from a node on, for one item.
func (p *Path) apply(n *node, v jsonb.Value, unwrap bool, g goal) error {
	p.steps++
	if p.steps > maxSteps {
		return errTooMuch
	}
	switch {
	case unwrap && v.Kind() == jsonb.Array && n.op.unwraps():
		return eachChild(v, func(child jsonb.Value) error { return p.apply(n, child, false, g) })
	case n.op >= opEveryElement && n.op <= opKey:
		return p.access(n, v, g)
	case n.op == opPlus || n.op == opMinus:
		return p.sign(n, v, g)
	case n.op == opSize && v.Kind() != jsonb.Array && !p.lax:
		return p.wrongShape(sqlstate.SQLJSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case n.op == opKeyValue:
		return p.keyValues(n, v, g)
	case n.op == opRoot:
		return p.proceedIn(base{Value: p.root}, n, p.root, g)
	case n.op == opVariable:
		variable, in, err := p.variable(string(n.data))
		if err != nil {
			return err
		}
		return p.proceedIn(in, n, variable, g)
	case n.op == opFilter:
		outer := p.current
		p.current = v
		passed, err := p.test(n.args[0], v)
		p.current = outer
		if passed != isTrue || err != nil {
			return err
		}
		return p.proceed(n, v, g)
	}
	result, err := p.value(n, v)
	if err != nil {
		return err
	}
	return p.proceed(n, result, g)
}

// proceedIn is proceed for an item of another document.
func (p *Path) proceedIn(document base, n *node, v jsonb.Value, g goal) error {
	outer := p.base
	p.base = document
	err := p.proceed(n, v, g)
	p.base = outer
	return err
}

func (p *Path) variable(name string) (v jsonb.Value, in base, err error) {
	for i, passed := range p.variables.Passed {
		if passed.Name != name {
			continue
		}
		v, err = passed.Value, passed.Err
		if passed.Moment.Kind != 0 {
			v, err = p.item(passed.Moment)
		}
		return v, base{v, int64(i + 1)}, err
	}
	v, found, err := p.variables.Object.Field([]byte(name))
	if !found && err == nil {
		err = sqlstate.Errorf(sqlstate.UndefinedObject, `could not find jsonpath variable "%s"`, name)
	}
	return v, base{p.variables.Object, 1}, err
}

func (p *Path) wrongShape(code sqlstate.Code, message string) error {
	if p.forgiving {
		return nil
	}
	return mismatchf(code, "%s", message)
}

func (p *Path) access(n *node, v jsonb.Value, g goal) error {
	proceed := func(found jsonb.Value) error { return p.proceed(n, found, g) }
	switch {
	case n.op == opDescent:
		defer func(before bool) { p.forgiving = before }(p.forgiving)
		p.forgiving = true
		return p.descend(n, v, 0, g)
	case n.op == opKey && v.Kind() == jsonb.Object:
		member, found, err := v.Field(n.data)
		if found {
			return proceed(member)
		} else if err != nil || p.forgiving {
			return err
		}
		return mismatchf(sqlstate.SQLJSONMemberNotFound, `JSON object does not contain key "%s"`, n.data)
	case n.op == opKey:
		return p.wrongShape(sqlstate.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case n.op == opEveryMember && v.Kind() != jsonb.Object:
		return p.wrongShape(sqlstate.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case n.op == opEveryMember, n.op == opEveryElement && v.Kind() == jsonb.Array:
		return eachChild(v, proceed)
	case v.Kind() != jsonb.Array && !p.lax:
		return p.wrongShape(sqlstate.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case n.op == opEveryElement:
		return proceed(v)
	}
	return p.subscript(n, v, g)
}

func (p *Path) descend(n *node, v jsonb.Value, level int, g goal) error {
	p.steps++
	if p.steps > maxSteps || level > jsonb.MaxDepth {
		return errTooMuch
	}
	first, last := n.words[0], n.words[1]
	leavesOnly := first == math.MaxUint32 && last == first
	if level >= first || leavesOnly && level > 0 && !v.Kind().IsContainer() {
		// Unless it is raised, PostgreSQL forgets a mismatch at the top of a container.
		if err := p.proceed(n, v, g); err != nil && (level > 0 || !v.Kind().IsContainer() || !p.absorbs(err)) {
			return err
		}
	}
	if level >= last {
		return nil
	}
	return eachChild(v, func(child jsonb.Value) error { return p.descend(n, child, level+1, g) })
}

// length counts a value that is not an array as an array of itself.
func length(v jsonb.Value) int {
	if v.Kind() != jsonb.Array {
		return 1
	}
	return v.Len()
}

func (p *Path) subscript(n *node, v jsonb.Value, g goal) error {
	defer func(outer int) { p.last = outer }(p.last)
	last := length(v) - 1
	p.last = last
	for bounds := range slices.Chunk(n.args, 2) {
		from, err := p.index(bounds[0], v)
		to := from
		if err == nil && bounds[1] != nil {
			to, err = p.index(bounds[1], v)
		}
		if err == nil && (from < 0 || from > to || to > last) {
			err = p.wrongShape(sqlstate.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for i := max(from, 0); i <= min(to, last) && err == nil; i++ {
			element := v
			if v.Kind() == jsonb.Array {
				element, _, err = v.Element(i)
			}
			if err == nil {
				err = p.proceed(n, element, g)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func singleNumber(items []jsonb.Value) (n numeric.Number, is bool) {
	if len(items) != 1 || items[0].Kind() != jsonb.Number {
		return n, false
	}
	return numeric.Load(items[0].Bytes()), true
}

func (p *Path) index(n *node, v jsonb.Value) (int, error) {
	defer p.truncate(len(p.items))
	items, err := p.sequence(n, v, false)
	if err != nil {
		return 0, err
	}
	number, is := singleNumber(items)
	if !is {
		return 0, mismatchf(sqlstate.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := number.Trunc(0).Int64()
	if !fits || index != int64(int32(index)) {
		return 0, mismatchf(sqlstate.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

func numberValue(n numeric.Number, err error) (jsonb.Value, error) {
	var stored []byte
	if err == nil {
		stored, err = n.AppendStored(nil)
	}
	if err != nil {
		return jsonb.Value{}, mismatch{err}
	}
	return jsonb.NumberValue(stored), nil
}

// value computes a node that gives exactly one item.
func (p *Path) value(n *node, v jsonb.Value) (jsonb.Value, error) {
	switch n.op {
	case opNull:
		return jsonb.Value{}, nil
	case opString:
		return jsonb.StringValue(n.data), nil
	case opNumber:
		return jsonb.NumberValue(n.data), nil
	case opBool:
		return jsonb.BoolValue(n.data[0] != 0), nil
	case opCurrent:
		return p.current, nil
	case opLast:
		return numberValue(numeric.Int(int64(p.last)), nil)
	case opSize:
		return numberValue(numeric.Int(int64(length(v))), nil)
	case opType:
		return jsonb.StringValue([]byte(p.typeOf(v))), nil
	case opAbs, opFloor, opCeiling, opDouble, opBigint, opInteger, opToNumber, opDecimal:
		return p.own(p.numericMethod(n, v))
	case opBoolean:
		return p.toBoolean(v)
	case opToString:
		return p.toString(v)
	case opDatetime, opDate, opTime, opTimeTZ, opTimestamp, opTimestampTZ:
		return p.datetimeMethod(n, v)
	case opAdd, opSubtract, opMultiply, opDivide, opModulo:
		return p.own(p.arithmetic(n, v))
	}
	outcome, err := p.test(n, v)
	if outcome == isUnknown {
		return jsonb.Value{}, err
	}
	return jsonb.BoolValue(outcome == isTrue), err
}

// operands leaves the items of a node's arguments on the stack.
func (p *Path) operands(n *node, v jsonb.Value) (left, right []jsonb.Value, err error) {
	if left, err = p.sequence(n.args[0], v, true); err == nil && len(n.args) > 1 {
		right, err = p.sequence(n.args[1], v, n.op != opStartsWith)
	}
	return left, right, err
}

func (p *Path) arithmetic(n *node, v jsonb.Value) (jsonb.Value, error) {
	defer p.truncate(len(p.items))
	left, right, err := p.operands(n, v)
	if err != nil {
		return v, err
	}
	a, leftIsNumber := singleNumber(left)
	b, rightIsNumber := singleNumber(right)
	switch {
	case !leftIsNumber || !rightIsNumber:
		return v, mismatchf(sqlstate.SingletonSQLJSONItemRequired, "an operand of jsonpath operator %s is not a single numeric value", itemTypes[n.op].text)
	case n.op == opAdd:
		return numberValue(a.Add(b), nil)
	case n.op == opSubtract:
		return numberValue(a.Sub(b), nil)
	case n.op == opMultiply:
		return numberValue(a.Mul(b), nil)
	case n.op == opDivide:
		return numberValue(a.Div(b))
	}
	return numberValue(a.Mod(b))
}

// sign is a unary operator, which applies to each item of its operand.
func (p *Path) sign(n *node, v jsonb.Value, g goal) error {
	before := len(p.items)
	items, _, err := p.operands(n, v)
	if err == nil {
		items, err = memctx.Append(p.Pool, []jsonb.Value(nil), items...)
	}
	p.truncate(before)
	for i := 0; i < len(items) && err == nil; i++ {
		item := items[i]
		switch {
		case item.Kind() != jsonb.Number && g == findAny && n.next == nil:
			continue
		case item.Kind() != jsonb.Number:
			err = mismatchf(sqlstate.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", itemTypes[n.op].text)
		case n.op == opMinus:
			item, err = p.own(numberValue(numeric.Load(item.Bytes()).Neg(), nil))
		}
		if err == nil {
			err = p.proceed(n, item, g)
		}
	}
	return err
}
