package types

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// anonymous has the anonymous record types that are in use, by a description of their fields.
var anonymous = struct {
	sync.Mutex
	types map[string]weak.Pointer[Type]
}{types: map[string]weak.Pointer[Type]{}}

// NewRecord returns the anonymous record type with some fields, none of them
// dropped. Equal fields give the same Type, since types are compared by address.
func NewRecord(fields []Field) *Type {
	// An address in a live entry's key cannot be reused, since the entry's Type refers to it.
	var description []byte
	for _, f := range fields {
		description = fmt.Appendf(description, "%q %p %d %d %p,", f.Name, f.Type, f.Modifier, f.Collation, f.Order)
	}
	key := string(description)
	anonymous.Lock()
	defer anonymous.Unlock()
	if t := anonymous.types[key].Value(); t != nil {
		return t
	}
	t := &Type{
		OID: RecordOID, Name: "record", Kind: Composite, Length: VarlenaLength, Align: maxAlign,
		Category: 'P', Pseudo: true, ArrayOID: RecordArrayOID, Fields: slices.Clone(fields),
	}
	for i := range t.Fields {
		t.Fields[i].Layout, t.Fields[i].Missing = t.Fields[i].Type.layout(), nil
	}
	t.recordArray = &Type{OID: RecordArrayOID, Name: "_record", Kind: Array, Length: VarlenaLength, Align: maxAlign, Category: 'P', Pseudo: true, Element: t}
	anonymous.types[key] = weak.Make(t)
	runtime.AddCleanup(t, forgetRecord, key)
	return t
}

func forgetRecord(key string) {
	anonymous.Lock()
	defer anonymous.Unlock()
	if anonymous.types[key].Value() == nil {
		delete(anonymous.types, key)
	}
}

// RecordArray returns the type of arrays of an anonymous record type, or nil for any other type.
func (t *Type) RecordArray() *Type { return t.recordArray }
