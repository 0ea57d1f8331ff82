package catalog

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/value/types"
)

// Strategy is the part that an operator has in a B-tree family: pg_amop.amopstrategy.
type Strategy int

// The B-tree strategies. NotEqualStrategy is in no family: it is that of an equality's negator.
const (
	NoStrategy Strategy = iota
	LessStrategy
	LessEqualStrategy
	EqualStrategy
	GreaterEqualStrategy
	GreaterStrategy
	NotEqualStrategy
)

const (
	hashMethod types.OID = 405
	// hashEqualStrategy is the one strategy of a hash family.
	hashEqualStrategy = 1

	textPatternFamily, bpcharPatternFamily types.OID = 2095, 2097
)

// Comparison is what the operator families say of an operator. Its name says nothing.
type Comparison struct {
	Strategy Strategy
	// Native is set if the operator tests the order or equality that pgsift has for its
	// types' values. One of a user's making, or a second order such as record's *<, does not.
	Native bool
	// Bytewise is set if it orders text by its bytes, whatever the collation.
	Bytewise bool

	family, left, right types.OID
}

// Comparison returns what an operator compares by. Its Strategy is NoStrategy if it is no comparison.
func (d *Database) Comparison(o *Operator) (Comparison, error) {
	return d.comparisons.get(o.OID, func() (Comparison, error) {
		function, err := d.Function(o.Function)
		if err != nil || function.Result.OID != types.BoolOID || len(o.Args) != 2 {
			return Comparison{}, err
		}
		c, err := d.membership(o.OID)
		if err == nil && c.Strategy == NoStrategy {
			c, err = d.inequality(o.OID)
		}
		// A family of a user's may give any part to one of PostgreSQL's functions.
		c.Native = c.Native && function.Own && IsBuiltin(function.OID) == IsBuiltin(c.family) && IsBuiltin(function.OID) == IsBuiltin(o.OID)
		return c, err
	})
}

// membership prefers a family that is its types' default, and then a B-tree's to a hash's.
func (d *Database) membership(operator types.OID) (best Comparison, err error) {
	bestRank := 0
	err = d.eachWith(pgAmop, "amopopr", operator, func(r *row) error {
		c := Comparison{Strategy: Strategy(r.Int2("amopstrategy")), family: r.oid("amopfamily"), left: r.oid("amoplefttype"), right: r.oid("amoprighttype")}
		rank := 2
		switch method := r.oid("amopmethod"); {
		case method == hashMethod && c.Strategy == hashEqualStrategy:
			c.Strategy, rank = EqualStrategy, 1
		case method != BTreeMethod || c.Strategy < LessStrategy || c.Strategy > GreaterStrategy:
			return nil
		}
		isDefault, err := d.isDefaultFamily(c.family)
		c.Bytewise = c.Strategy != EqualStrategy && (c.family == textPatternFamily || c.family == bpcharPatternFamily)
		c.Native = isDefault || c.Bytewise
		if c.Native {
			rank += 2
		}
		if rank > bestRank || rank == bestRank && c.family < best.family {
			best, bestRank = c, rank
		}
		return err
	})
	return best, err
}

func (d *Database) isDefaultFamily(family types.OID) (isDefault bool, err error) {
	err = d.eachWith(pgOpclass, "opcfamily", family, func(class *row) error {
		isDefault = isDefault || class.Bool("opcdefault")
		return nil
	})
	return isDefault, err
}

// inequality returns the Comparison of an operator whose negator is an equality, and else none.
func (d *Database) inequality(operator types.OID) (Comparison, error) {
	negator, err := d.operatorLink(operator, "oprnegate")
	if negator == 0 || err != nil {
		return Comparison{}, err
	}
	c, err := d.membership(negator)
	if c.Strategy != EqualStrategy {
		return Comparison{}, err
	}
	c.Strategy = NotEqualStrategy
	return c, err
}

func (d *Database) operatorLink(operator types.OID, column string) (types.OID, error) {
	return lookup(d, pgOperator, operator, func(r *row) (types.OID, error) { return r.oid(column), nil })
}

// Sibling returns the operator that has another strategy for the same types in the same B-tree family, or nil.
func (d *Database) Sibling(c Comparison, strategy Strategy) (*Operator, error) {
	var found types.OID
	err := d.eachWith(pgAmop, "amopfamily", c.family, func(r *row) error {
		if Strategy(r.Int2("amopstrategy")) == strategy && r.oid("amoplefttype") == c.left && r.oid("amoprighttype") == c.right {
			found = r.oid("amopopr")
		}
		return nil
	})
	if found == 0 || err != nil {
		return nil, err
	}
	return d.Operator(found)
}

// Member returns the operator by which a class's family serves another with its indexed
// column on the left, or if commuted is set, on the right. It is nil if there is none.
func (d *Database) Member(class *OperatorClass, operator types.OID, commuted bool) (member *Operator, err error) {
	if commuted && operator != 0 {
		operator, err = d.operatorLink(operator, "oprcom")
	}
	if operator == 0 || err != nil {
		return nil, err
	}
	served := false
	err = d.eachWith(pgAmop, "amopopr", operator, func(r *row) error {
		served = served || r.oid("amopfamily") == class.Family
		return nil
	})
	if !served || err != nil {
		return nil, err
	}
	return d.Operator(operator)
}

// Operator returns an operator that other catalogs refer to.
func (d *Database) Operator(oid types.OID) (*Operator, error) {
	name, err := lookup(d, pgOperator, oid, func(r *row) (string, error) { return r.Name("oprname"), nil })
	if err != nil {
		return nil, err
	}
	operators, err := d.OperatorsNamed(name)
	for _, o := range operators {
		if o.OID == oid {
			return o, nil
		}
	}
	return nil, cmp.Or(err, d.lacks(pgOperator, oid))
}
