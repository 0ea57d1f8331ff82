package builtin

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

func (r *registry) addUUIDs() {
	random := Function{Prepare: func(*Site) (Kernel, error) { return BuildRows(appendRandomUUID), nil }}
	r.add("gen_random_uuid()", random)
	r.add("uuidv4()", random)
	r.add("uuid_extract_version(uuid)", fn1(uuidVersion))
	r.add("uuid_extract_timestamp(uuid)", withSite(func(site *Site) (Function, error) {
		return fn1(func(uuid []byte) (int64, error) { return uuidTimestamp(uuid, site.Style.Release) }), nil
	}))
}

func appendRandomUUID(dst []byte, _ []*batch.Vector, _ uint16) ([]byte, error) {
	var uuid [16]byte
	_, err := rand.Read(uuid[:])
	// These bits say that it is version 4 of the standard variant.
	uuid[6], uuid[8] = uuid[6]&0x0F|0x40, uuid[8]&0x3F|0x80
	return append(dst, uuid[:]...), err
}

// uuidVersion is NULL for any variant but the standard one.
func uuidVersion(uuid []byte) (int64, error) {
	if uuid[8]&0xC0 != 0x80 {
		return 0, errNull
	}
	return int64(uuid[6] >> 4), nil
}

func uuidTimestamp(uuid []byte, release *version.Release) (int64, error) {
	head := binary.BigEndian.Uint64(uuid)
	switch n, _ := uuidVersion(uuid); {
	case n == 1:
		// Tenths of a microsecond since the Gregorian calendar began, in three parts with the lowest first.
		ticks := head&0x0FFF<<48 | head>>16&0xFFFF<<32 | head>>32
		return datetime.FromTime(time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)) + int64(ticks/10), nil
	case n == 7 && release.Has(version.UUIDVersion7):
		return datetime.FromTime(time.UnixMilli(int64(head >> 16))), nil
	}
	return 0, errNull
}
