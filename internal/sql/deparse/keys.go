package deparse

import "slices"

// targetFor returns the target that a sorting or grouping key refers to by number.
func (w *writer) targetFor(reference node, targets node) node {
	for _, target := range targets.Items {
		if target.Field("ressortgroupref").Word == reference.Word {
			return target
		}
	}
	w.malformed()
	return node{}
}

// key prints a sorting or grouping key so that it is not taken for a position, or for CUBE or ROLLUP.
func (w *writer) key(target node) string {
	switch value := target.Field("expr"); {
	case value.Word == "CONST":
		return w.constant(value, true)
	case value.Word == "VAR":
		return w.typed(value)
	case w.Pretty || slices.Contains([]string{"FUNCEXPR", "AGGREF", "WINDOWFUNC", "JSONCONSTRUCTOREXPR"}, value.Word):
		return "(" + w.typed(value) + ")"
	default:
		return w.typed(value)
	}
}

// outputKey is key for the clauses in which a bare name would mean a result column first.
func (w *writer) outputKey(target node) string {
	if s, value := w.scope, target.Field("expr"); value.Word == "VAR" && s != nil && !s.qualify {
		text, name := w.variable(value, false)
		if slices.ContainsFunc(shownTargets(s.query.Field("targetList")), func(other node) bool {
			return s.nameOf(other) == name && (other.Field("expr").Word != "VAR" || w.typed(other.Field("expr")) != text)
		}) {
			s.qualify = true
			defer func() { s.qualify = false }()
		}
	}
	return w.key(target)
}

func (w *writer) groupKeys(keys, targets node) string {
	return joined(keys.Items, ", ", func(key node) string { return w.outputKey(w.targetFor(key.Field("tleSortGroupRef"), targets)) })
}

func (w *writer) sortKeys(keys, targets node, byPosition bool) string {
	return joined(keys.Items, ", ", func(key node) string {
		target := w.targetFor(key.Field("tleSortGroupRef"), targets)
		text := target.Field("resno").Word
		if !byPosition {
			text = w.outputKey(target)
		}
		nullsFirst, operator := key.Field("nulls_first").IsTrue(), oidOf(key, "sortop")
		if name := w.OperatorName(operator); name == "<" || name == ">" {
			return text + direction(name == ">", nullsFirst)
		}
		t := w.typeOf(target.Field("expr"))
		return text + " USING " + w.operatorName(operator, t, t) + when(nullsFirst, " NULLS FIRST") + when(!nullsFirst, " NULLS LAST")
	})
}

func (w *writer) groupBy(q node) string {
	targets := q.Field("targetList")
	if sets := q.Field("groupingSets"); !sets.IsNil() {
		return joined(sets.Items, ", ", func(set node) string { return w.groupingSet(set, targets, true) })
	}
	return joined(q.Field("groupClause").Items, ", ", func(key node) string {
		return w.key(w.targetFor(key.Field("tleSortGroupRef"), targets))
	})
}

// groupingSet prints a set. One of a single key has no parentheses where it is loose.
func (w *writer) groupingSet(set, targets node, loose bool) string {
	const simpleSet, nestedSets = 1, 4
	members, kind := set.Field("content").Items, intOf(set, "kind")
	text := joined(members, ", ", func(member node) string {
		if kind == simpleSet {
			return w.key(w.targetFor(member, targets))
		}
		return w.groupingSet(member, targets, kind != nestedSets)
	})
	if kind == simpleSet && loose && len(members) == 1 {
		return text
	}
	return w.choose(set.Field("kind"), "", "", "ROLLUP", "CUBE", "GROUPING SETS ") + "(" + text + ")"
}
