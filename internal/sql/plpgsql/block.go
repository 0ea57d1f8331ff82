package plpgsql

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxNesting bounds the statements within one another, and so the recursion of whoever walks the tree.
const maxNesting = 1000

type parser struct {
	reader
	function *Function
	scope    *Scope
	nesting  int
}

// Parse reads a body, which is UTF-8. It takes the function's name, and that of each parameter: "" if it has none.
// If hasResultVariable is set, the last of those stands for $0.
func Parse(body, function string, parameters []string, hasResultVariable bool) (*Function, error) {
	tokens, err := scan(body)
	if err != nil {
		return nil, err
	}
	p := &parser{reader: reader{body: body, tokens: tokens}, function: &Function{}}
	p.scope, p.function.Variables = Parameters(function, parameters)
	if hasResultVariable {
		p.scope = p.scope.with("$0", p.function.Variables[len(parameters)-1])
	}
	p.function.Found = p.declare("found", Type{Name: "pg_catalog.bool"})
	p.options()
	p.function.Body = p.block(p.label())
	p.accept(";")
	if !p.atEnd() {
		p.unexpected()
	}
	return p.function, p.err
}

func (p *parser) options() {
	for p.accept("#") {
		name, value := p.name(), p.name()
		switch {
		case name == "variable_conflict" && (value == "error" || value == "use_variable" || value == "use_column"):
			p.function.Conflict = value
		case name != "print_strict_params" && name != "option":
			p.failf("unrecognized option %s %s", name, value)
		}
	}
}

func (p *parser) label() (name string) {
	if p.accept("<<") {
		name = p.name()
		p.expect(">>")
	}
	return name
}

// enter begins the scope of a block or a loop.
func (p *parser) enter(name string, isLoop bool) *Label {
	p.scope = &Scope{outer: p.scope, name: name, label: &Label{name, isLoop}}
	return p.scope.label
}

// leave reads the label after END, and ends its scope.
func (p *parser) leave(label *Label) {
	if p.peek().isName() && p.name() != label.name {
		p.failf("the end label differs from the block's label")
	}
	for p.scope.label != label {
		p.scope = p.scope.outer
	}
	p.scope = p.scope.outer
}

func (p *parser) declare(name string, t Type) *Variable {
	v := &Variable{Number: len(p.function.Variables), Name: name, Type: t}
	p.function.Variables = append(p.function.Variables, v)
	p.scope = p.scope.with(name, v)
	return v
}

func (p *parser) block(label string) *Block {
	b := &Block{Label: p.enter(label, false)}
	for declaring := false; !p.peek().is("begin") && !p.atEnd(); declaring = true {
		switch {
		case p.accept("declare"):
		case !declaring:
			p.unexpected()
		default:
			b.Declared = append(b.Declared, p.declaration()...)
		}
	}
	b.Place = Place{p.peek().line, "statement block"}
	p.expect("begin")
	b.Body = p.statements()
	if p.accept("exception") {
		b.State, b.Message = p.declare("sqlstate", Type{Name: "pg_catalog.text"}), p.declare("sqlerrm", Type{Name: "pg_catalog.text"})
		b.State.Constant, b.Message.Constant = true, true
		for len(b.Handlers) == 0 || p.peek().is("when") {
			b.Handlers = append(b.Handlers, p.handler())
		}
	}
	p.expect("end")
	p.leave(b.Label)
	return b
}

func (p *parser) handler() (h Handler) {
	p.expect("when")
	for more := true; more; more = p.accept("or") {
		switch name := p.name(); {
		case name == "others":
			h.Conditions = append(h.Conditions, "")
		case name == "sqlstate":
			h.Conditions = append(h.Conditions, Condition(p.code()))
		case conditions()[name] == nil:
			p.fail(unknownCondition(name))
		default:
			h.Conditions = append(h.Conditions, conditions()[name]...)
		}
	}
	p.expect("then")
	h.Body = p.statements()
	return h
}

// code reads the literal after SQLSTATE.
func (p *parser) code() string {
	t := p.next()
	code := strings.Trim(t.text, "'")
	if t.kind != stringLiteral || !isCode(code) {
		p.failf("invalid SQLSTATE code")
	}
	return code
}

// declaration returns the variable that it reads, or none for an alias.
func (p *parser) declaration() []*Variable {
	defer p.expect(";")
	name := p.name()
	if p.scope.declares(name) {
		p.failf(`duplicate declaration of "%s"`, name)
	}
	switch {
	case p.peek().is("alias") && p.ahead(1).is("for"):
		p.expect("alias", "for")
		p.scope = p.scope.with(name, p.variable())
		return nil
	case p.peek().is("cursor", "scroll", "no"):
		cursor := p.cursorDeclaration(name)
		v := p.declare(name, Type{Name: "pg_catalog.refcursor"})
		v.Cursor = cursor
		return []*Variable{v}
	}
	declared := Variable{Constant: p.accept("constant"), Type: p.dataType("collate", "not", "default", ":=", "=", ";")}
	if p.accept("collate") {
		declared.Collation = p.textUntil("not", "default", ":=", "=", ";")
	}
	if p.accept("not") {
		p.expect("null")
		declared.NotNull = true
	}
	if p.accept("default", ":=", "=") {
		declared.Default = p.expression(";")
	} else if declared.NotNull {
		p.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, `variable "%s" must have a default value, since it's declared NOT NULL`, name))
	}
	// Its own default does not see it.
	v := p.declare(name, declared.Type)
	declared.Number, declared.Name = v.Number, name
	*v = declared
	return []*Variable{v}
}

func (p *parser) dataType(ends ...string) Type {
	parts := 1
	for p.ahead(2*parts - 1).is(".") {
		parts++
	}
	if !p.ahead(2*parts - 1).is("%") {
		return Type{Name: p.textUntil(ends...)}
	}
	t := Type{Copied: p.dottedName(), Scope: p.scope}
	p.expect("%")
	t.Row = p.accept("rowtype")
	if !t.Row {
		p.expect("type")
	}
	if p.peek().is("[", "array") {
		p.textUntil(ends...)
		t.Array = true
	}
	return t
}

func (p *parser) cursorDeclaration(name string) *Cursor {
	c := &Cursor{NoScroll: p.accept("no")}
	p.accept("scroll")
	p.expect("cursor")
	outer := p.scope
	p.enter(name, false)
	if p.accept("(") {
		for more := true; more; more = p.accept(",") {
			parameter := p.name()
			c.Parameters = append(c.Parameters, p.declare(parameter, p.dataType(",", ")")))
		}
		p.expect(")")
	}
	if !p.accept("is") {
		p.expect("for")
	}
	c.Query = p.sql(p.textUntil(";"))
	p.scope = outer
	return c
}

func anyFields(*Variable) bool { return true }

func noFields(*Variable) bool { return false }

// variable reads the name of a whole variable. It never returns nil.
func (p *parser) variable() *Variable {
	parts := p.dottedName()
	v, used := p.scope.Find(parts, noFields)
	if used != len(parts) {
		p.notVariable(parts)
		return &Variable{}
	}
	return v
}

func (p *parser) notVariable(parts []string) {
	p.failf(`"%s" is not a known variable`, strings.Join(parts, "."))
}

func (p *parser) sql(text string) *SQL { return &SQL{Text: text, Scope: p.scope} }

func (p *parser) expression(ends ...string) *SQL { return p.sql("SELECT " + p.textUntil(ends...)) }
