package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/ltree"
)

func (r *registry) addLTree() {
	add := func(signature string, f Function) { r.add("ltree:"+signature, f) }
	add("nlevel(ltree)", counted(ltree.Len))
	add("ltree_isparent(ltree,ltree)", total2(ltree.IsAncestor))
	add("ltree_risparent(ltree,ltree)", total2(func(path, ancestor []byte) bool { return ltree.IsAncestor(ancestor, path) }))
	add("ltq_regex(ltree,lquery)", pathMatch(false))
	add("ltq_rregex(lquery,ltree)", pathMatch(true))
	add("ltree2text(ltree)", build1(func(dst, path []byte) ([]byte, error) { return ltree.AppendText(dst, path), nil }))
	add("text2ltree(text)", fn1(func(text []byte) ([]byte, error) { return ltree.Parse(string(text)) }))
	add("ltree_addltree(ltree,ltree)", build2(appendJoinedPaths))
	add("ltree_addtext(ltree,text)", build2(func(dst, path, text []byte) ([]byte, error) {
		tail, err := ltree.Parse(string(text))
		if err != nil {
			return nil, err
		}
		return appendJoinedPaths(dst, path, tail)
	}))
	add("subltree(ltree,int4,int4)", build3(appendLabelsBetween))
	add("subpath(ltree,int4,int4)", build3(appendSubpath))
	add("subpath(ltree,int4)", build2(func(dst, path []byte, start int64) ([]byte, error) {
		return appendSubpath(dst, path, start, math.MaxUint16)
	}))
}

func pathMatch(patternFirst bool) Function {
	return perKernel(func() Function {
		load := compiledOnce(func(stored string) (ltree.Query, error) { return ltree.LoadQuery([]byte(stored)), nil })
		return fn2(func(path, pattern []byte) (bool, error) {
			if patternFirst {
				path, pattern = pattern, path
			}
			query, _ := load(pattern)
			return query.Matches(path)
		})
	})
}

func appendJoinedPaths(dst, a, b []byte) ([]byte, error) {
	return ltree.Append(dst, ltree.Labels(ltree.Labels(nil, a), b))
}

// appendSubpath counts a negative start, or the end that a negative length gives, from the path's end.
func appendSubpath(dst, path []byte, start, length int64) ([]byte, error) {
	if start < 0 {
		start += int64(ltree.Len(path))
	}
	if length < 0 {
		return appendLabelsBetween(dst, path, start, int64(ltree.Len(path))+length)
	}
	return appendLabelsBetween(dst, path, start, int64(int32(start+length)))
}

func appendLabelsBetween(dst, path []byte, start, end int64) ([]byte, error) {
	labels := ltree.Labels(nil, path)
	if start < 0 || int(start) >= len(labels) || start > end {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid positions")
	}
	return ltree.Append(dst, labels[start:min(int(end), len(labels))])
}
