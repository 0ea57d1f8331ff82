package sysfunc

import (
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// add registers one implementation under several signatures.
func (r *registry) add(f scalar, signatures ...string) {
	for _, signature := range signatures {
		r.scalars[signature] = f
	}
}

// definition adapts a method of the printer to a function of an OID and, perhaps, the flag pretty.
func definition(show func(deparse.Printer, types.OID) (string, error)) scalar {
	return func(c *call) value { return c.printed(show(c.printer(c.flag(1)), c.oid(0))) }
}

func (r *registry) addDefinitions() {
	r.add(formatType, "format_type(oid,int4)")
	r.add(expression, "pg_get_expr(pg_node_tree,oid)", "pg_get_expr(pg_node_tree,oid,bool)")
	r.add(definition(deparse.Printer.ConstraintDefinition), "pg_get_constraintdef(oid)", "pg_get_constraintdef(oid,bool)")
	r.add(definition(deparse.Printer.TriggerDefinition), "pg_get_triggerdef(oid)", "pg_get_triggerdef(oid,bool)")
	r.add(definition(deparse.Printer.PartitionKeyDefinition), "pg_get_partkeydef(oid)")
	r.add(definition(deparse.Printer.PartitionConstraint), "pg_get_partition_constraintdef(oid)")
	r.add(definition(deparse.Printer.StatisticsDefinition), "pg_get_statisticsobjdef(oid)")
	r.add(definition(deparse.Printer.StatisticsColumns), "pg_get_statisticsobjdef_columns(oid)")
	r.add(func(c *call) value {
		return c.printed(c.printer(false).Description(c.oid(0), c.oid(1), int(c.args[2].Word)))
	}, "pg_describe_object(oid,oid,int4)")
	r.add(statisticsExpressions, "pg_get_statisticsobjdef_expressions(oid)")
	r.add(definition(deparse.Printer.RuleDefinition), "pg_get_ruledef(oid)", "pg_get_ruledef(oid,bool)")
	r.add(definition(deparse.Printer.FunctionDefinition), "pg_get_functiondef(oid)")
	r.add(definition(deparse.Printer.FunctionBody), "pg_get_function_sqlbody(oid)")
	r.add(definition(deparse.Printer.FunctionResult), "pg_get_function_result(oid)")
	r.add(func(c *call) value {
		return c.printed(c.printer(c.flag(1)).ViewDefinition(c.relationArgument(0)))
	}, "pg_get_viewdef(oid)", "pg_get_viewdef(oid,bool)", "pg_get_viewdef(text)", "pg_get_viewdef(text,bool)")
	r.add(func(c *call) value { return c.printed(c.printer(false).IndexDefinition(c.oid(0), 0)) }, "pg_get_indexdef(oid)")
	r.add(func(c *call) value {
		return c.printed(c.printer(c.flag(2)).IndexDefinition(c.oid(0), int(c.args[1].Word)))
	}, "pg_get_indexdef(oid,int4,bool)")
	r.add(func(c *call) value { return c.printed(c.printer(false).FunctionArguments(c.oid(0), true)) }, "pg_get_function_arguments(oid)")
	r.add(func(c *call) value {
		return c.printed(c.printer(false).FunctionArguments(c.oid(0), false))
	}, "pg_get_function_identity_arguments(oid)")
	r.add(func(c *call) value {
		return c.printed(c.printer(false).ParameterDefault(c.oid(0), int(c.args[1].Word)))
	}, "pg_get_function_arg_default(oid,int4)")
}

// relationArgument returns the OID that an argument is, or that of the relation that it names.
func (c *call) relationArgument(arg int) types.OID {
	if c.isName(arg) {
		return c.resolve(types.RegClassOID, c.text(arg))
	}
	return c.oid(arg)
}

func formatType(c *call) value {
	switch {
	case c.args[0].Null:
		return null
	case c.args[1].Null:
		return c.printed(c.printer(false).FormatType(c.oid(0), nil))
	}
	return c.printed(c.printer(false).FormatType(c.oid(0), new(int32(c.args[1].Word))))
}

func expression(c *call) value {
	tree, err := nodetree.Parse(c.text(0), c.Release())
	if err != nil {
		return c.fail(err)
	}
	return c.printed(c.printer(c.flag(2)).Expression(tree, c.oid(1)))
}

func statisticsExpressions(c *call) value {
	object := c.FindStatisticsObject(c.oid(0))
	if object == nil || object.IsNull("stxexprs") {
		return null
	}
	var texts []value
	for _, tree := range object.Tree("stxexprs").Items {
		texts = append(texts, c.printed(c.printer(false).Expression(tree, object.OID("stxrelid"))))
	}
	return c.array(texts)
}
