package plpgsql

import (
	"slices"
	"strconv"
)

// labelled reads a block or a loop, with its label if it has one.
func (p *parser) labelled() Statement {
	label := p.label()
	if p.peek().is("declare", "begin") {
		return p.block(label)
	}
	loop := Loop{Place: Place{p.peek().line, "LOOP"}, Label: p.enter(label, true)}
	switch {
	case p.accept("for"):
		return p.forLoop(loop)
	case p.accept("foreach"):
		return p.forEach(loop)
	case p.accept("while"):
		loop.Kind, loop.Test = "WHILE", p.expression("loop")
	}
	p.loopBody(&loop)
	return &loop
}

func (p *parser) loopBody(loop *Loop) {
	p.expect("loop")
	loop.Body = p.statements()
	p.expect("end", "loop")
	p.leave(loop.Label)
}

// forLoop tells the kinds of FOR apart by what follows IN, since some declare their variable and some do not.
func (p *parser) forLoop(loop Loop) Statement {
	variableAt := p.at
	p.textUntil("in")
	p.expect("in")
	sourceAt := p.at
	named, _ := p.scope.Find([]string{p.peek().text}, noFields)
	isCursor := p.peek().isName() && named != nil && named.Cursor != nil
	p.textUntil("..", "loop")
	isRange := p.peek().is("..")
	if p.err != nil {
		return &loop
	}
	p.at = variableAt
	if !isRange && !isCursor {
		s := &ForRows{Loop: loop, Targets: p.targets()}
		p.expect("in")
		s.Kind, s.Query = "FOR over SELECT rows", p.query("loop")
		if s.Query.Dynamic {
			s.Kind = "FOR over EXECUTE statement"
		}
		p.loopBody(&s.Loop)
		return s
	}
	name := p.name()
	if p.at != sourceAt-1 {
		p.failf("this FOR loop must have only one variable")
	}
	p.expect("in")
	if isRange {
		return p.forRange(loop, name)
	}
	s := &ForRows{Loop: loop, Open: p.open(loop.Place)}
	p.declare(name, Type{Name: "pg_catalog.record"})
	s.Kind, s.Targets = "FOR over cursor", []Target{{Names: []string{name}, Scope: p.scope}}
	p.loopBody(&s.Loop)
	return s
}

func (p *parser) forRange(loop Loop, counter string) *ForRange {
	s := &ForRange{Loop: loop, Reverse: p.accept("reverse"), From: p.expression("..")}
	p.expect("..")
	s.Kind, s.To = "FOR with integer loop variable", p.expression("by", "loop")
	if p.accept("by") {
		s.By = p.expression("loop")
	}
	s.Counter = p.declare(counter, Type{Name: "pg_catalog.int4"})
	p.loopBody(&s.Loop)
	return s
}

func (p *parser) forEach(loop Loop) *ForEach {
	s := &ForEach{Loop: loop, Targets: p.targets()}
	if p.accept("slice") {
		var err error
		s.Slice, err = strconv.Atoi(p.next().text)
		if err != nil {
			p.failf("SLICE must be followed by an integer")
		}
	}
	p.expect("in", "array")
	s.Kind, s.Array = "FOREACH over array", p.expression("loop")
	p.loopBody(&s.Loop)
	return s
}

func (p *parser) open(at Place) *Open {
	s := &Open{Place: at, Cursor: p.variable()}
	if bound := s.Cursor.Cursor; bound != nil {
		s.Query.SQL, s.NoScroll, s.Args = bound.Query, bound.NoScroll, p.cursorArguments(bound.Parameters)
		return s
	}
	s.NoScroll = p.accept("no")
	p.accept("scroll")
	p.expect("for")
	s.Query = p.query(";")
	return s
}

func (p *parser) cursorArguments(parameters []*Variable) []*SQL {
	args := make([]*SQL, len(parameters))
	separator := "("
	for position := range args {
		p.expect(separator)
		separator = ","
		if p.ahead(1).is(":=", "=>") {
			name := p.name()
			p.next()
			position = slices.IndexFunc(parameters, func(v *Variable) bool { return v.Name == name })
		}
		if position < 0 || args[position] != nil {
			p.failf("the arguments do not fit the cursor's parameters")
			return nil
		}
		args[position] = p.expression(",", ")")
	}
	if len(args) > 0 {
		p.expect(")")
	}
	return args
}

func (p *parser) fetch(at Place) *Fetch {
	s := &Fetch{Place: at, Count: p.sql("SELECT 1")}
	several := p.direction(s)
	p.accept("from", "in")
	s.Cursor = p.variable()
	if at.Kind == "FETCH" {
		if several {
			p.failf("FETCH statement cannot return multiple rows")
		}
		p.expect("into")
		s.Into = p.targets()
	}
	return s
}

// direction reports whether the one that it reads can pass several rows.
func (p *parser) direction(s *Fetch) bool {
	switch {
	case p.ahead(1).is("into", ";", "."), p.peek().is("from", "in"), p.accept("next"):
		return false
	case p.accept("prior"):
		s.Direction = Backward
		return false
	case p.accept("first"):
		s.Direction = Absolute
		return false
	case p.accept("last"):
		s.Direction, s.Count = Absolute, p.sql("SELECT -1")
		return false
	case p.accept("absolute"):
		s.Direction, s.Count = Absolute, p.expression("from", "in")
		return false
	case p.accept("relative"):
		s.Direction, s.Count = Relative, p.expression("from", "in")
		return false
	case p.accept("backward"):
		s.Direction = Backward
	default:
		p.accept("forward")
	}
	switch {
	case p.peek().is("from", "in"):
		return false
	case p.accept("all"):
		s.Count = nil
	default:
		s.Count = p.expression("from", "in")
	}
	return true
}
