package plpgsql

import "strconv"

// Scope is the names that are visible at one place, the latest first. A nil Scope has none.
type Scope struct {
	outer *Scope
	name  string
	// One of these is set. A label ends the names of its block.
	variable *Variable
	label    *Label
}

// Parameters returns the variables of a function's parameters, and the scope in which they are known by name and by number.
func Parameters(function string, names []string) (*Scope, []*Variable) {
	scope := &Scope{name: function, label: &Label{name: function}}
	variables := make([]*Variable, len(names))
	for i, name := range names {
		number := "$" + strconv.Itoa(i+1)
		variables[i] = &Variable{Number: i, Name: number}
		scope = scope.with(number, variables[i])
		if name != "" {
			variables[i].Name = name
			scope = scope.with(name, variables[i])
		}
	}
	return scope, variables
}

func (s *Scope) with(name string, v *Variable) *Scope {
	return &Scope{outer: s, name: name, variable: v}
}

// Find returns the variable that the start of a dotted name means, or nil, and how many parts name it.
// A variable that has no fields hides no block of the same name.
func (s *Scope) Find(parts []string, hasFields func(*Variable) bool) (v *Variable, used int) {
	var qualified *Variable
	for ; s != nil; s = s.outer {
		switch {
		case s.label != nil && qualified != nil && s.name == parts[0]:
			return qualified, 2
		case s.label != nil:
			qualified = nil
		case s.name == parts[0] && (len(parts) == 1 || hasFields(s.variable)):
			return s.variable, 1
		case qualified == nil && len(parts) > 1 && s.name == parts[1] && (len(parts) == 2 || hasFields(s.variable)):
			qualified = s.variable
		}
	}
	return nil, 0
}

// declares reports whether the innermost block has a name already.
func (s *Scope) declares(name string) bool {
	for ; s != nil && s.label == nil; s = s.outer {
		if s.name == name {
			return true
		}
	}
	return false
}

// labelled returns the innermost label of a name, or for "" that of the innermost loop. It may be nil.
func (s *Scope) labelled(name string) *Label {
	for ; s != nil; s = s.outer {
		if s.label != nil && (name == "" && s.label.isLoop || name != "" && s.name == name) {
			return s.label
		}
	}
	return nil
}
