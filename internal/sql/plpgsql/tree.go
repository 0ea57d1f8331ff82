// Package plpgsql reads the body of a PL/pgSQL function into a tree.
//
// It knows no catalog. The SQL within a body stays text, with the names that are in scope there, and so do the
// variables' types. Whether a.b is a record's field or a block's variable is thus left to [Scope.Find].
package plpgsql

// Function is a body. Its first variables are its parameters, and the next is FOUND.
type Function struct {
	Body      *Block
	Variables []*Variable
	Found     *Variable
	// Conflict is what #variable_conflict says, or "".
	Conflict string
	// Nesting is how deep its statements lie within one another.
	Nesting int
}

// Variable is a parameter, or something that is declared.
type Variable struct {
	// Number is its position in the function's Variables.
	Number            int
	Name              string
	Type              Type
	Constant, NotNull bool
	// Collation is what follows COLLATE, or "".
	Collation string
	// Default and Cursor may be nil.
	Default *SQL
	Cursor  *Cursor
}

// Type is how a variable's type is given. The zero Type is that of whatever the variable is assigned.
type Type struct {
	// Name is a type as SQL writes it, and Copied the name before %TYPE or %ROWTYPE.
	Name   string
	Copied []string
	Row    bool
	// Array is set if brackets follow %TYPE or %ROWTYPE.
	Array bool
	Scope *Scope
}

// Cursor is the query that a cursor variable is bound to.
type Cursor struct {
	Parameters []*Variable
	Query      *SQL
	NoScroll   bool
}

// SQL is a statement. That of an expression is SELECT and the expression.
type SQL struct {
	Text  string
	Scope *Scope
}

// Query is a statement, or if Dynamic is set an expression that gives the text of one.
type Query struct {
	SQL     *SQL
	Dynamic bool
	Using   []*SQL
}

// Target is what takes a value: a dotted name, and the subscripts and fields after it.
type Target struct {
	Names []string
	Scope *Scope
	Steps []Step
}

// Step is a field, a subscript, or with neither a slice.
type Step struct {
	Field string
	Index *SQL
}

// Statement is one of the types below that embed a Place.
type Statement interface{ At() Place }

// Place says where a statement is, as an error's context does.
type Place struct {
	Line int
	Kind string
}

// At implements Statement.
func (p Place) At() Place { return p }

// Label stands for a block or a loop, whether it has a name or not.
type Label struct {
	name   string
	isLoop bool
}

// Block is DECLARE, BEGIN, EXCEPTION and END.
type Block struct {
	Place
	Label    *Label
	Declared []*Variable
	Body     []Statement
	Handlers []Handler
	// State and Message are SQLSTATE and SQLERRM, if there are Handlers.
	State, Message *Variable
}

// Handler is a WHEN of an exception block.
type Handler struct {
	Conditions []Condition
	Body       []Statement
}

// Assign is target := value.
type Assign struct {
	Place
	Target Target
	Value  *SQL
}

// If is IF, or CASE.
type If struct {
	Place
	// Subject is nil, or is put in Held, which the tests read.
	Subject *SQL
	Held    *Variable
	Arms    []Arm
	Else    []Statement
	// MustMatch is set for a CASE with no ELSE.
	MustMatch bool
}

// Arm is a test, and what it guards.
type Arm struct {
	Test *SQL
	Body []Statement
}

// Loop is LOOP, or WHILE if it has a Test. The other loops embed it.
type Loop struct {
	Place
	Label *Label
	Test  *SQL
	Body  []Statement
}

// ForRange is FOR over integers. By may be nil.
type ForRange struct {
	Loop
	Counter      *Variable
	From, To, By *SQL
	Reverse      bool
}

// ForRows is FOR over a Query, or over a bound cursor if it has an Open.
type ForRows struct {
	Loop
	Targets []Target
	Query   Query
	Open    *Open
}

// ForEach is FOREACH.
type ForEach struct {
	Loop
	Targets []Target
	Slice   int
	Array   *SQL
}

// Exit is EXIT or CONTINUE. When may be nil.
type Exit struct {
	Place
	Label    *Label
	Continue bool
	When     *SQL
}

// Return is RETURN or RETURN NEXT. Value may be nil.
type Return struct {
	Place
	Next  bool
	Value *SQL
}

// ReturnQuery is RETURN QUERY.
type ReturnQuery struct {
	Place
	Query Query
}

// Raise is RAISE. With no Level it raises again what is being handled.
type Raise struct {
	Place
	Level string
	// Condition is a condition's name, a SQLSTATE or "".
	Condition string
	Format    *SQL
	Args      []*SQL
	Options   []Option
}

// Option is an item of RAISE's USING.
type Option struct {
	Name  string
	Value *SQL
}

// Assert is ASSERT. Message may be nil.
type Assert struct {
	Place
	Test, Message *SQL
}

// Execute is a statement of SQL, PERFORM or EXECUTE.
type Execute struct {
	Place
	Query           Query
	Into            []Target
	Strict, Perform bool
}

// Diagnostics is GET DIAGNOSTICS. It has a name, in lower case, for each target.
type Diagnostics struct {
	Place
	Stacked bool
	Targets []Target
	Items   []string
}

// Open is OPEN. For a bound cursor it has Args, in the order of the parameters, and else a Query.
type Open struct {
	Place
	Cursor   *Variable
	Args     []*SQL
	Query    Query
	NoScroll bool
}

// Direction is how FETCH and MOVE count.
type Direction uint8

// The directions.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// Fetch is FETCH, or MOVE if it has no Into.
type Fetch struct {
	Place
	Cursor    *Variable
	Direction Direction
	// Count is nil for ALL.
	Count *SQL
	Into  []Target
}

// Close is CLOSE.
type Close struct {
	Place
	Cursor *Variable
}

// EndTransaction is COMMIT or ROLLBACK.
type EndTransaction struct{ Place }
