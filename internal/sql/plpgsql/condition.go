package plpgsql

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// conditionList has a line for each of PostgreSQL's errors: its SQLSTATE and its name. A few names have two.
//
//go:embed conditions.txt
var conditionList string

var conditions = sync.OnceValue(func() map[string][]Condition {
	byName := map[string][]Condition{}
	for line := range strings.Lines(conditionList) {
		code, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		byName[name] = append(byName[name], Condition(code))
	}
	return byName
})

// Condition is a SQLSTATE that a handler waits for, or "" for OTHERS.
type Condition sqlstate.Code

// Matches reports whether an error's code meets the condition. One that ends in 000 stands for its whole class.
func (c Condition) Matches(code sqlstate.Code) bool {
	if c == "" {
		return code != sqlstate.QueryCanceled && code != sqlstate.AssertFailure
	}
	class, isClass := strings.CutSuffix(string(c), "000")
	return sqlstate.Code(c) == code || isClass && strings.HasPrefix(string(code), class)
}

// CodeOf returns the SQLSTATE that RAISE is given, as it is or by its name.
func CodeOf(name string) (sqlstate.Code, error) {
	if isCode(name) {
		return sqlstate.Code(name), nil
	}
	if known := conditions()[name]; known != nil {
		return sqlstate.Code(known[0]), nil
	}
	return "", unknownCondition(name)
}

func unknownCondition(name string) error {
	return sqlstate.Errorf(sqlstate.UndefinedObject, `unrecognized exception condition "%s"`, name)
}

func isCode(text string) bool {
	return len(text) == 5 && strings.Trim(text, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
