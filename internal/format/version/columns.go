package version

import (
	"bytes"
	"encoding/binary"
)

// Layout: catalog/pg_*.h.

// RenamedColumns has the newest name of each catalog column that an older release calls otherwise.
var RenamedColumns = map[string]string{"daticulocale": "datlocale", "colliculocale": "colllocale"}

var (
	noOID            = []byte{0, 0, 0, 0}
	defaultCollation = []byte{100, 0, 0, 0}
)

// AddedColumns has the catalog columns that an older release lacks, each with
// the stored value that describes how that release behaves, or nil for NULL.
var AddedColumns = map[string][]byte{
	"aggfinalmodify": {'r'}, "aggmfinalmodify": {'r'},
	"atthasmissing": {0}, "attmissingval": nil, "attgenerated": {0}, "attcompression": {0},
	"collisdeterministic": {1}, "colllocale": nil, "collicurules": nil,
	"conparentid": noOID, "conenforced": {1}, "conperiod": {0}, "confdelsetcols": nil,
	"datlocprovider": {'c'}, "datlocale": nil, "daticurules": nil, "datcollversion": nil, "dathasloginevt": {0},
	"indnullsnotdistinct": {0},
	"inhdetachpending":    {0},
	"partdefid":           noOID,
	"prosqlbody":          nil, "prosupport": noOID,
	"relallfrozen": {0, 0, 0, 0}, "relrewrite": noOID,
	"rngmultitypid": noOID,
	"stacoll1":      defaultCollation, "stacoll2": defaultCollation, "stacoll3": defaultCollation,
	"stacoll4": defaultCollation, "stacoll5": defaultCollation,
	"stxexprs": nil, "stxstattarget": nil,
	"tgparentid": noOID,
}

// DerivedColumns has the added catalog columns that follow from an older release's others, which the function reads.
var DerivedColumns = map[string]func(stored func(name string) []byte) []byte{
	"indnkeyatts": func(stored func(string) []byte) []byte { return stored("indnatts") },
	"typsubscript": func(stored func(string) []byte) []byte {
		const varlenaLength, arraySubscriptHandler = "\xff\xff", 6179
		if string(stored("typlen")) != varlenaLength || bytes.Equal(stored("typelem"), noOID) {
			return noOID
		}
		return binary.LittleEndian.AppendUint32(nil, arraySubscriptHandler)
	},
	"prokind": func(stored func(string) []byte) []byte {
		switch {
		case isSet(stored("proisagg")):
			return []byte{'a'}
		case isSet(stored("proiswindow")):
			return []byte{'w'}
		}
		return []byte{'f'}
	},
}

func isSet(stored []byte) bool { return len(stored) == 1 && stored[0] != 0 }
