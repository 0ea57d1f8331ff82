package ddl

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// sequence is one whose value the script sets.
type sequence struct {
	*catalog.Relation
	// guard is "", or says whether the script has created it.
	guard string
	// mayExist says that the exported tables draw on it even if the script has not.
	mayExist bool
}

func (b *builder) createSequence(r *catalog.Relation) (obstacle string) {
	if identity := b.owner(object{class: "pg_class", oid: r.OID}, 'i'); identity != nil {
		return b.need(*identity)
	}
	row := b.ClassForm(r.OID)
	options, typeOID := b.sequenceOptions(r)
	typeName, _ := b.typeClause(typeOID, types.NoModifier, 0)
	name := b.declare(catalog.Relations, row.Row)
	b.unlessRelationExists(r.OID, name)
	b.before("CREATE %sSEQUENCE %s AS %s %s", persistence(row), name, typeName, options)
	b.record(object{class: "pg_class", oid: r.OID})
	b.sequences = append(b.sequences, sequence{Relation: r, guard: b.guard, mayExist: true})
	return ""
}

func persistence(relation *catalog.ClassForm) string {
	return when(relation.Relpersistence == 'u', "UNLOGGED ")
}

// sequenceOptions returns the settings and type of a sequence.
func (b *builder) sequenceOptions(r *catalog.Relation) (options string, typeOID types.OID) {
	s := b.FindSequence(r.OID)
	if s == nil {
		return "", types.Int8OID
	}
	return fmt.Sprintf("START %d INCREMENT %d MINVALUE %d MAXVALUE %d CACHE %d%s", s.Int8("seqstart"), s.Int8("seqincrement"),
		s.Int8("seqmin"), s.Int8("seqmax"), s.Int8("seqcache"), when(s.Bool("seqcycle"), " CYCLE")), s.OID("seqtypid")
}

// ownedSequences returns the sequences that depend on a table's columns in one way, by column number.
func (b *builder) ownedSequences(table types.OID, kind byte) (owned []dependency) {
	for _, d := range b.dependencies(b.DependenciesOn(table)) {
		if d.kind == kind && d.on.class == "pg_class" && d.from.class == "pg_class" && d.on.column > 0 && d.from.column == 0 &&
			b.ClassForm(d.from.oid).Relkind == catalog.Sequence {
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
	for _, s := range b.sequences {
		if s.Relation == nil {
			continue // The Reader has failed.
		}
		last, called, err := b.sequenceValue(s.Relation)
		if b.Losses != nil && (source.IsDamage(err) || sqlstate.Is(err, sqlstate.FeatureNotSupported)) {
			b.Losses.Skip("the value of sequence "+s.QualifiedName(), err)
			b.leaveOut("the value of sequence "+s.QualifiedName()+", which cannot be read", "")
			continue
		}
		b.Fail(err)
		set := setValue(s, last, called)
		b.guard = s.guard
		if s.mayExist {
			b.guard = ""
			set += b.unlessAhead(s, last, called)
		}
		b.before("%s", set)
	}
	b.guard = ""
}

func setValue(s sequence, last int64, called bool) string {
	return fmt.Sprintf("SELECT pg_catalog.setval(%s, %d, %t)", deparse.Literal(s.QualifiedName()), last, called)
}

func (b *builder) sequenceValue(r *catalog.Relation) (last int64, called bool, err error) {
	absence, err := r.Absence()
	switch {
	case err != nil:
		return 0, false, err
	case absence != nil:
		return 0, false, absence.Refusal()
	case r.IsReset():
		b.Warn(r.ResetWarning())
	}
	return r.SequenceValue()
}

// unlessAhead returns the clauses that keep a sequence which exists from being set back, when it would give its values out again.
func (b *builder) unlessAhead(s sequence, last int64, called bool) string {
	behind := "<"
	if row := b.FindSequence(s.OID); row != nil && row.Int8("seqincrement") < 0 {
		behind = ">"
	}
	return fmt.Sprintf(" FROM %s\n    WHERE last_value %s%s %d%s", s.QualifiedName(), behind, when(called, "="), last, when(s.guard != "", " OR :'"+s.guard+"'"))
}
