package deparse

// ungroup replaces the references to a query's grouping step, which only newer
// releases store, with the grouped expressions themselves.
func (w *writer) ungroup(query node) node {
	tables := query.Field("rtable").Items
	if !query.Field("hasGroupRTE").IsTrue() || len(tables) == 0 {
		return query
	}
	keys := tables[len(tables)-1].Field("groupexprs")
	return w.mapVariables(query, -1, func(v node, depth int) node {
		if intOf(v, "varlevelsup") != depth || intOf(v, "varno") != len(tables) {
			return v
		}
		return w.mapVariables(keys.Item(intOf(v, "varattno")-1), 0, func(inner node, innerDepth int) node {
			return inner.Map(func(field string, value node) node {
				if levels := int(value.Int()); field == "varlevelsup" && levels >= innerDepth {
					value.Word = itoa(levels + depth)
				}
				return value
			})
		})
	})
}

// mapVariables changes each column in a tree. It is told how many queries deep that is.
func (w *writer) mapVariables(n node, depth int, change func(v node, depth int) node) node {
	defer w.ascend()
	switch {
	case !w.descend():
		return n
	case n.Word == "VAR":
		return change(n, depth)
	case n.Word == "QUERY":
		depth++
	}
	return n.Map(func(_ string, child node) node { return w.mapVariables(child, depth, change) })
}
