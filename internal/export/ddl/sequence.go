package ddl

import (
	"fmt"
	"strconv"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *builder) createSequence(r *catalog.Relation) (obstacle string) {
	if identity := b.owner(object{class: "pg_class", oid: r.OID}, 'i'); identity != nil {
		return b.need(*identity)
	}
	row := b.Get("pg_class", r.OID)
	options, typeOID := b.sequenceOptions(r)
	typeName, _ := b.typeClause(typeOID, types.NoModifier, 0)
	b.before("CREATE %sSEQUENCE %s AS %s %s", persistence(row), b.declare(catalog.Relations, row), typeName, options)
	return ""
}

func persistence(relation *catalog.Row) string {
	return when(relation.Char("relpersistence") == 'u', "UNLOGGED ")
}

// sequenceOptions returns the settings and type of a sequence that the caller creates.
func (b *builder) sequenceOptions(r *catalog.Relation) (options string, typeOID types.OID) {
	b.sequences = append(b.sequences, r)
	s := b.Find("pg_sequence", "seqrelid", r.OID)
	if s == nil {
		return "", types.Int8OID
	}
	return fmt.Sprintf("START %d INCREMENT %d MINVALUE %d MAXVALUE %d CACHE %d%s", s.Int8("seqstart"), s.Int8("seqincrement"),
		s.Int8("seqmin"), s.Int8("seqmax"), s.Int8("seqcache"), when(s.Bool("seqcycle"), " CYCLE")), s.OID("seqtypid")
}

// ownedSequences returns the sequences that depend on a table's columns in one way, by column number.
func (b *builder) ownedSequences(table types.OID, kind byte) (owned []dependency) {
	for _, d := range b.dependencies("refobjid", table) {
		if d.kind == kind && d.on.class == "pg_class" && d.from.class == "pg_class" && d.on.column > 0 && d.from.column == 0 &&
			catalog.RelationKind(b.Get("pg_class", d.from.oid).Char("relkind")) == catalog.Sequence {
			owned = append(owned, d)
		}
	}
	return owned
}

// identityClause returns what makes a column draw on a sequence of its own.
func (b *builder) identityClause(sequence types.OID, always bool) string {
	r := b.relation(sequence)
	if r == nil {
		return ""
	}
	options, _ := b.sequenceOptions(r)
	return " GENERATED " + when(always, "ALWAYS") + when(!always, "BY DEFAULT") + " AS IDENTITY (SEQUENCE NAME " + r.QualifiedName() + " " + options + ")"
}

// finishSequences sets the values first, so that no failure of a constraint can keep them out.
func (b *builder) finishSequences() {
	for _, r := range b.sequences {
		last, called, err := r.SequenceValue()
		if b.Losses != nil && heap.IsDamage(err) {
			b.Losses.Skip("the value of sequence "+r.QualifiedName(), err)
			b.leaveOut("the value of sequence "+r.QualifiedName()+", which is damaged", "")
			continue
		}
		b.Fail(err)
		b.before("SELECT pg_catalog.setval(%s, %s, %s)", deparse.Literal(r.QualifiedName()), strconv.FormatInt(last, 10), strconv.FormatBool(called))
	}
}
