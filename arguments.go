package pgsift

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/types"
)

// array is the elements of a slice that is given for an array.
type array []driver.Value

// CheckNamedValue adds slices to the arguments that database/sql takes.
func (*connection) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if arg.Name != "" {
		return newError(sqlstate.Unsupported("a named argument").WithHint("Use $1, $2 and so on."))
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg.Value)
	slice := reflect.ValueOf(arg.Value)
	if _, convertsItself := arg.Value.(driver.Valuer); err == nil || convertsItself || slice.Kind() != reflect.Slice {
		arg.Value = plain
		return err
	}
	elements := make(array, slice.Len())
	for i := range elements {
		if elements[i], err = driver.DefaultParameterConverter.ConvertValue(slice.Index(i).Interface()); err != nil {
			return err
		}
	}
	arg.Value = elements
	if slice.IsNil() {
		arg.Value = nil
	}
	return nil
}

// encodeArguments gives each argument as text that its parameter's type reads.
func encodeArguments(args []driver.NamedValue, params []*types.Type) ([]conn.Value, error) {
	if len(args) != len(params) {
		return nil, sqlstate.Errorf(sqlstate.UndefinedParameter, "the statement has %d parameters, but %d were given", len(params), len(args))
	}
	values := make([]conn.Value, len(args))
	for i, arg := range args {
		if text, null := textOf(arg.Value, params[i]); !null {
			values[i].Data = append([]byte{}, text...)
		}
	}
	return values, nil
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func textOf(value driver.Value, t *types.Type) (text string, null bool) {
	switch v := value.(type) {
	case nil:
		return "", true
	case []byte:
		if t.Kind == types.Bytea {
			return `\x` + hex.EncodeToString(v), v == nil
		}
		return string(v), v == nil
	case float64:
		// Without an exponent, a whole number serves for an integer too.
		return strconv.FormatFloat(v, 'f', -1, 64), false
	case time.Time:
		year, era := v.Year(), ""
		if year < 1 {
			year, era = 1-year, " BC"
		}
		return fmt.Sprintf("%04d%s%s", year, v.Format("-01-02 15:04:05.999999-07:00:00"), era), false
	case array:
		if t.Element != nil {
			t = t.Element
		}
		elements := make([]string, len(v))
		for i, element := range v {
			elements[i] = "NULL"
			if text, null := textOf(element, t); !null {
				elements[i] = `"` + elementEscaper.Replace(text) + `"`
			}
		}
		return "{" + strings.Join(elements, ",") + "}", false
	}
	return fmt.Sprint(value), false
}
