package plpgsql

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// statements reads up to the word that ends a list of them.
func (p *parser) statements() (list []Statement) {
	p.nesting++
	p.function.Nesting = max(p.function.Nesting, p.nesting)
	defer func() { p.nesting-- }()
	if p.nesting > maxNesting {
		p.fail(sqlstate.Errorf(sqlstate.StatementTooComplex, "the body is nested more than %d levels deep", maxNesting))
	}
	for !p.atEnd() && (p.atAssignment() || !p.peek().is("end", "else", "elsif", "elseif", "when", "exception")) {
		if !p.accept("null") {
			list = append(list, p.statement())
		}
		p.expect(";")
	}
	return list
}

// atAssignment tells a variable from the keyword of the same name.
func (p *parser) atAssignment() bool { return p.peek().isName() && p.ahead(1).is(":=", "=", "[", ".") }

func (p *parser) statement() Statement {
	first := p.peek()
	at := Place{first.line, strings.ToUpper(first.text)}
	switch {
	case p.atAssignment():
		return p.assignment()
	case first.is("<<", "declare", "begin", "loop", "while", "for", "foreach"):
		return p.labelled()
	case p.accept("if"):
		return p.ifStatement(at)
	case p.accept("case"):
		return p.caseStatement(at)
	case p.accept("exit", "continue"):
		return p.exit(at)
	case p.accept("return"):
		return p.returnStatement(at)
	case p.accept("raise"):
		return p.raise(at)
	case p.accept("assert"):
		return p.assert(at)
	case p.accept("get"):
		return p.diagnostics(at)
	case p.accept("perform"):
		return &Execute{Place: at, Query: Query{SQL: p.expression(";")}, Perform: true}
	case p.accept("execute"):
		return p.dynamicStatement(at)
	case p.accept("open"):
		return p.open(at)
	case p.accept("fetch", "move"):
		return p.fetch(at)
	case p.accept("close"):
		return &Close{at, p.variable()}
	case first.is("commit", "rollback"):
		p.textUntil(";")
		return &EndTransaction{at}
	}
	return p.sqlStatement(at)
}

func (p *parser) assignment() *Assign {
	s := &Assign{Place: Place{p.peek().line, "assignment"}, Target: p.target()}
	if !p.accept("=") {
		p.expect(":=")
	}
	s.Value = p.expression(";")
	return s
}

func (p *parser) target() Target {
	t := Target{Names: p.dottedName(), Scope: p.scope}
	if v, _ := p.scope.Find(t.Names, anyFields); v == nil {
		p.notVariable(t.Names)
	}
	for p.peek().is("[", ".") {
		t.Steps = append(t.Steps, p.step())
	}
	return t
}

func (p *parser) step() (s Step) {
	if p.next().is(".") {
		return Step{Field: p.name()}
	}
	if !p.peek().is(":") {
		s.Index = p.expression(":", "]")
	}
	if p.peek().is(":") {
		p.textUntil("]")
		s.Index = nil
	}
	p.expect("]")
	return s
}

func (p *parser) targets() (list []Target) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.target())
	}
	return list
}

func (p *parser) ifStatement(at Place) *If {
	s := &If{Place: at}
	for more := true; more; more = p.accept("elsif", "elseif") {
		s.Arms = append(s.Arms, p.arm(p.expression("then")))
	}
	if p.accept("else") {
		s.Else = p.statements()
	}
	p.expect("end", "if")
	return s
}

func (p *parser) arm(test *SQL) Arm {
	p.expect("then")
	return Arm{test, p.statements()}
}

func (p *parser) caseStatement(at Place) *If {
	s, outer := &If{Place: at}, p.scope
	before, after := "SELECT ", ""
	if !p.peek().is("when") {
		s.Subject = p.expression("when")
		s.Held = p.declare("CASE "+strconv.Itoa(len(p.function.Variables)), Type{})
		before, after = `SELECT "`+s.Held.Name+`" IN (`, ")"
	}
	for len(s.Arms) == 0 || p.peek().is("when") {
		p.expect("when")
		s.Arms = append(s.Arms, p.arm(p.sql(before+p.textUntil("then")+after)))
	}
	s.MustMatch = !p.accept("else")
	s.Else = p.statements()
	p.expect("end", "case")
	p.scope = outer
	return s
}

func (p *parser) exit(at Place) *Exit {
	s, name := &Exit{Place: at, Continue: at.Kind == "CONTINUE"}, ""
	if !p.peek().is("when", ";") {
		name = p.name()
	}
	s.Label = p.scope.labelled(name)
	if s.Label == nil || s.Continue && !s.Label.isLoop {
		p.failf("%s is in no loop or block that it could mean", at.Kind)
	}
	if p.accept("when") {
		s.When = p.expression(";")
	}
	return s
}

func (p *parser) returnStatement(at Place) Statement {
	// A variable of the same name hides these words.
	hidden, _ := p.scope.Find([]string{p.peek().text}, noFields)
	if hidden == nil && p.accept("query") {
		return &ReturnQuery{Place{at.Line, "RETURN QUERY"}, p.query(";")}
	}
	s := &Return{Place: at, Next: hidden == nil && p.accept("next")}
	if s.Next {
		s.Kind = "RETURN NEXT"
	}
	if !p.peek().is(";") {
		s.Value = p.expression(";")
	}
	return s
}

// query reads a query, or EXECUTE and what follows it.
func (p *parser) query(end string) Query {
	if !p.accept("execute") {
		return Query{SQL: p.sql(p.textUntil(end))}
	}
	q := Query{SQL: p.expression("using", end), Dynamic: true}
	if p.accept("using") {
		q.Using = p.expressions(end)
	}
	return q
}

func (p *parser) expressions(ends ...string) (list []*SQL) {
	ends = append(ends, ",")
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression(ends...))
	}
	return list
}

func (p *parser) dynamicStatement(at Place) *Execute {
	s := &Execute{Place: at, Query: Query{SQL: p.expression("into", "using", ";"), Dynamic: true}}
	for {
		switch {
		case s.Into == nil && p.accept("into"):
			s.Strict, s.Into = p.accept("strict"), p.targets()
		case s.Query.Using == nil && p.accept("using"):
			s.Query.Using = p.expressions("into", ";")
		default:
			return s
		}
	}
}

// sqlStatement reads a statement of SQL, and takes out the INTO that is PL/pgSQL's.
func (p *parser) sqlStatement(at Place) *Execute {
	s, first, text := &Execute{Place: at}, p.at, ""
	if at.Kind != "CALL" && at.Kind != "DO" {
		s.Kind = "SQL statement"
	}
	for depth := 0; !p.atEnd() && (depth > 0 || !p.peek().is(";")); {
		switch t := p.peek(); {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.is("insert", "merge") && p.ahead(1).is("into"):
			p.next()
		case t.is("into") && at.Kind != "IMPORT" && s.Into == nil:
			text = p.textFrom(first) + " "
			p.next()
			s.Strict, s.Into = p.accept("strict"), p.targets()
			first = p.at
			continue
		}
		p.next()
	}
	s.Query.SQL = p.sql(text + p.textFrom(first))
	return s
}

func (p *parser) raise(at Place) *Raise {
	s := &Raise{Place: at}
	if p.peek().is(";") {
		return s
	}
	s.Level = "ERROR"
	if !p.accept("exception") && p.peek().is("debug", "log", "info", "notice", "warning") {
		s.Level = strings.ToUpper(p.next().text)
	}
	switch {
	case p.peek().kind == stringLiteral:
		s.Format = p.expression(",", "using", ";")
		if p.accept(",") {
			s.Args = p.expressions("using", ";")
		}
	case p.accept("sqlstate"):
		s.Condition = p.code()
	case !p.peek().is("using"):
		s.Condition = p.name()
		if conditions()[s.Condition] == nil {
			p.fail(unknownCondition(s.Condition))
		}
	}
	for more := p.accept("using"); more; more = p.accept(",") {
		if !p.peek().is("errcode", "message", "detail", "hint", "column", "constraint", "datatype", "table", "schema") {
			p.unexpected()
		}
		name := p.next().text
		if !p.accept(":=") {
			p.expect("=")
		}
		s.Options = append(s.Options, Option{name, p.expression(",", ";")})
	}
	return s
}

func (p *parser) assert(at Place) *Assert {
	s := &Assert{Place: at, Test: p.expression(",", ";")}
	if p.accept(",") {
		s.Message = p.expression(";")
	}
	return s
}

func (p *parser) diagnostics(at Place) *Diagnostics {
	s := &Diagnostics{Place: Place{at.Line, "GET DIAGNOSTICS"}, Stacked: !p.accept("current") && p.accept("stacked")}
	items := []string{"row_count", "pg_routine_oid", "pg_context"}
	if s.Stacked {
		s.Kind = "GET STACKED DIAGNOSTICS"
		items = []string{
			"returned_sqlstate", "message_text", "pg_exception_detail", "pg_exception_hint", "pg_exception_context", "pg_context",
			"column_name", "constraint_name", "pg_datatype_name", "table_name", "schema_name",
		}
	}
	p.expect("diagnostics")
	for more := true; more; more = p.accept(",") {
		s.Targets = append(s.Targets, p.target())
		if !p.accept(":=", "=") || !p.peek().is(items...) {
			p.unexpected()
		}
		s.Items = append(s.Items, p.next().text)
	}
	return s
}
