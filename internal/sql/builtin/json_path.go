package builtin

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// pathFollower stores, as a row's result, what its document has at the end of a path.
type pathFollower func(c *Call, row uint16, path []jsonb.Step) error

func (r *registry) addJSONPaths() {
	for _, suffix := range [...]string{"", "_text"} {
		asText := suffix != ""
		r.addPathOperators("json", suffix, func(site *Site) pathFollower { return jsonFollower(site, asText) })
		r.addPathOperators("jsonb", suffix, func(site *Site) pathFollower { return jsonbFollower(site.Style.Pool, asText) })
	}
}

// addPathOperators adds -> and #>, or with a suffix ->> and #>>.
func (r *registry) addPathOperators(typeName, suffix string, newFollower func(*Site) pathFollower) {
	r.add(typeName+"_object_field"+suffix+"("+typeName+",text)", oneStep(newFollower, func(key types.Datum) jsonb.Step { return jsonb.KeyStep(key.Bytes) }))
	r.add(typeName+"_array_element"+suffix+"("+typeName+",int4)", oneStep(newFollower, func(index types.Datum) jsonb.Step { return jsonb.IndexStep(int32(index.Word)) }))
	r.add(typeName+"_extract_path"+suffix+"("+typeName+",_text)", Function{Prepare: func(site *Site) (Kernel, error) {
		follow, steps := newFollower(site), newArrayArgument(site, 1)
		var path []jsonb.Step
		return func(c *Call) (err error) {
			for _, row := range c.Rows {
				if path, err = loadPath(path[:0], &steps, c.Args[1].Bytes[row], site.Style.Pool); err == nil {
					err = follow(c, row, path)
				}
				if err != nil && c.absorbNull(row, err) != nil {
					return err
				}
			}
			return nil
		}, nil
	}})
}

func oneStep(newFollower func(*Site) pathFollower, stepOf func(types.Datum) jsonb.Step) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		follow, path := newFollower(site), make([]jsonb.Step, 1)
		isConstant := site.Constants != nil && site.Constants[1] != nil
		return func(c *Call) error {
			for i, row := range c.Rows {
				if i == 0 || !isConstant {
					path[0] = stepOf(c.Args[1].Datum(row))
				}
				if err := follow(c, row, path); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

// loadPath returns errNull for a path that has a NULL.
func loadPath(path []jsonb.Step, steps *arrayArgument, array []byte, pool *memctx.Pool) (_ []jsonb.Step, err error) {
	if err = steps.load(array); err == nil {
		path, err = memctx.Grow(pool, path, len(steps.elements))
	}
	for i := 0; i < len(steps.elements) && err == nil; i++ {
		path = append(path, jsonb.PathStep(steps.elements[i].Bytes))
		if steps.elements[i].Null {
			err = errNull
		}
	}
	return path, err
}

func newTextReader(site *Site) jsonb.TextReader {
	return jsonb.TextReader{Encoding: site.Style.Encoding, Pool: site.Style.Pool}
}

func jsonFollower(site *Site, asText bool) pathFollower {
	reader := newTextReader(site)
	var result builder
	return func(c *Call, row uint16, path []jsonb.Step) error {
		found, err := reader.Follow(c.Args[0].Bytes[row], path)
		if err != nil || found == nil {
			return c.absorbNull(row, cmp.Or(err, errNull))
		}
		built, err := appendJSONPart(result.empty(), &reader, found, asText)
		return result.keep(c, row, built, err)
	}
}

// appendJSONPart appends part of a json document as json, or as the text that ->> gives.
func appendJSONPart(dst []byte, reader *jsonb.TextReader, part []byte, asText bool) (_ []byte, err error) {
	switch {
	case asText && jsonb.TextKind(part) == jsonb.Null:
		return dst, errNull
	case asText && jsonb.TextKind(part) == jsonb.String:
		part, err = reader.Unquote(part)
	}
	if err != nil {
		return dst, err
	}
	return memctx.Append(reader.Pool, dst, part...)
}

func jsonbFollower(pool *memctx.Pool, asText bool) pathFollower {
	var result builder
	return func(c *Call, row uint16, path []jsonb.Step) error {
		value, found, err := jsonb.Follow(c.Args[0].Bytes[row], path)
		switch kind := value.Kind(); {
		case !found:
			c.Out.SetNull(row)
			return err
		case asText && kind == jsonb.String, !asText && kind.IsContainer():
			c.Out.Bytes[row] = slices.Clip(value.Bytes())
			return nil
		}
		built, err := appendJSONBPart(result.empty(), value, asText, pool)
		return result.keep(c, row, built, err)
	}
}

// appendJSONBPart is appendJSONPart for jsonb.
func appendJSONBPart(dst []byte, part jsonb.Value, asText bool, pool *memctx.Pool) ([]byte, error) {
	switch {
	case !asText:
		return part.AppendStored(dst, pool)
	case part.Kind() == jsonb.Null:
		return dst, errNull
	case part.Kind() == jsonb.String:
		return memctx.Append(pool, dst, part.Bytes()...)
	}
	return part.AppendText(dst, pool)
}
