package builtin

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/memctx"
)

// pathFollower appends what a document has at the end of a path, or returns errNull.
type pathFollower func(dst, document []byte, path []jsonb.Step) ([]byte, error)

func (r *registry) addJSONPaths() {
	for _, suffix := range [...]string{"", "_text"} {
		asText := suffix != ""
		r.addPathOperators("json", suffix, func(site *Site) pathFollower { return jsonFollower(site, asText) })
		r.addPathOperators("jsonb", suffix, func(site *Site) pathFollower { return jsonbFollower(site.Style.Pool, asText) })
	}
}

// addPathOperators adds -> and #>, or with a suffix ->> and #>>.
func (r *registry) addPathOperators(typeName, suffix string, newFollower func(*Site) pathFollower) {
	r.add(typeName+"_object_field"+suffix+"("+typeName+",text)", withSite(func(site *Site) (Function, error) {
		follow, path := newFollower(site), make([]jsonb.Step, 1)
		return build2(func(dst, document, key []byte) ([]byte, error) {
			path[0] = jsonb.KeyStep(key)
			return follow(dst, document, path)
		}), nil
	}))
	r.add(typeName+"_array_element"+suffix+"("+typeName+",int4)", withSite(func(site *Site) (Function, error) {
		follow, path := newFollower(site), make([]jsonb.Step, 1)
		return build2(func(dst, document []byte, index int64) ([]byte, error) {
			path[0] = jsonb.IndexStep(int32(index))
			return follow(dst, document, path)
		}), nil
	}))
	r.add(typeName+"_extract_path"+suffix+"("+typeName+",_text)", withSite(func(site *Site) (Function, error) {
		follow, steps := newFollower(site), newArrayArgument(site, 1)
		var path []jsonb.Step
		return build2(func(dst, document, array []byte) ([]byte, error) {
			if err := steps.load(array); err != nil {
				return dst, err
			}
			var err error
			if path, err = memctx.Grow(site.Style.Pool, path[:0], len(steps.elements)); err != nil {
				return dst, err
			}
			for _, step := range steps.elements {
				if step.Null {
					return dst, errNull
				}
				path = append(path, jsonb.PathStep(step.Bytes))
			}
			return follow(dst, document, path)
		}), nil
	}))
}

func newTextReader(site *Site) jsonb.TextReader {
	return jsonb.TextReader{Encoding: site.Style.Encoding, Pool: site.Style.Pool}
}

func jsonFollower(site *Site, asText bool) pathFollower {
	reader := newTextReader(site)
	return func(dst, document []byte, path []jsonb.Step) ([]byte, error) {
		found, err := reader.Follow(document, path)
		if err != nil || found == nil {
			return dst, cmp.Or(err, errNull)
		}
		return appendJSONPart(dst, &reader, found, asText)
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
	return func(dst, document []byte, path []jsonb.Step) ([]byte, error) {
		value, found, err := jsonb.Follow(document, path)
		if err != nil || !found {
			return dst, cmp.Or(err, errNull)
		}
		return appendJSONBPart(dst, value, asText, pool)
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
