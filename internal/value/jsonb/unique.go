package jsonb

import "github.com/pgsift/pgsift/internal/base/sqlstate"

// CheckUniqueKeys checks a json value, and fails if an object in it has a key twice.
func (r *TextReader) CheckUniqueKeys(text []byte) error {
	type member struct {
		object int
		key    string
	}
	seen, objects, open := map[member]bool{}, 0, []int(nil)
	return r.Tokens(text, func(t Token) error {
		switch {
		case t.IsKey:
			m := member{open[len(open)-1], string(t.Text)}
			if seen[m] {
				return sqlstate.Errorf(sqlstate.DuplicateJSONObjectKeyValue, "duplicate JSON object key value: %s", t.Raw)
			}
			seen[m] = true
		case t.Raw[0] == '{':
			objects++
			open = append(open, objects)
		case t.Raw[0] == '}':
			open = open[:len(open)-1]
		}
		return nil
	})
}
