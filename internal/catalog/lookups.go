package catalog

import "github.com/pgsift/pgsift/internal/value/types"

// These are the ways into the catalogs that have no form. Those named ...Name and ...Row are for an object
// that something refers to, and fail as Get does. Those named Find... return nil if there is no such row.

// AccessMethodName returns an amname.
func (r *Reader) AccessMethodName(oid types.OID) string { return r.Get("pg_am", oid).Name("amname") }

// LanguageName returns a lanname.
func (r *Reader) LanguageName(oid types.OID) string { return r.Get("pg_language", oid).Name("lanname") }

// OperatorName returns an oprname.
func (r *Reader) OperatorName(oid types.OID) string { return r.Get("pg_operator", oid).Name("oprname") }

// OperatorClassName returns an opcname.
func (r *Reader) OperatorClassName(oid types.OID) string {
	return r.Get("pg_opclass", oid).Name("opcname")
}

// PublicationName returns a pubname.
func (r *Reader) PublicationName(oid types.OID) string {
	return r.Get("pg_publication", oid).Name("pubname")
}

// RoleName returns a rolname.
func (r *Reader) RoleName(oid types.OID) string { return r.Get("pg_authid", oid).Name("rolname") }

// TablespaceName returns a spcname.
func (r *Reader) TablespaceName(oid types.OID) string {
	return r.Get("pg_tablespace", oid).Name("spcname")
}

// CollationRow returns a row of pg_collation.
func (r *Reader) CollationRow(oid types.OID) *Row { return r.Get("pg_collation", oid) }

// DatabaseRow returns a row of pg_database.
func (r *Reader) DatabaseRow(oid types.OID) *Row { return r.Get("pg_database", oid) }

// ForeignServerRow returns a row of pg_foreign_server.
func (r *Reader) ForeignServerRow(oid types.OID) *Row { return r.Get("pg_foreign_server", oid) }

// OperatorRow returns a row of pg_operator.
func (r *Reader) OperatorRow(oid types.OID) *Row { return r.Get("pg_operator", oid) }

// OperatorClassRow returns a row of pg_opclass.
func (r *Reader) OperatorClassRow(oid types.OID) *Row { return r.Get("pg_opclass", oid) }

// RoutineRow returns a row of pg_proc.
func (r *Reader) RoutineRow(oid types.OID) *Row { return r.Get("pg_proc", oid) }

// TriggerRow returns a row of pg_trigger.
func (r *Reader) TriggerRow(oid types.OID) *Row { return r.Get("pg_trigger", oid) }

// WrapperRow returns a row of pg_foreign_data_wrapper.
func (r *Reader) WrapperRow(oid types.OID) *Row { return r.Get("pg_foreign_data_wrapper", oid) }

// FindAggregate returns a row of pg_aggregate.
func (r *Reader) FindAggregate(function types.OID) *Row {
	return r.Find("pg_aggregate", "aggfnoid", function)
}

// FindForeignTable returns a row of pg_foreign_table.
func (r *Reader) FindForeignTable(table types.OID) *Row {
	return r.Find("pg_foreign_table", "ftrelid", table)
}

// FindRange returns a row of pg_range.
func (r *Reader) FindRange(rangeType types.OID) *Row {
	return r.Find("pg_range", "rngtypid", rangeType)
}

// FindRole returns a row of pg_authid.
func (r *Reader) FindRole(oid types.OID) *Row { return r.Find("pg_authid", "oid", oid) }

// FindRoutine returns a row of pg_proc.
func (r *Reader) FindRoutine(oid types.OID) *Row { return r.Find("pg_proc", "oid", oid) }

// FindRule returns a row of pg_rewrite.
func (r *Reader) FindRule(oid types.OID) *Row { return r.Find("pg_rewrite", "oid", oid) }

// FindSequence returns a row of pg_sequence.
func (r *Reader) FindSequence(sequence types.OID) *Row {
	return r.Find("pg_sequence", "seqrelid", sequence)
}

// FindStatisticsObject returns a row of pg_statistic_ext.
func (r *Reader) FindStatisticsObject(oid types.OID) *Row {
	return r.Find("pg_statistic_ext", "oid", oid)
}

// FindTrigger returns a row of pg_trigger.
func (r *Reader) FindTrigger(oid types.OID) *Row { return r.Find("pg_trigger", "oid", oid) }

// CommentsOn returns the rows of pg_description of every object that has an OID, in any catalog.
func (r *Reader) CommentsOn(object types.OID) []*Row {
	return r.With("pg_description", "objoid", object)
}

// DefaultsOf returns the rows of pg_attrdef of a table's columns.
func (r *Reader) DefaultsOf(table types.OID) []*Row { return r.With("pg_attrdef", "adrelid", table) }

// DependenciesOn returns the rows of pg_depend that refer to an OID, in any catalog.
func (r *Reader) DependenciesOn(object types.OID) []*Row {
	return r.With("pg_depend", "refobjid", object)
}

// DependenciesOf returns the rows of pg_depend of every object that has an OID, in any catalog.
func (r *Reader) DependenciesOf(object types.OID) []*Row { return r.With("pg_depend", "objid", object) }

// FamilyOperators returns the rows of pg_amop of an operator family.
func (r *Reader) FamilyOperators(family types.OID) []*Row {
	return r.With("pg_amop", "amopfamily", family)
}

// InitialPrivilegesOn returns the rows of pg_init_privs of every object that has an OID, in any catalog.
func (r *Reader) InitialPrivilegesOn(object types.OID) []*Row {
	return r.With("pg_init_privs", "objoid", object)
}

// LabelsOf returns the rows of pg_enum of an enum.
func (r *Reader) LabelsOf(enum types.OID) []*Row { return r.With("pg_enum", "enumtypid", enum) }

// MembersOf returns the rows of pg_auth_members that grant a role.
func (r *Reader) MembersOf(role types.OID) []*Row { return r.With("pg_auth_members", "roleid", role) }

// OperatorClassesFor returns the rows of pg_opclass that take a type.
func (r *Reader) OperatorClassesFor(input types.OID) []*Row {
	return r.With("pg_opclass", "opcintype", input)
}

// PublishedTables returns the rows of pg_publication_rel of a publication.
func (r *Reader) PublishedTables(publication types.OID) []*Row {
	return r.With("pg_publication_rel", "prpubid", publication)
}

// RangesOfMultirange returns the rows of pg_range that have a multirange type.
func (r *Reader) RangesOfMultirange(multirange types.OID) []*Row {
	return r.With("pg_range", "rngmultitypid", multirange)
}

// RulesOn returns the rows of pg_rewrite of a table or a view.
func (r *Reader) RulesOn(relation types.OID) []*Row {
	return r.With("pg_rewrite", "ev_class", relation)
}

// SubscriptionsIn returns the rows of pg_subscription of a database.
func (r *Reader) SubscriptionsIn(database types.OID) []*Row {
	return r.With("pg_subscription", "subdbid", database)
}

// TriggersOn returns the rows of pg_trigger of a table or a view.
func (r *Reader) TriggersOn(relation types.OID) []*Row {
	return r.With("pg_trigger", "tgrelid", relation)
}

// UserMappingsOf returns the rows of pg_user_mapping of a foreign server.
func (r *Reader) UserMappingsOf(server types.OID) []*Row {
	return r.With("pg_user_mapping", "umserver", server)
}

// DefaultPrivileges returns all of pg_default_acl.
func (r *Reader) DefaultPrivileges() []*Row { return r.All("pg_default_acl") }

// SecurityLabels returns all of pg_seclabel.
func (r *Reader) SecurityLabels() []*Row { return r.All("pg_seclabel") }

// Tablespaces returns all of pg_tablespace.
func (r *Reader) Tablespaces() []*Row { return r.All("pg_tablespace") }
