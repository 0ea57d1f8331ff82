package types

// The OIDs of built-in types, which are the same in every cluster.
const (
	BoolOID          OID = 16
	ByteaOID         OID = 17
	CharOID          OID = 18
	NameOID          OID = 19
	Int8OID          OID = 20
	Int2OID          OID = 21
	Int2VectorOID    OID = 22
	Int4OID          OID = 23
	RegProcOID       OID = 24
	TextOID          OID = 25
	OidOID           OID = 26
	TidOID           OID = 27
	XidOID           OID = 28
	CidOID           OID = 29
	OidVectorOID     OID = 30
	JSONOID          OID = 114
	NodeTreeOID      OID = 194
	Float4OID        OID = 700
	Float8OID        OID = 701
	UnknownOID       OID = 705
	BpcharOID        OID = 1042
	VarcharOID       OID = 1043
	DateOID          OID = 1082
	TimeOID          OID = 1083
	TimestampOID     OID = 1114
	TimestampTZOID   OID = 1184
	IntervalOID      OID = 1186
	TimeTZOID        OID = 1266
	BitOID           OID = 1560
	VarbitOID        OID = 1562
	NumericOID       OID = 1700
	RegClassOID      OID = 2205
	RegTypeOID       OID = 2206
	RecordOID        OID = 2249
	RecordArrayOID   OID = 2287
	CIDROID          OID = 650
	InetOID          OID = 869
	AnyArrayOID      OID = 2277
	RegProcedureOID  OID = 2202
	RegOperOID       OID = 2203
	RegOperatorOID   OID = 2204
	RegConfigOID     OID = 3734
	RegDictionaryOID OID = 3769
	RegCollationOID  OID = 4191
	DateRangeOID     OID = 3912
	Int4RangeOID     OID = 3904
	Int8RangeOID     OID = 3926
	UUIDOID          OID = 2950
	JSONBOID         OID = 3802
	JSONPathOID      OID = 4072
	RegNamespaceOID  OID = 4089
	RegRoleOID       OID = 4096
)

var builtinKinds = map[OID]Kind{
	BoolOID: Bool, Int2OID: Int2, Int4OID: Int4, Int8OID: Int8,
	OidOID: ObjectID, XidOID: XID, CidOID: XID, TidOID: TID,
	RegProcOID: RegName, RegClassOID: RegName, RegTypeOID: RegName, RegNamespaceOID: RegName, RegRoleOID: RegName,
	Float4OID: Float4, Float8OID: Float8, NumericOID: Numeric,
	DateOID: Date, TimeOID: Time, TimestampOID: Timestamp, TimestampTZOID: TimestampTZ, IntervalOID: Interval,
	UnknownOID: Unknown, TextOID: Text, VarcharOID: Text, NodeTreeOID: Text, BpcharOID: Bpchar, NameOID: Name, CharOID: Char,
	ByteaOID: Bytea, UUIDOID: UUID, JSONOID: JSON, JSONBOID: JSONB,
	Int2VectorOID: Array, OidVectorOID: Array, AnyArrayOID: AnyArray,
	RegProcedureOID: RegName, RegOperOID: RegName, RegOperatorOID: RegName,
	RegConfigOID: RegName, RegDictionaryOID: RegName, RegCollationOID: RegName,
	TimeTZOID: TimeTZ, BitOID: Bits, VarbitOID: Bits, InetOID: Inet, CIDROID: Inet,
	distinctCountsOID: Statistics, dependenciesOID: Statistics, commonValuesOID: Statistics,

	// Nothing else needs to name these types.
	142: XML, 600: Point, 601: Segment, 602: Path, 603: Box, 604: Polygon, 628: Line, 718: Circle,
	774: MAC8, 790: Money, 829: MAC, 1033: ACLItem, 2278: Void, 3220: LSN, 3614: TSVector, 3615: TSQuery,
	JSONPathOID: JSONPath, 5069: FullXID,
	1790: Verbatim, 2275: Verbatim, // refcursor and cstring
	2970: Snapshot, 5038: Snapshot, // txid_snapshot and pg_snapshot
}

// BuiltinKind returns the Kind of a built-in base type, or Unsupported. The only
// arrays that it knows are int2vector and oidvector, whose Type needs an Element too.
func BuiltinKind(oid OID) Kind { return builtinKinds[oid] }

// isVector reports whether t is one of the arrays that print as words between spaces.
func (t *Type) isVector() bool {
	oid := t.Base().OID
	return oid == Int2VectorOID || oid == OidVectorOID
}
