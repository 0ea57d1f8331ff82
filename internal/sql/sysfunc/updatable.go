package sysfunc

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The commands that a server could run on a relation, as pg_relation_is_updatable's bits.
const (
	canUpdate = 4
	canInsert = 8
	canDelete = 16
	canChange = canUpdate | canInsert | canDelete
)

// maxViewDepth bounds views over views, which can form a circle.
const maxViewDepth = 1000

func (r *registry) addUpdatability() {
	r.add(func(c *call) value { return number(c.commands(c.oid(0), nil, c.flag(1), 0)) }, "pg_relation_is_updatable(regclass,bool)")
	r.add(func(c *call) value {
		const needed = canUpdate | canDelete
		column := c.args[1].Word
		return boolean(column > 0 && c.commands(c.oid(0), []int64{column}, c.flag(2), 0)&needed == needed)
	}, "pg_column_is_updatable(regclass,int2,bool)")
}

// commands returns what can be done to a relation through any of some columns, or of all if those are nil.
func (c *call) commands(oid types.OID, columns []int64, byTriggers bool, depth int) (allowed int) {
	r := c.relation(oid)
	switch {
	case r == nil || depth > maxViewDepth:
		return 0
	case r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable:
		return canChange
	}
	for _, rule := range c.RulesOn(oid) {
		if rule.Bool("is_instead") && rule.Tree("ev_qual").IsNil() {
			allowed |= map[byte]int{'2': canUpdate, '3': canInsert, '4': canDelete}[rule.Char("ev_type")]
		}
		if rule.Name("rulename") == "_RETURN" && c.lastView != oid {
			c.lastView, c.lastQuery = oid, rule.Tree("ev_action").Item(0)
		}
	}
	for _, trigger := range c.TriggersOn(oid) {
		const insteadOf = 64
		for event, command := range map[int]int{4: canInsert, 8: canDelete, 16: canUpdate} {
			if byTriggers && trigger.Int2("tgtype")&(insteadOf|event) == insteadOf|event {
				allowed |= command
			}
		}
	}
	switch {
	case allowed == canChange:
	case r.Kind == catalog.ForeignTable:
		allowed |= c.foreignCommands(r)
	case r.Kind == catalog.View && c.lastView == oid:
		if base, baseColumns := simpleView(c.lastQuery, columns); base != 0 && baseColumns == nil {
			allowed |= canDelete & c.commands(base, nil, byTriggers, depth+1)
		} else if base != 0 {
			allowed |= c.commands(base, baseColumns, byTriggers, depth+1)
		}
	}
	return allowed
}

// simpleView returns the one relation whose rows a query passes on unmerged, or 0,
// and which of its columns stand behind some of the query's.
func simpleView(query nodetree.Node, columns []int64) (base types.OID, baseColumns []int64) {
	for _, clause := range strings.Fields("distinctClause groupClause groupingSets havingQual setOperations cteList limitOffset limitCount") {
		if !query.Field(clause).IsNil() {
			return 0, nil
		}
	}
	from := query.Field("jointree").Field("fromlist")
	number := from.Item(0).Field("rtindex").Int()
	table := query.Field("rtable").Item(int(number) - 1)
	if query.Field("hasAggs").IsTrue() || query.Field("hasWindowFuncs").IsTrue() || query.Field("hasTargetSRFs").IsTrue() ||
		len(from.Items) != 1 || !strings.ContainsAny(table.Field("relkind").Word, "rfvp") || !table.Field("tablesample").IsNil() {
		return 0, nil
	}
	for i, target := range query.Field("targetList").Items {
		source := target.Field("expr")
		if column := source.Field("varattno").Int(); column > 0 && !target.Field("resjunk").IsTrue() && (columns == nil || slices.Contains(columns, int64(i+1))) {
			baseColumns = append(baseColumns, column)
		}
	}
	return types.OID(table.Field("relid").Int()), baseColumns
}

// foreignCommands answers for the two wrappers that come with PostgreSQL.
func (c *call) foreignCommands(r *catalog.Relation) int {
	table := c.FindForeignTable(r.OID)
	if table == nil {
		return 0
	}
	server := c.ForeignServerRow(table.OID("ftserver"))
	wrapper := c.WrapperRow(server.OID("srvfdw"))
	handler, _, err := c.DB.FunctionName(wrapper.OID("fdwhandler"))
	c.Fail(err)
	switch handler {
	case "":
		c.Fail(sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, `foreign-data wrapper "%s" has no handler`, wrapper.Name("fdwname")))
	case "file_fdw_handler":
	case "postgres_fdw_handler":
		for _, option := range slices.Concat(table.Texts("ftoptions"), server.Texts("srvoptions")) {
			if setting, found := strings.CutPrefix(strings.ToLower(option), "updatable="); found {
				return map[string]int{"true": canChange, "on": canChange}[setting]
			}
		}
		return canChange
	default:
		c.Fail(sqlstate.Unsupported("asking the foreign-data wrapper of %q what it can change", r.Name))
	}
	return 0
}
