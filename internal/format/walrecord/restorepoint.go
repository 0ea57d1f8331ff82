package walrecord

import (
	"bytes"
	"time"
)

// Layout: xl_restore_point in access/xlog_internal.h.

// RestorePoint decodes an xl_restore_point.
func (r *Record) RestorePoint() (name string, at time.Time, err error) {
	const maxFileNameLength = 64 // MAXFNAMELEN
	c := Read(r.Main)
	at = c.timestamp()
	stored, _, _ := bytes.Cut(c.Bytes(maxFileNameLength), []byte{0})
	return string(stored), at, c.Err()
}
