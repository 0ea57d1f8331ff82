package churn

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxExpressionBytes also bounds how deeply an expression nests.
const maxExpressionBytes = 4096

// variableMark replaces a variable's colon. With it, the part of pgbench's
// arithmetic that is understood here is also valid Go.
const variableMark = "var_"

var errExpression = sqlstate.Unsupported(`this \set expression`).
	WithHint("Use integers, :variables, parentheses, + - * / %%, random(LOW, HIGH), abs, least and greatest.")

var errOutOfRange = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `a \set expression is out of range for bigint`)

func parseExpression(text string) (ast.Expr, error) {
	if len(text) > maxExpressionBytes || strings.Contains(text, "//") {
		return nil, errExpression
	}
	text, _, _ = strings.Cut(text, "--")
	expression, err := parser.ParseExpr(strings.ReplaceAll(text, ":", variableMark))
	if err != nil {
		return nil, errExpression
	}
	return expression, nil
}

// variables are the state of one run through a workload.
type variables struct {
	values map[string]int64
	random *rand.Rand
}

// newVariables always has the same seed, so that every setting meets the same queries.
func newVariables() *variables {
	return &variables{values: map[string]int64{"scale": 1, "client_id": 0}, random: rand.New(rand.NewPCG(1, 2))}
}

func (v *variables) assign(name string, e ast.Expr) error {
	value, err := v.evaluate(e)
	if err == nil {
		v.values[name] = value.Int64()
	}
	return err
}

func (v *variables) evaluate(e ast.Expr) (value *big.Int, err error) {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return v.evaluate(e.X)
	case *ast.BasicLit:
		value, _ = new(big.Int).SetString(e.Value, 10)
	case *ast.Ident:
		name, isVariable := strings.CutPrefix(e.Name, variableMark)
		if known, ok := v.values[name]; isVariable && ok {
			value = big.NewInt(known)
		} else if isVariable {
			err = sqlstate.Errorf(sqlstate.UndefinedParameter, "variable %q is not set", name).WithHint(`Give it a value with \set on an earlier line.`)
		}
	case *ast.UnaryExpr:
		if e.Op == token.ADD || e.Op == token.SUB {
			value, err = v.apply(e.Op.String(), &ast.BasicLit{Value: "0"}, e.X)
		}
	case *ast.BinaryExpr:
		value, err = v.apply(e.Op.String(), e.X, e.Y)
	case *ast.CallExpr:
		if name, ok := e.Fun.(*ast.Ident); ok {
			value, err = v.apply(strings.ToLower(name.Name), e.Args...)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return nil, errExpression
	case !value.IsInt64():
		return nil, errOutOfRange
	}
	return value, nil
}

func (v *variables) apply(operation string, operands ...ast.Expr) (_ *big.Int, err error) {
	args := make([]*big.Int, len(operands))
	for i, operand := range operands {
		if args[i], err = v.evaluate(operand); err != nil {
			return nil, err
		}
	}
	switch {
	case operation == "abs" && len(args) == 1:
		return args[0].Abs(args[0]), nil
	case operation == "least" && len(args) > 0:
		return slices.MinFunc(args, (*big.Int).Cmp), nil
	case operation == "greatest" && len(args) > 0:
		return slices.MaxFunc(args, (*big.Int).Cmp), nil
	case len(args) != 2:
		return nil, errExpression
	}
	a, b := args[0], args[1]
	if operation == "random" {
		if a.Cmp(b) > 0 {
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "empty range given to random").WithHint("Give the lower bound first.")
		}
		count := b.Sub(b, a).Uint64() + 1
		if count == 0 {
			return nil, errOutOfRange
		}
		return a.Add(a, b.SetUint64(v.random.Uint64N(count))), nil
	}
	if (operation == "/" || operation == "%") && b.Sign() == 0 {
		return nil, sqlstate.Errorf(sqlstate.DivisionByZero, `division by zero in a \set expression`)
	}
	if operator, ok := operators[operation]; ok {
		return operator(a, a, b), nil
	}
	return nil, errExpression
}

var operators = map[string]func(result, a, b *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
}
